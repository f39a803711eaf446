#ifndef KRIGER_SUPERVISOR_SURVIVORS_H_
#define KRIGER_SUPERVISOR_SURVIVORS_H_

#include <string>
#include <vector>

#include "os/process_table.h"

namespace kriger::supervisor {

// The processes of one attempt whose supervisor has died, in this boot.
class Survivors {
 public:
  // Kills those that are left, and returns whether there were any. They are the
  // ones with the attempt's marker, their sessions' other members if that is
  // the supervisor's session, and all their descendants.
  bool Kill(const std::string& attempt_id, const os::ProcessId& supervisor);

  // The supervisor was seen alive, so its end is fresh when Kill is called, and
  // its session's id cannot yet have gone to someone else.
  void TrustSession() { trust_session_ = true; }

 private:
  bool trust_session_ = false;
  // A dying process shows no environment, but may still hold its GPU.
  std::vector<os::ProcessId> dying_;
};

}  // namespace kriger::supervisor

#endif  // KRIGER_SUPERVISOR_SURVIVORS_H_
