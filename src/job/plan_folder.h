#ifndef KRIGER_JOB_PLAN_FOLDER_H_
#define KRIGER_JOB_PLAN_FOLDER_H_

#include <string>
#include <utility>

namespace kriger::job {

// The files that go with a JobPlan. Nothing in it names the folder itself, so
// it can be filled in one place and then moved.
class PlanFolder {
 public:
  PlanFolder() = default;
  explicit PlanFolder(std::string path) : path_(std::move(path)) {}

  const std::string& path() const { return path_; }
  std::string plan() const { return path_ + "/plan"; }
  std::string snapshot() const { return path_ + "/source"; }
  // Holds requirements.txt, and the local packages that it names.
  std::string pip() const { return path_ + "/pip"; }
  // Holds environment.yml, and the files that it names.
  std::string conda() const { return path_ + "/conda"; }
  // For what is needed only while planning.
  std::string scratch() const { return path_ + "/scratch"; }

 private:
  std::string path_;
};

}  // namespace kriger::job

#endif  // KRIGER_JOB_PLAN_FOLDER_H_
