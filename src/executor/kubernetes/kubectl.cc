#include "executor/kubernetes/kubectl.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "base/status_macros.h"
#include "executor/kubernetes/phrases.h"

namespace kriger::executor::kubernetes {
namespace {

// --request-timeout would make kubectl overlook a pod's credentials.
constexpr absl::Duration kTimeLimit = absl::Minutes(1);

bool HasKubeconfig(const os::Command& command) {
  std::string files = os::ValueOf(command.environment, "KUBECONFIG");
  if (files.empty()) {
    files = os::ValueOf(command.environment, "HOME") + "/.kube/config";
  }
  const std::vector<std::string> paths =
      absl::StrSplit(files, ':', absl::SkipEmpty());
  return std::ranges::any_of(paths, [&](const std::string& path) {
    return os::Exists(os::ResolvePath(command.working_dir, path));
  });
}

absl::StatusOr<os::Descriptor> FileWith(const std::string& contents) {
  os::Descriptor file(memfd_create("manifest", MFD_CLOEXEC));
  if (!file.valid() || !os::WriteAll(file.get(), contents, "").ok()) {
    return absl::UnavailableError("the server has too many open files");
  }
  lseek(file.get(), 0, SEEK_SET);
  return file;
}

// "E0102 15:04:05.678", from client-go. The last line repeats what they say.
bool IsLogLine(absl::string_view line) {
  return line.size() > 8 && absl::StrContains("EWI", line[0]) &&
         line.find_first_not_of("0123456789", 1) == 5 && line[8] == ':';
}

}  // namespace

Kubectl::Kubectl(const internal::Placement& placement)
    : base_{.arguments = {"kubectl"},
            .environment = os::ParseEnvironment(placement.environment())} {
  // KUBECONFIG and PATH may be relative.
  if (const std::string folder = os::ValueOf(base_.environment, "PWD");
      access(folder.c_str(), X_OK) == 0) {
    base_.working_dir = folder;
  }
  if (os::GetVariable("KUBERNETES_SERVICE_HOST") && !HasKubeconfig(base_)) {
    base_.environment = os::CurrentEnvironment();
  }
  const v1::ExecutorSpec& spec = placement.executor();
  if (!spec.context().empty()) {
    base_.arguments.push_back("--context=" + spec.context());
  }
  if (!spec.namespace_().empty()) {
    base_.arguments.push_back("--namespace=" + spec.namespace_());
  }
}

std::string Kubectl::Identity() const {
  std::vector<std::string> parts = base_.arguments;
  // The last three choose a user for the clouds' credential programs.
  for (const char* name : {"KUBECONFIG", "HOME", "AWS_PROFILE",
                           "AZURE_CONFIG_DIR", "CLOUDSDK_CONFIG"}) {
    parts.push_back(os::ValueOf(base_.environment, name));
  }
  if (!absl::StartsWith(os::ValueOf(base_.environment, "KUBECONFIG") + "/",
                        "/")) {
    parts.push_back(base_.working_dir);
  }
  return absl::StrJoin(parts, "\n");
}

Kubectl Kubectl::WithVariable(const std::string& name,
                              const std::string& value) const {
  Kubectl copy = *this;
  copy.base_.environment[name] = value;
  return copy;
}

os::Command Kubectl::With(const std::vector<std::string>& words) const {
  os::Command command = base_;
  command.arguments.insert(command.arguments.end(), words.begin(), words.end());
  if (!os::IsDirectory(command.working_dir)) command.working_dir = "/";
  return command;
}

os::Command Kubectl::Exec(const std::string& pod, const std::string& container,
                          const std::vector<std::string>& command) const {
  std::vector<std::string> words = {"exec", "--stdin", pod,
                                    "--container=" + container, "--"};
  words.insert(words.end(), command.begin(), command.end());
  return With(words);
}

absl::StatusOr<ProgramResult> Kubectl::Run(
    const ProgramRunner& runner, const std::vector<std::string>& words,
    const std::string& input) const {
  ASSIGN_OR_RETURN(const os::Descriptor file, FileWith(input));
  os::Command command = With(words);
  command.input = file.get();
  return runner.Run(command, kTimeLimit);
}

absl::StatusOr<std::string> Kubectl::Ask(const ProgramRunner& runner,
                                         const std::vector<std::string>& words,
                                         const std::string& input) const {
  ASSIGN_OR_RETURN(const ProgramResult result, Run(runner, words, input));
  if (!result.ok()) return Failure(result);
  return result.output;
}

absl::Status Failure(const ProgramResult& result) {
  std::vector<std::string> lines = absl::StrSplit(result.errors, '\n');
  std::erase_if(lines, [](const std::string& line) {
    return IsLogLine(line) || absl::StartsWith(line, "Warning: ");
  });
  lines.erase(std::unique(lines.begin(), lines.end()), lines.end());
  const ProgramResult plain{.exit_code = result.exit_code,
                            .errors = absl::StrJoin(lines, "\n")};
  const std::string complaint = absl::StrReplaceAll(
      plain.Complaint(),
      {{"error when creating \"STDIN\": ", ""},
       {"error validating \"STDIN\": error validating data: ", ""},
       {"; if you choose to ignore these errors, turn validation off with "
        "--validate=false",
        ""}});
  const bool is_refusal =
      Mentions(plain.errors,
               {"(Forbidden)", "(NotFound)", "(BadRequest)", "(Invalid)",
                " is invalid", "denied the request", "context was not found",
                "\" does not exist", "error loading config file",
                "invalid namespace"}) &&
      !IsAboutQuota(plain.errors);
  return is_refusal ? absl::FailedPreconditionError(complaint)
                    : absl::UnavailableError(complaint);
}

}  // namespace kriger::executor::kubernetes
