#include "supervisor/members.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/status_macros.h"
#include "os/report_file.h"
#include "supervisor/mounts.h"

namespace kriger::supervisor {
namespace {

// Reporting then works as ever for the script, but nobody reads it.
absl::Status DivertReports(const std::string& folder,
                           os::Environment& environment) {
  environment.erase("KRIGER_REPORT_ADDRESS");
  environment.erase("KRIGER_REPORT_TOKEN");
  environment[os::kReportFileVariable] = folder + "/reports";
  environment[kHypertuneFileVariable] = folder + "/hypertune";
  return os::MakeDirectories(folder, 0700);
}

// The local executor lists them, if the replica asked for any and there are
// any. A container's engine may show them without the variable.
int64_t GpusOrOne(const internal::Replica& replica,
                  const internal::Launch& launch,
                  const os::Environment& environment) {
  const auto visible = environment.find("CUDA_VISIBLE_DEVICES");
  if (visible != environment.end()) {
    return std::ranges::count(visible->second, ',') + 1;
  }
  if (!launch.is_in_image()) return 1;
  return std::max<int64_t>(1, std::llround(replica.resources().gpus()));
}

absl::StatusOr<Member> MemberFor(const internal::Replica& replica,
                                 const Attempt& attempt, Ports& ports) {
  const internal::Launch& launch = attempt.launch;
  const auto& words =
      replica.command().empty() ? launch.command() : replica.command();
  os::Command command{
      .arguments = {words.begin(), words.end()},
      .environment = attempt.EnvironmentWith(replica.environment())};
  if (!launch.working_dir().empty()) command.working_dir = launch.working_dir();
  const std::string gpus =
      absl::StrCat(GpusOrOne(replica, launch, command.environment));
  const os::Environment own = os::ParseEnvironment(replica.environment());
  for (auto& [name, value] : command.environment) {
    if (!own.contains(name)) continue;
    ASSIGN_OR_RETURN(value, ports.Substitute(absl::StrReplaceAll(
                                value, {{"{kriger.gpus}", gpus}})));
  }
  if (launch.extends_environment()) {
    command.environment["PWD"] = MountedPath(launch, command.working_dir);
  }
  const bool is_wrapped = !launch.mounts().empty() && !launch.is_in_image();
  if (is_wrapped) {
    ASSIGN_OR_RETURN(command, WithMounts(launch, command));
  }
  return Member{.name = replica.name(),
                .command = std::move(command),
                .is_server = replica.is_server(),
                .is_wrapper = is_wrapped};
}

}  // namespace

absl::StatusOr<std::vector<Member>> MembersOf(const Attempt& attempt,
                                              Ports& ports) {
  const internal::Launch& launch = attempt.launch;
  auto replicas = launch.replicas();
  if (replicas.empty()) replicas.Add()->set_name("the command");
  std::vector<Member> members;
  for (int i = 0; i < replicas.size(); ++i) {
    if (attempt.has_peers() && i != attempt.post.replica) continue;
    ASSIGN_OR_RETURN(Member member, MemberFor(replicas[i], attempt, ports));
    os::Environment& environment = member.command.environment;
    if (i > 0) {
      RETURN_IF_ERROR(DivertReports(attempt.folder.replica(i), environment));
    } else if (!launch.answered_metric().empty()) {
      environment[os::kAnswerMetricVariable] = launch.answered_metric();
      environment[os::kAnswerFileVariable] = attempt.folder.note(kAnswerNote);
    }
    members.push_back(std::move(member));
  }
  return members;
}

}  // namespace kriger::supervisor
