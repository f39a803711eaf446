// What follows from a job's executor.

#ifndef KRIGER_STUDY_EXECUTORS_H_
#define KRIGER_STUDY_EXECUTORS_H_

#include <string>

#include "kriger/v1/config.pb.h"

namespace kriger {

inline bool RunsLocally(const v1::JobSpec& job) {
  return job.executor().type().empty() || job.executor().type() == "local";
}

inline bool RunsInImage(const v1::JobSpec& job) {
  const std::string& type = job.executor().type();
  return type == "container" || type == "kubernetes" ||
         (type == "slurm" && !job.executor().engine().empty());
}

// Whether its trials share no files with the server.
inline bool RunsApart(const v1::JobSpec& job) {
  const std::string& type = job.executor().type();
  return type == "kubernetes" || type == "worker";
}

// If not, the submitter's programs and variables mean nothing to its trials.
inline bool HasSubmittersPrograms(const v1::JobSpec& job) {
  return !RunsInImage(job) && !RunsApart(job);
}

// The chief's image. Empty if there is none.
inline const std::string& ImageOf(const v1::JobSpec& job) {
  return job.image().empty() ? job.executor().image() : job.image();
}

}  // namespace kriger

#endif  // KRIGER_STUDY_EXECUTORS_H_
