#include "executor/container/options.h"

#include <unistd.h>

#include <algorithm>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "os/machine.h"

namespace kriger::executor {
namespace {

// For the supervisor to record the end, when the machine shuts down.
constexpr absl::Duration kStopMargin = absl::Seconds(10);
constexpr double kLeastCpus = 0.01;

// With these, what the container writes belongs to the user.
Words UserOptions(const Abilities& abilities) {
  if (abilities.is_rootless) return {"--user=0:0"};
  Words words = {absl::StrCat("--user=", geteuid(), ":", getegid()),
                 "--userns=host"};
  std::vector<gid_t> groups(std::max(getgroups(0, nullptr), 0));
  groups.resize(
      std::max(getgroups(static_cast<int>(groups.size()), groups.data()), 0));
  for (const gid_t group : groups) {
    words.push_back(absl::StrCat("--group-add=", group));
  }
  return words;
}

// The engines' 64 MB are too few for PyTorch's data loaders.
int64_t SharedMemoryOf(const Container& container) {
  return container.memory_bytes > 0 ? container.memory_bytes
                                    : os::ThisMachine().memory_bytes / 2;
}

// Some engines refuse an option that is given twice, or beside its like.
Words OciDefaults(const Container& container, const Abilities& abilities) {
  Words words;
  const auto unless = [&](const Words& rivals, const Words& ours) {
    if (!HasOption(container.options, rivals)) Append(ours, words);
  };
  unless({"--net"}, {"--network=host"});
  unless({"--uts", "--hostname", "-h"}, {"--uts=host"});
  unless({"--user", "-u", "--uidmap"}, UserOptions(abilities));
  unless({"--ipc", "--shm-size"},
         {absl::StrCat("--shm-size=", SharedMemoryOf(container))});
  unless({"--health"}, {"--no-healthcheck"});
  // SELinux would deny the mounts, or have the user's files relabelled.
  Append({"--init", "--security-opt=label=disable"}, words);
  if (abilities.is_podman) words.emplace_back("--http-proxy=false");
  // Podman's 2,048 count threads too.
  if (abilities.is_podman && abilities.limits_processes) {
    words.emplace_back("--pids-limit=-1");
  }
  Append(LimitOptions(container, abilities), words);
  return words;
}

void AddMounts(const Container& container, Words& words) {
  for (const Mount& mount : container.mounts) {
    words.push_back("--mount=" + mount.Option());
  }
}

}  // namespace

bool HasOption(const Words& options, const Words& starts) {
  return std::ranges::any_of(options, [&](const std::string& option) {
    return std::ranges::any_of(starts, [&](const std::string& start) {
      return option.starts_with(start);
    });
  });
}

Words LimitOptions(const Container& container, const Abilities& abilities) {
  Words words;
  if (container.cpus > 0 && abilities.limits_cpus &&
      !HasOption(container.options, {"--cpu-quota", "--cpu-period"})) {
    words.push_back(absl::StrFormat(
        "--cpus=%.2f",
        std::max(std::min(container.cpus, abilities.cores), kLeastCpus)));
  }
  if (container.memory_bytes > 0 && abilities.limits_memory &&
      !HasOption(container.options, {"--memory", "-m"})) {
    // Swapping would make a trial crawl rather than fail.
    Append({absl::StrCat("--memory=", container.memory_bytes),
            absl::StrCat("--memory-swap=", container.memory_bytes)},
           words);
  }
  return words;
}

std::string OciImageName(const std::string& image) {
  return std::string(absl::StripPrefix(image, "docker://"));
}

Words OciArguments(const Container& container, const Abilities& abilities) {
  Words words = OciDefaults(container, abilities);
  AddMounts(container, words);
  Append(container.options, words);
  Append(
      {"--name=" + container.name,
       absl::StrCat("--label=", kAttemptLabel, "=", container.attempt_id),
       "--stop-signal=TERM",
       absl::StrCat("--stop-timeout=",
                    absl::ToInt64Seconds(container.grace_period + kStopMargin)),
       "--entrypoint=" + container.command[0], "--",
       OciImageName(container.image)},
      words);
  words.insert(words.end(), container.command.begin() + 1,
               container.command.end());
  return words;
}

Words ApptainerArguments(const Container& container, const std::string& image,
                         const std::string& working_dir) {
  // Without --no-eval, an image's entry point passes arguments through a shell.
  Words words = {"--cleanenv", "--no-eval", "--no-home", "--pid",
                 "--pwd=" + working_dir};
  AddMounts(container, words);
  Append(container.options, words);
  words.push_back(image);
  Append(container.command, words);
  return words;
}

}  // namespace kriger::executor
