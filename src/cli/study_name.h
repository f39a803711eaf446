#ifndef KRIGER_CLI_STUDY_NAME_H_
#define KRIGER_CLI_STUDY_NAME_H_

#include <string>

namespace kriger::cli {

// A valid study name for the config file at the absolute `path`: its stem, or
// its folder's name when the stem is "config". It needs no shell quoting, but
// for letters beyond ASCII.
std::string StudyNameFor(const std::string& path);

}  // namespace kriger::cli

#endif  // KRIGER_CLI_STUDY_NAME_H_
