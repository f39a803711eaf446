#include "tuner/registry.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "study/names.h"

namespace kriger::tuner {

absl::StatusOr<std::unique_ptr<Registry>> Registry::Load(store::Store& store) {
  std::unique_ptr<Registry> registry(new Registry(store));
  ASSIGN_OR_RETURN(const auto entries, store.ListStudies());
  for (const store::StudyEntry& entry : entries) {
    ASSIGN_OR_RETURN(const std::string id, ParseStudyName(entry.name));
    registry->keys_[id] = entry.key;
    registry->studies_[entry.key] = nullptr;
    registry->last_key_ = entry.key;
    if (entry.unfinished) RETURN_IF_ERROR(registry->Get(entry.key).status());
  }
  return registry;
}

absl::StatusOr<StudyPtr> Registry::Get(int64_t key) {
  StudyPtr& study = studies_.at(key);
  if (study == nullptr) {
    ASSIGN_OR_RETURN(study, LiveStudy::Load(store_, key));
  }
  return study;
}

absl::StatusOr<StudyPtr> Registry::Find(const std::string& study_name) {
  ASSIGN_OR_RETURN(const std::string id, ParseStudyName(study_name));
  const std::lock_guard lock(mutex_);
  if (const auto found = keys_.find(id); found != keys_.end()) {
    return Get(found->second);
  }
  std::vector<std::string> ids;
  ids.reserve(keys_.size());
  for (const auto& [known, key] : keys_) ids.push_back(known);
  const auto match = ClosestMatch(id, ids);
  return absl::NotFoundError(
      absl::StrCat("there is no study named '", Abbreviate(id, 200), "'",
                   match ? absl::StrCat("; did you mean ", *match, "?") : ""));
}

bool Registry::Contains(const std::string& study_id) {
  const std::lock_guard lock(mutex_);
  return keys_.contains(study_id);
}

size_t Registry::size() {
  const std::lock_guard lock(mutex_);
  return keys_.size();
}

absl::StatusOr<std::vector<StudyPtr>> Registry::ListAfter(int64_t key,
                                                          size_t limit) {
  const std::lock_guard lock(mutex_);
  std::vector<StudyPtr> listed;
  for (auto entry = studies_.upper_bound(key);
       entry != studies_.end() && listed.size() < limit; ++entry) {
    ASSIGN_OR_RETURN(listed.emplace_back(), Get(entry->first));
  }
  return listed;
}

std::vector<StudyPtr> Registry::Loaded() {
  const std::lock_guard lock(mutex_);
  std::vector<StudyPtr> loaded;
  for (const auto& [key, study] : studies_) {
    if (study != nullptr) loaded.push_back(study);
  }
  return loaded;
}

absl::StatusOr<std::set<std::string>> Registry::StudyFolders() {
  ASSIGN_OR_RETURN(const std::vector<StudyPtr> studies, All());
  std::set<std::string> folders;
  for (const StudyPtr& study : studies) {
    const auto lock = study->Lock();
    if (study->has_command())
      folders.insert(study->record().study().directory());
  }
  return folders;
}

absl::StatusOr<StudyPtr> Registry::Add(store::StoredStudy stored,
                                       const internal::WarmStart& warm_start,
                                       const std::string& request_id) {
  store::Change change{.study = stored.record,
                       .config = stored.config,
                       .request_id = request_id};
  if (!warm_start.studies().empty()) change.warm_start = warm_start;
  RETURN_IF_ERROR(CommitNew(change));
  const std::lock_guard lock(mutex_);
  const int64_t key = keys_[stored.config.name()] = change.study_key;
  return studies_[key] =
             std::make_shared<LiveStudy>(store_, key, std::move(stored));
}

absl::StatusOr<StudyPtr> Registry::Import(store::Change change) {
  RETURN_IF_ERROR(CommitNew(change));
  const std::lock_guard lock(mutex_);
  keys_[change.config->name()] = change.study_key;
  studies_[change.study_key] = nullptr;
  return Get(change.study_key);
}

absl::Status Registry::CommitNew(store::Change& change) {
  change.receipt.set_study_uid(change.study->study().uid());
  change.receipt.set_study_name(change.study->study().name());
  std::unique_lock lock(mutex_);
  change.study_key = ++last_key_;
  lock.unlock();
  return store_.Commit(change, store::Durability::kSurvivesPowerCut);
}

absl::Status Registry::Remove(const LiveStudy& study,
                              const std::string& request_id) {
  store::Change change{
      .study_key = study.key(), .delete_study = true, .request_id = request_id};
  change.receipt.set_study_uid(study.uid());
  RETURN_IF_ERROR(store_.Commit(change, store::Durability::kSurvivesPowerCut));
  const std::lock_guard lock(mutex_);
  studies_.erase(study.key());
  std::erase_if(keys_,
                [&](const auto& entry) { return entry.second == study.key(); });
  return absl::OkStatus();
}

}  // namespace kriger::tuner
