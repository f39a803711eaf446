// Finds the environment that a job's packages are installed on top of.

#ifndef KRIGER_JOB_PLANNING_BASE_ENVIRONMENT_H_
#define KRIGER_JOB_PLANNING_BASE_ENVIRONMENT_H_

#include <string>

#include "absl/status/statusor.h"
#include "job/plan_folder.h"
#include "job/planning/submitter.h"
#include "kriger/internal/plan.pb.h"

namespace kriger::job {

// `conda` is a name, or the absolute path of a folder or an environment.yml.
absl::StatusOr<internal::JobPlan::Base> CondaBase(const Submitter& submitter,
                                                  const std::string& conda,
                                                  const PlanFolder& folder);

// `python` is an environment's folder, or a program.
absl::StatusOr<internal::JobPlan::Base> PythonBase(const Submitter& submitter,
                                                   const std::string& python);

struct Interpreter {
  // Empty if the base has yet to be built.
  std::string program;
  // Changes with its version and its installed packages.
  std::string identity;
};
absl::StatusOr<Interpreter> FindInterpreter(
    const Submitter& submitter, const internal::JobPlan::Base& base);

// The same for trials in an image or on a worker, whose programs and folders
// cannot be looked at.
absl::StatusOr<internal::JobPlan::Base> DistantCondaBase(
    const std::string& conda, const PlanFolder& folder);
internal::JobPlan::Base DistantPythonBase(const std::string& python);
Interpreter DistantInterpreter(const std::string& image,
                               const internal::JobPlan::Base& base);

}  // namespace kriger::job

#endif  // KRIGER_JOB_PLANNING_BASE_ENVIRONMENT_H_
