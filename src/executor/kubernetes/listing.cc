#include "executor/kubernetes/listing.h"

#include <algorithm>
#include <functional>
#include <tuple>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/text.h"
#include "executor/kubernetes/json.h"
#include "executor/kubernetes/names.h"

namespace kriger::executor::kubernetes {
namespace {

constexpr size_t kMaxMessageBytes = 900;

int NumberAt(const Json& root, Keys keys) {
  const Json& value = At(root, keys);
  if (value.is_number_integer()) return value.get<int>();
  int number = 0;
  return absl::SimpleAtoi(TextAt(root, keys), &number) ? number : 0;
}

Remark ReadRemark(const Json& object) {
  const std::string message = TextAt(object, {"message"});
  return {
      TextAt(object, {"reason"}),
      absl::StrReplaceAll(absl::StripAsciiWhitespace(message), {{"\n", "; "}})};
}

std::optional<Remark> Condition(const Json& object, const char* type,
                                const char* status) {
  const Json& condition =
      ItemWith(At(object, {"status", "conditions"}), "type", type);
  if (TextAt(condition, {"status"}) != status) return std::nullopt;
  return ReadRemark(condition);
}

Container ReadContainer(const Json& status, bool is_init) {
  Container container{.name = TextAt(status, {"name"}),
                      .image = TextAt(status, {"image"}),
                      .is_init = is_init};
  if (const Json& end = At(status, {"state", "terminated"}); !end.is_null()) {
    container.state = Container::State::kTerminated;
    container.remark = ReadRemark(end);
    container.exit_code = NumberAt(end, {"exitCode"});
  } else if (!At(status, {"state", "running"}).is_null()) {
    container.state = Container::State::kRunning;
  } else {
    container.remark = ReadRemark(At(status, {"state", "waiting"}));
  }
  return container;
}

Pod ReadPod(const Json& object) {
  const Json& metadata = At(object, {"metadata"});
  const Json& status = At(object, {"status"});
  Pod pod{.name = TextAt(metadata, {"name"}),
          .uid = TextAt(metadata, {"uid"}),
          .node = TextAt(object, {"spec", "nodeName"}),
          .replica =
              NumberAt(metadata, {"labels", kFirstReplicaLabel}) +
              NumberAt(metadata, {"annotations",
                                  "batch.kubernetes.io/job-completion-index"}),
          .is_deleted = !At(metadata, {"deletionTimestamp"}).is_null(),
          .disruption = Condition(object, "DisruptionTarget", "True"),
          .unscheduled = Condition(object, "PodScheduled", "False")};
  if (TextAt(status, {"phase"}) == "Failed") pod.failure = ReadRemark(status);
  for (const Json& container : At(status, {"initContainerStatuses"})) {
    pod.containers.push_back(ReadContainer(container, /*is_init=*/true));
  }
  for (const Json& container : At(status, {"containerStatuses"})) {
    pod.containers.push_back(ReadContainer(container, /*is_init=*/false));
  }
  return pod;
}

BatchJob ReadJob(const Json& object) {
  const Json& metadata = At(object, {"metadata"});
  return {.name = TextAt(metadata, {"name"}),
          .uid = TextAt(metadata, {"uid"}),
          .first_replica = NumberAt(metadata, {"labels", kFirstReplicaLabel}),
          .is_suspended = At(object, {"spec", "suspend"}) == true,
          .has_failed = NumberAt(object, {"status", "failed"}) > 0 ||
                        Condition(object, "Failed", "True").has_value()};
}

}  // namespace

std::string Remark::Text() const {
  const bool has_both = !reason.empty() && !message.empty();
  return absl::StrCat(reason, has_both ? ": " : "",
                      Abbreviate(message, kMaxMessageBytes));
}

const Container* Pod::Find(const std::string& container,
                           Container::State state) const {
  const auto found = std::ranges::find(containers, container, &Container::name);
  return found != containers.end() && found->state == state ? &*found : nullptr;
}

absl::StatusOr<std::map<std::string, Workload>> ReadWorkloads(
    const std::string& json) {
  const Json list = Json::parse(json, nullptr, /*allow_exceptions=*/false);
  // An empty answer must not pass for an empty cluster.
  if (!At(list, {"items"}).is_array()) {
    return absl::UnavailableError("kubectl printed no list, but: " +
                                  Abbreviate(json, 100));
  }
  std::map<std::string, Workload> workloads;
  for (const Json& item : At(list, {"items"})) {
    Workload& workload =
        workloads[TextAt(item, {"metadata", "labels", kAttemptLabel})];
    if (TextAt(item, {"kind"}) == "Job") {
      workload.jobs.push_back(ReadJob(item));
    } else {
      workload.pods.push_back(ReadPod(item));
    }
  }
  return workloads;
}

Events ReadEvents(const std::string& json) {
  const Json list = Json::parse(json, nullptr, /*allow_exceptions=*/false);
  std::vector<const Json*> items;
  for (const Json& item : At(list, {"items"})) items.push_back(&item);
  std::ranges::sort(items, std::greater(), [](const Json* item) {
    // Times are whole seconds, and a name ends in the nanosecond of its making.
    return std::tuple(TextAt(*item, {"lastTimestamp"}),
                      TextAt(*item, {"metadata", "name"}));
  });
  Events events;
  for (const Json* item : items) {
    events[TextAt(*item, {"involvedObject", "uid"})].push_back(
        ReadRemark(*item));
  }
  return events;
}

}  // namespace kriger::executor::kubernetes
