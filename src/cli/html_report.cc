#include "cli/html_report.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/status_macros.h"
#include "client/dashboard_methods.h"
#include "client/json.h"
#include "dashboard/page.h"
#include "google/protobuf/util/json_util.h"

namespace kriger::cli {
namespace {

// These keep the file small enough to mail. Every trial has its row.
constexpr size_t kWholeTrials = 300;
constexpr size_t kWholeTrialsBytes = size_t{6} << 20;
constexpr int kCurvePoints = 120;
constexpr size_t kContourParameters = 8;

// Makes calls, and keeps each with its answer.
class Recorder {
 public:
  explicit Recorder(client::Connection& connection) : connection_(connection) {}

  template <typename Request, typename Response>
  absl::StatusOr<Response> Call(client::Method<Request, Response> method,
                                const Request& request) {
    ASSIGN_OR_RETURN(Response response, connection_.Call(method, request));
    RETURN_IF_ERROR(Keep(method.name, request, response));
    return response;
  }

  size_t bytes() const { return calls_.size(); }
  std::string Json() const { return absl::StrCat("[", calls_, "]"); }

 private:
  absl::Status Keep(const std::string& method, const client::Message& request,
                    const client::Message& response) {
    using google::protobuf::util::MessageToJsonString;
    std::string request_json;
    std::string response_json;
    if (!MessageToJsonString(request, &request_json).ok() ||
        !MessageToJsonString(response, &response_json).ok()) {
      return absl::InternalError("cannot write the answer of " + method);
    }
    const std::string name = method.substr(method.rfind('/') + 1);
    absl::StrAppend(&calls_, calls_.empty() ? "" : ",\n",
                    client::JsonObject()
                        .Add("method", client::JsonString(name))
                        .Add("request", request_json)
                        .Add("response", response_json)
                        .Text());
    return absl::OkStatus();
  }

  client::Connection& connection_;
  std::string calls_;
};

struct Table {
  v1::Study study;
  // NaN for a trial without one.
  std::map<int64_t, double> objectives;
};

absl::StatusOr<Table> RecordTable(Recorder& recorder, const std::string& name) {
  Table table;
  v1::TabulateTrialsRequest request;
  request.set_parent(name);
  for (bool more = true; more;) {
    ASSIGN_OR_RETURN(const auto page,
                     recorder.Call(client::kTabulateTrials, request));
    for (int i = 0; i < page.table().ids_size(); ++i)
      table.objectives[page.table().ids(i)] = page.table().objectives(i);
    table.study = page.study();
    request.set_cursor(page.cursor());
    more = page.more();
  }
  return table;
}

// The trials that are worth their curves, the most wanted first: the winners,
// the best third, and then trials from all over the study.
std::vector<int64_t> ChooseTrials(const Table& table) {
  std::vector<int64_t> chosen;
  std::set<int64_t> seen;
  const auto choose = [&](int64_t id) {
    if (id > 0 && chosen.size() < kWholeTrials && seen.insert(id).second)
      chosen.push_back(id);
  };
  choose(table.study.best_trial().id());
  for (const int64_t id : table.study.pareto_trial_ids()) choose(id);

  const bool minimize = table.study.config().hyperparameters().goal() ==
                        v1::HyperparameterSpec::MINIMIZE;
  std::vector<std::pair<double, int64_t>> ranked;
  for (const auto& [id, value] : table.objectives) {
    if (!std::isnan(value)) ranked.emplace_back(minimize ? value : -value, id);
  }
  std::ranges::sort(ranked);
  ranked.resize(std::min(ranked.size(), kWholeTrials / 3));
  for (const auto& [value, id] : ranked) choose(id);

  std::vector<int64_t> rest;
  for (const auto& [id, value] : table.objectives) {
    if (!seen.contains(id)) rest.push_back(id);
  }
  const size_t room = std::min(rest.size(), kWholeTrials - chosen.size());
  for (size_t i = 0; i < room; ++i) choose(rest[i * rest.size() / room]);
  return chosen;
}

absl::Status RecordTrials(Recorder& recorder, const Table& table) {
  const std::vector<int64_t> ids = ChooseTrials(table);
  const size_t limit = recorder.bytes() + kWholeTrialsBytes;
  for (auto next = ids.begin();
       next != ids.end() && recorder.bytes() < limit;) {
    v1::BatchGetTrialsRequest request;
    request.set_parent(table.study.name());
    request.mutable_trial_ids()->Add(next, ids.end());
    request.set_max_points(kCurvePoints);
    ASSIGN_OR_RETURN(const auto batch,
                     recorder.Call(client::kBatchGetTrials, request));
    next += batch.trials_size();
  }
  return absl::OkStatus();
}

// An empty `metric` is the first objective.
absl::Status RecordModel(Recorder& recorder, const std::string& study_name,
                         const std::string& metric) {
  const auto ask = [&](auto method, auto request) {
    request.set_name(study_name);
    request.set_metric(metric);
    return recorder.Call(method, request);
  };
  ASSIGN_OR_RETURN(const v1::Explanation explanation,
                   ask(client::kExplainStudy, v1::ExplainStudyRequest()));
  ASSIGN_OR_RETURN(const v1::PredictSlicesResponse slices,
                   ask(client::kPredictSlices, v1::PredictSlicesRequest()));
  std::vector<std::string> names;
  for (const v1::Slice& slice : slices.slices())
    names.push_back(slice.parameter());
  const auto& findings = explanation.parameters();
  std::ranges::stable_sort(names, {}, [&](const std::string& name) {
    return std::ranges::find(findings, name, &v1::ParameterFinding::parameter) -
           findings.begin();
  });
  names.resize(std::min(names.size(), kContourParameters));
  for (size_t x = 0; x < names.size(); ++x) {
    for (size_t y = x + 1; y < names.size(); ++y) {
      v1::PredictContourRequest request;
      request.set_x_parameter(names[x]);
      request.set_y_parameter(names[y]);
      RETURN_IF_ERROR(ask(client::kPredictContour, request).status());
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::string> HtmlReport(client::Connection& connection,
                                       const std::string& study_name) {
  Recorder recorder(connection);
  ASSIGN_OR_RETURN(const Table table, RecordTable(recorder, study_name));
  v1::ListBestTrialsRequest best;
  best.set_parent(study_name);
  RETURN_IF_ERROR(recorder.Call(client::kListBestTrials, best).status());
  RETURN_IF_ERROR(RecordTrials(recorder, table));

  const v1::HyperparameterSpec& spec = table.study.config().hyperparameters();
  if (!spec.params().empty()) {
    RETURN_IF_ERROR(RecordModel(recorder, study_name, ""));
    for (int i = 1; i < spec.metrics_size(); ++i) {
      RETURN_IF_ERROR(
          RecordModel(recorder, study_name, spec.metrics(i).metric_id()));
    }
  }
  return dashboard::ReportPage(
      client::JsonObject()
          .Add("study", client::JsonString(table.study.config().name()))
          .Add("time", absl::ToUnixMillis(absl::Now()))
          .Add("calls", recorder.Json())
          .Text());
}

}  // namespace kriger::cli
