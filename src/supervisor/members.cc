#include "supervisor/members.h"

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/status_macros.h"
#include "supervisor/mounts.h"

namespace kriger::supervisor {
namespace {

// Reporting then works as ever for the script, but nobody reads it.
absl::Status DivertReports(const std::string& folder,
                           os::Environment& environment) {
  environment.erase("KRIGER_REPORT_ADDRESS");
  environment.erase("KRIGER_REPORT_TOKEN");
  environment[kReportFileVariable] = folder + "/reports";
  environment[kHypertuneFileVariable] = folder + "/hypertune";
  return os::MakeDirectories(folder, 0700);
}

// The executor has listed them, if the replica asked for any and there are any.
int64_t GpusOrOne(const os::Environment& environment) {
  const auto visible = environment.find("CUDA_VISIBLE_DEVICES");
  return visible == environment.end()
             ? 1
             : std::ranges::count(visible->second, ',') + 1;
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
  const std::string gpus = absl::StrCat(GpusOrOne(command.environment));
  for (const auto& [name, value] :
       os::ParseEnvironment(replica.environment())) {
    ASSIGN_OR_RETURN(command.environment[name],
                     ports.Substitute(absl::StrReplaceAll(
                         value, {{"{kriger.gpus}", gpus}})));
  }
  if (!launch.mounts().empty()) {
    ASSIGN_OR_RETURN(command, WithMounts(launch, command));
  }
  return Member{.name = replica.name(),
                .command = std::move(command),
                .is_server = replica.is_server(),
                .is_wrapper = !launch.mounts().empty()};
}

}  // namespace

absl::StatusOr<std::vector<Member>> MembersOf(const Attempt& attempt,
                                              Ports& ports) {
  auto replicas = attempt.launch.replicas();
  if (replicas.empty()) replicas.Add()->set_name("the command");
  std::vector<Member> members;
  for (const internal::Replica& replica : replicas) {
    ASSIGN_OR_RETURN(Member member, MemberFor(replica, attempt, ports));
    if (!members.empty()) {
      RETURN_IF_ERROR(DivertReports(
          absl::StrCat(attempt.folder.replicas(), "/", members.size()),
          member.command.environment));
    }
    members.push_back(std::move(member));
  }
  return members;
}

}  // namespace kriger::supervisor
