#include "executor/kubernetes/checks.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "executor/kubernetes/kubectl.h"
#include "executor/kubernetes/manifest.h"
#include "executor/kubernetes/phrases.h"

namespace kriger::executor::kubernetes {
namespace {

using Warnings = std::vector<std::string>;

struct Right {
  const char* verb;
  const char* resource;
  const char* subresource = "";
  const char* group = "";
};

constexpr std::array<Right, 8> kRights = {{{"list", "jobs", "", "batch"},
                                           {"delete", "jobs", "", "batch"},
                                           {"list", "pods"},
                                           {"get", "pods"},
                                           {"delete", "pods"},
                                           {"create", "pods", "exec"},
                                           {"list", "events"},
                                           {"create", "pods"}}};
// Work goes on without these two.
constexpr char kListEvents[] = "list events";
constexpr char kCreatePods[] = "create pods";

// In mid-study these may pass, but no study should begin with them.
absl::Status AtSubmission(const absl::Status& status) {
  if (Mentions(status.message(), {"localhost:8080"})) {
    return absl::FailedPreconditionError(
        "kubectl knows no cluster: set KUBECONFIG, or choose a context");
  }
  if (Mentions(status.message(),
               {"must be logged in", "provide credentials"})) {
    return absl::FailedPreconditionError(
        "the cluster does not accept your credentials: log in again, or see to "
        "KUBECONFIG");
  }
  if (Mentions(status.message(), {"getting credentials", "x509: "})) {
    return absl::FailedPreconditionError(status.message());
  }
  return status;
}

// Gives the namespace in which they would be.
absl::StatusOr<std::string> DryRun(const ProgramRunner& runner,
                                   const Kubectl& kubectl,
                                   const std::vector<Json>& objects,
                                   Warnings& warnings) {
  ASSIGN_OR_RETURN(const ProgramResult result,
                   kubectl.Run(runner,
                               {"create", "--dry-run=server", "--filename=-",
                                "--output=jsonpath={.metadata.namespace} "},
                               AsStream(objects)));
  if (!result.ok()) return AtSubmission(Failure(result));
  for (absl::string_view line : absl::StrSplit(result.errors, '\n')) {
    if (absl::ConsumePrefix(&line, "Warning: ")) {
      warnings.push_back("Kubernetes: " + ToUtf8(line));
    }
  }
  return result.output.substr(0, result.output.find(' '));
}

absl::StatusOr<std::set<std::string>> MissingRights(const ProgramRunner& runner,
                                                    const Kubectl& kubectl,
                                                    const std::string& space) {
  std::vector<Json> reviews;
  for (const Right& right : kRights) {
    const Json attributes = {{"namespace", space},
                             {"verb", right.verb},
                             {"group", right.group},
                             {"resource", right.resource},
                             {"subresource", right.subresource}};
    reviews.push_back({{"apiVersion", "authorization.k8s.io/v1"},
                       {"kind", "SelfSubjectAccessReview"},
                       {"spec", {{"resourceAttributes", attributes}}}});
  }
  ASSIGN_OR_RETURN(const std::string output,
                   kubectl.Ask(runner,
                               {"create", "--validate=false", "--filename=-",
                                "--output=jsonpath={.status.allowed} "},
                               AsStream(reviews)));
  const std::vector<std::string> answers = absl::StrSplit(output, ' ');
  std::set<std::string> missing;
  for (size_t i = 0; i < std::min(answers.size(), kRights.size()); ++i) {
    if (answers[i] != "false") continue;
    const Right& right = kRights[i];
    missing.insert(absl::StrCat(right.verb, " ", right.resource,
                                *right.subresource == 0 ? "" : "/",
                                right.subresource));
  }
  return missing;
}

// Much of admission looks at pods alone, long after their Job was taken.
std::vector<Json> PodsOf(const std::vector<Json>& jobs) {
  std::vector<Json> pods;
  for (const Json& job : jobs) {
    Json& pod = pods.emplace_back(At(job, {"spec", "template"}));
    pod["apiVersion"] = "v1";
    pod["kind"] = "Pod";
    pod["metadata"]["name"] = At(job, {"metadata", "name"});
  }
  return pods;
}

absl::Status AskCluster(const ProgramRunner& runner, const Kubectl& kubectl,
                        const std::vector<Json>& jobs, Warnings& warnings) {
  ASSIGN_OR_RETURN(const std::string space,
                   DryRun(runner, kubectl, jobs, warnings));
  // A proxy before the API server may refuse the question.
  std::set<std::string> missing =
      MissingRights(runner, kubectl, space)
          .value_or(std::set<std::string>{kCreatePods});
  const bool may_create_pods = missing.erase(kCreatePods) == 0;
  if (missing.erase(kListEvents) > 0) {
    warnings.push_back(absl::StrCat(
        "you may not list events in the namespace ", space,
        ", so a trial cannot say why its pod is not created or started"));
  }
  if (!missing.empty()) {
    return absl::FailedPreconditionError(
        absl::StrCat("in the namespace ", space, " you lack the right to ",
                     absl::StrJoin(missing, ", ")));
  }
  if (!may_create_pods) return absl::OkStatus();
  Warnings repeated;
  const absl::Status status =
      DryRun(runner, kubectl, PodsOf(jobs), repeated).status();
  return IsAboutNewNamespace(status.message()) ? absl::OkStatus() : status;
}

}  // namespace

absl::StatusOr<Warnings> CheckLaunch(const ProgramRunner& runner,
                                     const internal::Launch& launch) {
  ASSIGN_OR_RETURN(const std::vector<Json> jobs, MakeJobs(launch));
  Warnings warnings;
  if (std::ranges::any_of(GroupReplicas(launch), [](const auto& group) {
        return group.resources.gpus() != std::ceil(group.resources.gpus());
      })) {
    warnings.emplace_back(
        "Kubernetes hands out whole GPUs, so each pod asks for one; to share "
        "them, name your cluster's slices in executor.gpuResource");
  }
  if (launch.has_upload() && launch.replicas_size() > 1) {
    warnings.emplace_back(
        "pods share no files, so job.outputUri gets only what the chief "
        "writes; all replicas' files are in the trial's folder on the server");
  }
  const absl::Status status =
      AskCluster(runner, Kubectl(launch.placement()), jobs, warnings);
  if (!status.ok() && !IsAboutQuota(status.message())) return status;
  return warnings;
}

}  // namespace kriger::executor::kubernetes
