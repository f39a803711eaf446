#include "fuzz/readers/readers.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "config/config.h"
#include "os/entropy.h"
#include "study/constraints/expression.h"
#include "study/results/table.h"
#include "study/search_space.h"
#include "supervisor/event_records.h"
#include "supervisor/metrics/metric_source.h"
#include "tuner/archive_format.h"

namespace kriger::test {
namespace {

namespace fs = std::filesystem;
using Reports = std::vector<internal::Report>;

absl::Status Require(bool holds, absl::string_view rule) {
  return holds ? absl::OkStatus() : absl::InternalError(rule);
}

absl::StatusOr<bool> Refused(const absl::Status& status) {
  RETURN_IF_ERROR(Require(
      (absl::IsInvalidArgument(status) || absl::IsFailedPrecondition(status)) &&
          !status.message().empty() && IsUtf8(status.message()),
      "a refusal is in words, and blames the input: " + status.ToString()));
  return false;
}

absl::StatusOr<config::Loaded> LoadConfig(const std::string& text) {
  return config::Load({text, "c.yaml", "/project"},
                      {.current_folder = "/project"});
}

absl::StatusOr<bool> CheckConfig(const std::string& bytes) {
  const auto loaded = LoadConfig(bytes);
  if (!loaded.ok()) return Refused(loaded.status());
  const v1::StudyConfig& first = loaded->config;
  for (const std::string& text :
       {config::ToYaml(first), config::ToJson(first)}) {
    const auto again = LoadConfig(text);
    RETURN_IF_ERROR(Require(
        again.ok() && again->config.DebugString() == first.DebugString(),
        absl::StrCat("a config loads back as it is printed: ",
                     again.status().message(), "\n", text)));
  }
  return true;
}

absl::StatusOr<bool> CheckRuns(const std::string& bytes) {
  const auto runs = config::LoadRuns({bytes, "runs.yaml", "/project"});
  if (!runs.ok()) return Refused(runs.status());
  for (v1::RunSpec run : *runs) {
    RETURN_IF_ERROR(Require(run.ParseFromString(run.SerializeAsString()),
                            "a run can be sent"));
  }
  return true;
}

constexpr char kSpace[] = R"(
goal: min
hyperparameterMetricTag: loss
maxTrials: 9
params:
- {parameterName: n, type: int, minValue: -9, maxValue: 9}
- {parameterName: lr, type: float, minValue: 1e-6, maxValue: 1, scaleType: log}
- {parameterName: opt, type: categorical, categoricalValues: [adam, sgd]}
- {parameterName: amp, type: bool}
- {parameterName: beta, type: float, minValue: 0, maxValue: 1,
   when: {parent: opt, values: [sgd]}}
)";

const v1::HyperparameterSpec& Spec() {
  static const auto spec = LoadConfig(kSpace)->config.hyperparameters();
  return spec;
}

absl::StatusOr<bool> CheckExpression(const std::string& bytes) {
  static const SearchSpace space(Spec());
  const auto condition = constraints::Parse(bytes, space.parameters());
  if (!condition.ok()) return Refused(condition.status());
  for (const Point& point : {Point{0, 1e-6, 0, 0, NAN}, Point{-9, 1, 1, 1, 0},
                             Point{9, 0.5, 1, 0, 1}}) {
    const double violation = constraints::Violation(*condition, point);
    RETURN_IF_ERROR(Require(violation >= 0 && std::isfinite(violation),
                            "a violation is finite and not negative"));
  }
  return true;
}

absl::StatusOr<bool> CheckTable(const std::string& bytes) {
  const auto exact =
      results::ReadTable(bytes, "t.csv", Spec(), results::Fit::kExact);
  const auto loose =
      results::ReadTable(bytes, "t.csv", Spec(), results::Fit::kLoose);
  if (!loose.ok()) RETURN_IF_ERROR(Refused(loose.status()).status());
  if (!exact.ok()) return Refused(exact.status());
  for (const results::Result& row : exact->results) {
    const auto& metrics = row.measurement.metrics();
    RETURN_IF_ERROR(Require(
        row.state == v1::Trial::FAILED ||
            (metrics.contains("loss") && std::isfinite(metrics.at("loss"))),
        "a row has failed or has an objective"));
  }
  return true;
}

absl::StatusOr<bool> CheckExport(const std::string& bytes) {
  auto archive = tuner::ParseArchive(bytes);
  if (!archive.ok()) return Refused(archive.status());
  std::vector<std::string> items;
  for (const internal::ArchivedTrial& trial : archive->trials()) {
    ASSIGN_OR_RETURN(items.emplace_back(), tuner::ArchiveItem(trial));
  }
  archive->clear_trials();
  archive->clear_format();
  archive->clear_format_version();
  ASSIGN_OR_RETURN(const std::string head, tuner::ArchiveHead(*archive));
  RETURN_IF_ERROR(tuner::ParseArchive(head + absl::StrJoin(items, ",") +
                                      tuner::kArchiveTail)
                      .status());
  return true;
}

struct Channel {
  supervisor::MetricSourceOr (*make)(const supervisor::SourceOptions&);
  // Either names the file. With neither, the bytes are the trial's output.
  const char* variable = nullptr;
  const char* file = nullptr;
};

absl::StatusOr<Reports> ReadInPieces(const Channel& channel,
                                     const std::string& bytes, size_t piece,
                                     const std::string& folder) {
  internal::Launch launch;
  launch.set_trial_dir(folder);
  launch.add_wanted_metrics("loss");
  (*launch.mutable_metric_patterns())["acc"] = R"(accuracy is (\S+))";
  Reports reports;
  const auto keep = [&](internal::Report each) {
    reports.push_back(std::move(each));
  };
  ASSIGN_OR_RETURN(const auto source, channel.make({launch, folder, keep}));
  os::Environment environment;
  source->Announce(environment);
  if (channel.variable != nullptr || channel.file != nullptr) {
    // A hypertune file's lease would hold up a writer that opens this one.
    const std::string draft = folder + "/draft";
    std::ofstream(draft) << bytes;
    fs::rename(draft, channel.file != nullptr
                          ? folder + "/" + channel.file
                          : environment.at(channel.variable));
  } else {
    for (size_t at = 0; at < bytes.size(); at += piece)
      source->OnOutput(supervisor::Stream::kOut, bytes.substr(at, piece));
  }
  source->Drain();
  return reports;
}

// The reports as text, in which NaN equals NaN.
absl::StatusOr<std::string> Read(const Channel& channel,
                                 const std::string& bytes,
                                 size_t piece = 1 << 16) {
  const fs::path folder = fs::temp_directory_path() / os::RandomId();
  fs::create_directory(folder);
  const auto reports = ReadInPieces(channel, bytes, piece, folder);
  fs::remove_all(folder);
  RETURN_IF_ERROR(reports.status());
  std::string text;
  for (internal::Report report : *reports) {
    RETURN_IF_ERROR(Require(report.ParseFromString(report.SerializeAsString()),
                            "a report can be stored"));
    absl::StrAppend(&text, report.ShortDebugString(), "\n");
  }
  return text;
}

absl::StatusOr<bool> HasReports(const Channel& channel,
                                const std::string& bytes) {
  ASSIGN_OR_RETURN(const std::string text, Read(channel, bytes));
  return !text.empty();
}

absl::StatusOr<bool> CheckReportFile(const std::string& bytes) {
  return HasReports({supervisor::MakeReportFile, "KRIGER_REPORT_FILE"}, bytes);
}

absl::StatusOr<bool> CheckHypertuneFile(const std::string& bytes) {
  return HasReports(
      {supervisor::MakeHypertuneFile, supervisor::kHypertuneFileVariable},
      bytes);
}

// The bytes go in as they are, and once more behind checksums that hold.
absl::StatusOr<bool> CheckEventFile(const std::string& bytes) {
  return HasReports(
      {supervisor::MakeEventFiles, nullptr, "events.out.tfevents.1"},
      EventRecord(1, bytes) + bytes);
}

absl::StatusOr<bool> CheckLog(const std::string& bytes) {
  const Channel log = {supervisor::MakeLogLines};
  ASSIGN_OR_RETURN(const std::string whole, Read(log, bytes));
  ASSIGN_OR_RETURN(const std::string cut,
                   Read(log, bytes, 1 + bytes.size() % 7));
  RETURN_IF_ERROR(
      Require(whole == cut, absl::StrCat("output reads the same however it is "
                                         "cut:\n",
                                         whole, "and\n", cut)));
  return !whole.empty();
}

// The contents of the checkout's files under `folder` that `check` accepts.
std::vector<std::string> Samples(const char* folder,
                                 decltype(FuzzedReader::check) check) {
  std::vector<std::string> texts;
  for (fs::recursive_directory_iterator
           each(fs::path(KRIGER_CHECKOUT) / folder),
       end;
       each != end; ++each) {
    if (each->path().filename() == "runs") each.disable_recursion_pending();
    const fs::path suffix = each->path().extension();
    if (suffix != ".yaml" && suffix != ".json") continue;
    std::ostringstream text;
    text << std::ifstream(each->path()).rdbuf();
    if (check(text.str()).value_or(true)) texts.push_back(text.str());
  }
  std::ranges::sort(texts);
  return texts;
}

}  // namespace

