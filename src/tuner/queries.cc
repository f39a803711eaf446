// The Tuner's calls that only read.

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "tuner/tuner.h"

namespace kriger::tuner {
namespace {

constexpr int kMaxPageSize = 1000;
// Well under the 4 MB that gRPC clients accept by default.
constexpr size_t kMaxPageBytes = size_t{2} << 20;

// Follows one page of a list whose items have ascending numbers.
class Page {
 public:
  template <typename Request>
  static absl::StatusOr<Page> For(const Request& request) {
    Page page;
    if (request.page_size() < 0) {
      return absl::InvalidArgumentError("page_size cannot be negative");
    }
    if (request.page_size() > 0) {
      page.room_ = std::min(request.page_size(), kMaxPageSize);
    }
    if (!request.page_token().empty() &&
        (!absl::SimpleAtoi(request.page_token(), &page.last_) ||
         page.last_ < 0)) {
      return absl::InvalidArgumentError(
          "page_token is not one that this list has given");
    }
    return page;
  }

  // The number after which the next item comes.
  int64_t last() const { return last_; }
  int room() const { return bytes_ < kMaxPageBytes ? room_ : 0; }
  std::string NextToken() const { return absl::StrCat(last_); }

  void Count(int64_t number, const google::protobuf::MessageLite& item) {
    last_ = number;
    --room_;
    bytes_ += item.ByteSizeLong();
  }

 private:
  int64_t last_ = 0;
  int room_ = kMaxPageSize;
  size_t bytes_ = 0;
};

bool HasLabels(const v1::StudyConfig& config,
               const v1::ListStudiesRequest& request) {
  return std::ranges::all_of(request.labels(), [&](const auto& wanted) {
    const auto found = config.labels().find(wanted.first);
    return found != config.labels().end() &&
           (wanted.second.empty() || wanted.second == found->second);
  });
}

}  // namespace

absl::StatusOr<v1::Study> Tuner::GetStudy(const v1::GetStudyRequest& request) {
  ASSIGN_OR_RETURN(const Locked locked, LockStudy(request.name()));
  return locked.study->View();
}

absl::StatusOr<v1::ListStudiesResponse> Tuner::ListStudies(
    const v1::ListStudiesRequest& request) {
  ASSIGN_OR_RETURN(Page page, Page::For(request));
  v1::ListStudiesResponse response;
  for (int64_t key = page.last();;) {
    ASSIGN_OR_RETURN(const auto next, registry_->ListAfter(key, 1));
    if (next.empty()) return response;
    LiveStudy& study = *next.front();
    key = study.key();
    const auto lock = study.Lock();
    if (!HasLabels(study.config(), request)) continue;
    if (page.room() == 0) {
      response.set_next_page_token(page.NextToken());
      return response;
    }
    page.Count(key, *response.add_studies() = study.View());
  }
}

absl::StatusOr<v1::Trial> Tuner::GetTrial(const v1::GetTrialRequest& request) {
  ASSIGN_OR_RETURN(const Locked locked, LockTrial(request.name()));
  v1::Trial trial = locked.study->View(locked.trial_id);
  std::vector<v1::Curve> curves =
      locked.study->trial(locked.trial_id).measurements.Curves();
  if (HasEnded(trial)) {
    ASSIGN_OR_RETURN(const Measurements stored,
                     locked.study->LoadMeasurements(locked.trial_id));
    curves = stored.Curves();
  }
  for (v1::Curve& curve : curves) *trial.add_curves() = std::move(curve);
  *trial.mutable_decisions() = locked.record().decisions();
  for (auto& decision : locked.study->referee().Decisions(locked.trial_id)) {
    *trial.add_decisions() = std::move(decision);
  }
  return trial;
}

absl::StatusOr<v1::ListTrialsResponse> Tuner::ListTrials(
    const v1::ListTrialsRequest& request) {
  ASSIGN_OR_RETURN(Page page, Page::For(request));
  ASSIGN_OR_RETURN(const Locked locked, LockStudy(request.parent()));
  v1::ListTrialsResponse response;
  while (page.last() < std::ssize(locked.study->trials())) {
    if (page.room() == 0) {
      response.set_next_page_token(page.NextToken());
      break;
    }
    const int64_t id = page.last() + 1;
    page.Count(id, *response.add_trials() = locked.study->View(id));
  }
  return response;
}

}  // namespace kriger::tuner
