#ifndef KRIGER_JOB_COMMAND_H_
#define KRIGER_JOB_COMMAND_H_

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "kriger/v1/config.pb.h"
#include "kriger/v1/study.pb.h"
#include "study/values.h"

namespace kriger::job {

// The trial's own parameters, and the job's fixed ones that it does not set.
ParamMap AllParams(const v1::JobSpec& job, const v1::Trial& trial);

struct CommandExtras {
  // For a job that has a setup: the words before its script.
  std::vector<std::string> setup_shell = {"sh", "-c"};
  // Beside the parameters and the trial's own.
  std::map<std::string, std::string> placeholders;
  // Variables that hold several quoted words. A shell would not honour their
  // quotes, so $NAME is replaced by the words themselves.
  std::map<std::string, std::vector<std::string>> word_lists;
};

// What the trial runs: the job's setup, command and args with their
// placeholders replaced, and then the other parameters.
std::vector<std::string> BuildCommand(const v1::StudyConfig& config,
                                      const v1::Trial& trial,
                                      const CommandExtras& extras = {});

// Why the trial's parameters would probably not reach the training script, so
// that the study would tune nothing.
std::optional<std::string> CommandWarning(const v1::StudyConfig& config,
                                          const v1::Trial& trial);

}  // namespace kriger::job

#endif  // KRIGER_JOB_COMMAND_H_
