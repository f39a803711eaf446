#ifndef KRIGER_CLI_QUEUE_NOTICE_H_
#define KRIGER_CLI_QUEUE_NOTICE_H_

#include <string>
#include <thread>

#include "client/connection.h"
#include "kriger/v1/study.pb.h"

namespace kriger::cli {

// While it lives, says why a trial's log is silent: each time that the trial
// comes to wait in an engine's queue, or for another kind of reason.
class QueueNotice {
 public:
  QueueNotice(client::Connection& connection, const v1::Study& study,
              const std::string& trial_name);

 private:
  std::jthread thread_;
};

}  // namespace kriger::cli

#endif  // KRIGER_CLI_QUEUE_NOTICE_H_
