#ifndef KRIGER_SUPERVISOR_EXITS_H_
#define KRIGER_SUPERVISOR_EXITS_H_

#include <string>

#include "base/text.h"
#include "kriger/internal/attempt.pb.h"

namespace kriger::supervisor {

inline internal::Exit MakeExit(internal::Exit::Cause cause,
                               const std::string& detail) {
  internal::Exit exit;
  exit.set_cause(cause);
  exit.set_detail(ToUtf8(detail));
  return exit;
}

}  // namespace kriger::supervisor

#endif  // KRIGER_SUPERVISOR_EXITS_H_