const std::vector<FuzzedReader>& FuzzedReaders() {
  static const std::vector<FuzzedReader> readers = {
      {"config", CheckConfig, Samples("configs", CheckConfig)},
      {"runs",
       CheckRuns,
       {"- {name: a, params: {n: 1, opt: sgd}, inputs: {train: a.csv}}\n"
        "- &b {description: two, source: ./v2}\n- *b\n"}},
      {"expression",
       CheckExpression,
       {"n % 3 == 2 and lr * 2 ** -n <= 1e3",
        "not amp or opt == 'sgd' or beta / lr > .5",
        "min(n, 4) // 2 != abs(log(lr)) - sqrt(n)",
        "opt in ['adam', \"sgd\"] and 0 < n < 5"}},
      {"table",
       CheckTable,
       {"n,lr,opt,amp,beta,loss\n1,0.1,adam,true,,0.5\n-2,1e-3,sgd,no,.9,nan\n",
        "\xEF\xBB\xBFMy runs\r\n\r\nn;lr;opt;amp;beta;loss;note\r\n"
        "3;0,01;\"sgd\";TRUE;0,5;1,25;\"a;\"\"b\"\r\n"}},
      {"export", CheckExport, Samples("tests/releases", CheckExport)},
      {"report_file",
       CheckReportFile,
       {R"({"requestId": "a", "step": 4, "metrics": {"loss": 0.3, "x": "nan"}})"
        "\n"
        R"({"metrics": {"é": -1e300}})"}},
      {"hypertune_file",
       CheckHypertuneFile,
       {R"({"checkpoint_path": "", "global_step": "2", "loss": "0.5", )"
        R"("timestamp": 1.5, "trial": "3"})"
        "\n"
        R"({"global_step": "0", "timestamp": 2.5, "x": "inf"})"}},
      {"event_file",
       CheckEventFile,
       {SimpleValue("loss", 0.5F) + SimpleValue("val/acc", 1),
        TensorValue("loss", DoubleTensor(2)),
        TensorValue("x",
                    Varint(1, 1) + Field(2, "") + Field(4, BytesOf(1.F)))}},
      {"log",
       CheckLog,
       {"epoch=3 loss=0.31 val_loss: 1e-3\naccuracy is 97.5%\n",
        "Epoch 2/9\n\x1b[1m5/9\x1b[0m [==>..] - loss: 0.2\r9/9 - loss: nan\n",
        "{'loss': 0.5, 'eval': {'f1': tensor(0.7)}, 'step': 10}\r\n",
        "[12]\tvalidation_0-logloss:0.25\n 50%|██ | 5/10 [loss=3, é=1]\b\b"}},
  };
  return readers;
}

}  // namespace kriger::test
