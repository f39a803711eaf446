#include "supervisor/metrics/events/event_curves.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/text.h"
#include "os/files.h"
#include "re2/re2.h"

namespace kriger::supervisor {
namespace {

constexpr size_t kMaxRunsOfATag = 100;

// In rising order of their claim to a bare tag.
enum class Role { kTraining, kNone, kTest, kValidation };

std::string FolderName(const std::string& run) {
  return ToUtf8(os::BaseName(run));
}

Role RoleOf(const std::string& run) {
  static const LazyRE2 kValidation = {
      R"((?i)(^|[^a-z])(val|valid|validation|eval|evaluation|dev)($|[^a-z]))"};
  static const LazyRE2 kTest = {R"((?i)(^|[^a-z])test(ing)?$)"};
  static const LazyRE2 kTraining = {R"((?i)(^|[^a-z])train(ing)?$)"};
  const std::string name = FolderName(run);
  if (RE2::PartialMatch(name, *kTraining)) return Role::kTraining;
  if (RE2::PartialMatch(name, *kTest)) return Role::kTest;
  return RE2::PartialMatch(name, *kValidation) ? Role::kValidation
                                               : Role::kNone;
}

// It does not depend on which run wrote first, so that all trials agree.
auto ClaimOf(const std::string& run) {
  return std::tuple(RoleOf(run), -std::ranges::count(run, '/'), run);
}

}  // namespace

void EventCurves::Add(const Run& run, const Scalar& scalar) {
  const auto known = by_tag_.find(scalar.tag);
  if (known == by_tag_.end() || !known->second.curves.contains(run.name)) {
    if (!AddCurve(run, scalar.tag)) return;
  }
  Curve& curve = by_tag_[scalar.tag].curves.at(run.name);
  const std::optional<int64_t> step = curve.steps.Next(scalar.step);
  const Sample sample{step.value_or(curve.steps.highest()), scalar.value};
  if (curve.thinner.Offer(sample)) curve.samples.push_back(sample);
}

bool EventCurves::AddCurve(const Run& run, const std::string& tag_name) {
  const std::string path = absl::StrCat("/", run.name, "/", tag_name);
  std::vector<std::string> wanted_names;
  for (const std::string& name : tags_.wanted()) {
    if (name.size() > tag_name.size() && path.ends_with("/" + name)) {
      wanted_names.push_back(name);
    }
  }
  if (wanted_names.empty() &&
      (!tags_.Admit(tag_name) ||
       by_tag_[tag_name].curves.size() >= kMaxRunsOfATag)) {
    return false;
  }
  const bool is_wanted =
      !wanted_names.empty() || tags_.wanted().contains(tag_name);
  const Role role = RoleOf(run.name);
  // An Estimator trains in the folder of its graph, and evaluates below it.
  const bool is_training =
      role == Role::kTraining ||
      (role == Role::kNone && os::Exists(run.folder + "/graph.pbtxt"));
  Tag& tag = by_tag_[tag_name];
  if (tag.curves.empty() || ClaimOf(run.name) > ClaimOf(tag.best_run)) {
    tag.best_run = run.name;
  }
  tag.curves.emplace(run.name, Curve{.thinner = ThinnerFor(is_wanted),
                                     .wanted_names = std::move(wanted_names),
                                     .has_role = role != Role::kNone,
                                     .is_training = is_training});
  return true;
}

void EventCurves::Publish(absl::Duration now) {
  for (auto& [name, tag] : by_tag_) {
    for (auto& [run, curve] : tag.curves) {
      for (const Sample& sample : curve.thinner.Release(now)) {
        curve.samples.push_back(sample);
      }
      for (const std::string& wanted : curve.wanted_names) {
        SendNew(wanted, curve);
      }
      if (!run.empty() && (curve.has_role || tag.curves.size() > 1)) {
        SendNew(absl::StrCat(FolderName(run), "/", name), curve);
      }
    }
    PublishBare(name, tag);
  }
}

void EventCurves::Finish() {
  finished_ = true;
  Publish(absl::InfiniteDuration());
}

void EventCurves::PublishBare(const std::string& name, Tag& tag) {
  Curve& best = tag.curves.at(tag.best_run);
  // Validation values may yet follow, and a report cannot be taken back.
  if ((best.is_training && !finished_) || best.samples.empty()) return;
  if (tag.meant != nullptr && tag.meant != &best) {
    Supersede(name, tag, best.samples.front().value);
  }
  tag.meant = &best;
  if (SendNew(name, best) && tag.stale_step > best.steps.highest()) {
    Send(name, {tag.stale_step, best.samples.back().value});
  }
}

// Overwrites what the bare tag has had, so that none of it is the best value.
void EventCurves::Supersede(const std::string& name, Tag& tag, double value) {
  const Curve& former = *tag.meant;
  const auto sent = former.sent.find(name);
  for (size_t i = 0; sent != former.sent.end() && i < sent->second; ++i) {
    Send(name, {former.samples[i].step, value});
    tag.stale_step = std::max(tag.stale_step, former.samples[i].step);
  }
}

bool EventCurves::SendNew(const std::string& name, Curve& curve) {
  if (!names_.Admit(name)) return false;
  size_t& sent = curve.sent[name];
  const bool has_news = sent < curve.samples.size();
  for (; sent < curve.samples.size(); ++sent) Send(name, curve.samples[sent]);
  return has_news;
}

void EventCurves::Send(const std::string& name, const Sample& sample) const {
  internal::Report report;
  report.set_channel(v1::EVENT_FILES);
  report.mutable_measurement()->set_step(sample.step.value_or(0));
  (*report.mutable_measurement()->mutable_metrics())[name] = sample.value;
  sink_(std::move(report));
}

}  // namespace kriger::supervisor
