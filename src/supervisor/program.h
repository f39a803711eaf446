// kriger-supervisor: runs one attempt of a trial. See attempt_folder.h, and
// relay/streams.h for its modes in a pod.

#ifndef KRIGER_SUPERVISOR_PROGRAM_H_
#define KRIGER_SUPERVISOR_PROGRAM_H_

#include <string>
#include <vector>

namespace kriger::supervisor {

inline constexpr char kProgramName[] = "kriger-supervisor";

// `name` is what the program was called, and `words` are its arguments. Gives
// the exit code.
int Main(const char* name, const std::vector<std::string>& words);

}  // namespace kriger::supervisor

#endif  // KRIGER_SUPERVISOR_PROGRAM_H_
