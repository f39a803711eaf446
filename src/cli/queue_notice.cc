#include "cli/queue_notice.h"

#include <set>

#include "cli/console.h"
#include "cli/queue_news.h"
#include "study/executors.h"

namespace kriger::cli {
namespace {

void Tell(const v1::Trial& trial, std::set<std::string>& told) {
  if (!IsWaiting(trial)) told.clear();
  QueueNews news;
  news.Add(trial);
  for (const QueueNews::Group& group : news.Groups()) {
    if (told.insert(group.kind).second) Note(group.Text());
  }
}

}  // namespace

QueueNotice::QueueNotice(client::Connection& connection, const v1::Study& study,
                         const std::string& trial_name) {
  if (RunsLocally(study.config().job())) return;
  v1::WatchStudyRequest request;
  request.set_name(study.name());
  request.set_until_ended(true);
  thread_ = std::jthread(
      [&connection, request, trial_name](const std::stop_token& stop) {
        std::set<std::string> told;
        const auto listen = [&](const v1::WatchStudyResponse* change) {
          if (change == nullptr) return !stop.stop_requested();
          for (const v1::Trial& trial : change->trials()) {
            if (trial.name() == trial_name) Tell(trial, told);
          }
          return !stop.stop_requested();
        };
        // The log's own stream meets the same errors.
        connection.Listen(client::kWatchStudy, request, listen).IgnoreError();
      });
}

}  // namespace kriger::cli
