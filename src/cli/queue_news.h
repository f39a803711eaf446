// Why trials wait in an engine's queue, in few lines however many they are.

#ifndef KRIGER_CLI_QUEUE_NEWS_H_
#define KRIGER_CLI_QUEUE_NEWS_H_

#include <cstdint>
#include <string>
#include <vector>

#include "kriger/v1/study.pb.h"

namespace kriger::cli {

// Whether the trial's latest attempt has been handed to an engine, and has not
// begun.
bool IsWaiting(const v1::Trial& trial);

class QueueNews {
 public:
  // The trials whose reasons differ only in numbers and generated names.
  struct Group {
    // "trial 3 and 2 more wait: Resources".
    std::string Text() const;

    std::string kind;
    int64_t first_id = 0;
    std::string first_reason;
    int count = 0;
  };

  // Ignores a trial that does not wait, or has no reason yet.
  void Add(const v1::Trial& trial);

  // The few largest.
  std::vector<Group> Groups() const;

 private:
  std::vector<Group> groups_;
};

}  // namespace kriger::cli

#endif  // KRIGER_CLI_QUEUE_NEWS_H_
