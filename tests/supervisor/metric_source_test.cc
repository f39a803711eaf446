// The conformance suite of MetricSource, and what is special to the JSON files.

#include "supervisor/metrics/metric_source.h"

#include <atomic>
#include <fstream>
#include <thread>

#include "absl/strings/substitute.h"
#include "gtest/gtest.h"
#include "os/clock.h"
#include "os/files.h"
#include "supervisor/event_records.h"
#include "supervisor/reports.h"
#include "support/status.h"
#include "support/temp_dir.h"

namespace kriger::supervisor {
namespace {

struct Channel {
  const char* name;
  MetricSourceOr (*make)(const SourceOptions&);
  v1::MetricChannel channel;
  // Names the file; null for the trial's output.
  const char* variable;
  // A report of metric $0 with value $1 at step $2; null for an event file.
  const char* format;
};

constexpr Channel kReportFile = {
    "ReportFile", MakeReportFile, v1::RPC, "KRIGER_REPORT_FILE",
    R"({"requestId": "r$2", "step": $2, "metrics": {"$0": "$1"}})"};
constexpr Channel kHypertune = {
    "Hypertune", MakeHypertuneFile, v1::HYPERTUNE_FILE,
    "CLOUD_ML_HP_METRIC_FILE",
    R"({"checkpoint_path": "", "global_step": "$2", "$0": "$1", )"
    R"("timestamp": 1.5, "trial": "3"})"};
constexpr Channel kLog = {"Log", MakeLogLines, v1::LOG_LINES, nullptr,
                          "step=$2 $0=$1"};

constexpr Channel kEvents = {"Events", MakeEventFiles, v1::EVENT_FILES};

class SourceTest : public ::testing::Test {
 protected:
  void Open(const Channel& channel) {
    channel_ = channel;
    launch_.set_trial_dir(dir_.path());
    source_ = test::Unwrap(
        channel.make({launch_, dir_.path(), [this](internal::Report report) {
                        reports_.push_back(std::move(report));
                      }}));
    os::Environment environment;
    source_->Announce(environment);
    if (channel.variable != nullptr) path_ = environment.at(channel.variable);
    if (channel.format == nullptr) path_ = dir_ / "events.out.tfevents.1";
  }

  std::string Line(const std::string& metric, const std::string& value,
                   int step) const {
    if (channel_.format == nullptr) {
      const std::optional<double> number = ParseNumber(value);
      return test::EventRecord(
          step, test::TensorValue(metric, number ? test::DoubleTensor(*number)
                                                 : test::Varint(1, 7) +
                                                       test::Field(8, value)));
    }
    return absl::Substitute(channel_.format, metric, value, step) + "\n";
  }

  // Runs `trial` while the source is served, as the supervisor would.
  void Serve(const std::function<void()>& trial) {
    std::atomic<bool> done = false;
    std::thread thread([&] {
      trial();
      done = true;
    });
    for (; !done; std::this_thread::yield()) source_->Collect(now_);
    thread.join();
    source_->Collect(now_ += absl::Minutes(1));
  }

  void Write(const std::string& bytes,
             std::ios::openmode mode = std::ios::app) {
    if (path_.empty()) return source_->OnOutput(Stream::kOut, bytes);
    Serve([&] { std::ofstream(path_, mode) << bytes; });
  }

  std::string Curve(const std::string& metric) const {
    return test::CurveOf(reports_, metric);
  }

  test::TempDir dir_;
  internal::Launch launch_;
  absl::Duration now_ = os::Uptime();
  Channel channel_{};
  std::string path_;
  std::vector<internal::Report> reports_;
  std::unique_ptr<MetricSource> source_;
};

class Conformance : public SourceTest,
                    public ::testing::WithParamInterface<Channel> {
  void SetUp() override { Open(GetParam()); }
};

INSTANTIATE_TEST_SUITE_P(MetricSource, Conformance,
                         ::testing::Values(kReportFile, kHypertune, kEvents,
                                           kLog),
                         [](const auto& test) { return test.param.name; });

TEST_P(Conformance, SilenceGivesNothing) {
  source_->Collect(os::Uptime());
  source_->Drain();
  EXPECT_TRUE(reports_.empty());
}

TEST_P(Conformance, ReportsAreLiveExactAndGivenOnce) {
  Write(Line("score", "-7.5e-05", 1));
  EXPECT_EQ(Curve("score"), "1:-7.5e-05");
  Write(Line("val_score", "1", 2) + Line("score", "0.30000000000000004", 2));
  source_->Drain();
  source_->Drain();
  EXPECT_EQ(Curve("score"), "1:-7.5e-05 2:0.30000000000000004");
  EXPECT_EQ(Curve("val_score"), "2:1");
  ASSERT_EQ(reports_.size(), 3);
  EXPECT_EQ(reports_[0].channel(), GetParam().channel);
  EXPECT_EQ(reports_[0].measurement().metrics_size(), 1);
}

TEST_P(Conformance, ValuesNeedNotBeFinite) {
  Write(Line("x", "nan", 1) + Line("x", "inf", 2) + Line("x", "-inf", 3));
  EXPECT_EQ(Curve("x"), "1:nan 2:inf 3:-inf");
}

TEST_P(Conformance, LateStepsKeepTheirPlace) {
  Write(Line("x", "1", 198) + Line("x", "2", 196));
  EXPECT_EQ(Curve("x"), "198:1 196:2");
}

TEST_P(Conformance, AReportMayComeAByteAtATime) {
  for (const char byte : Line("x", "0.125", 12)) Write({byte});
  source_->Drain();
  EXPECT_EQ(Curve("x"), "12:0.125");
}

TEST_P(Conformance, TheLastReportNeedsNoLineEnd) {
  std::string line = Line("x", "5", 1);
  if (GetParam().format != nullptr) line.pop_back();
  Write(line);
  source_->Drain();
  EXPECT_EQ(Curve("x"), "1:5");
}

TEST_P(Conformance, GarbageIsSkipped) {
  Write(std::string("\xff\xfe{\"\0\n[1]\n{}\nnull\n", 18) +
        std::string(1500000, '[') + "\n" + Line("x", "many", 1) +
        Line("x", "5", 2));
  source_->Drain();
  EXPECT_EQ(Curve("x"), "2:5");
  EXPECT_EQ(reports_.size(), 1);
}

TEST_F(SourceTest, ReportFilePassesOnRequestIdsAndAbsentSteps) {
  Open(kReportFile);
  Write(R"({"requestId": "torn", "met{"requestId": "a", "metrics": {"x": 1}})"
        "\n");
  ASSERT_EQ(Curve("x"), "-:1");
  EXPECT_EQ(reports_[0].request_id(), "a");
}

TEST_F(SourceTest, HypertuneNumbersReportsWithoutSteps) {
  Open(kHypertune);
  Write(Line("a", "5", 0) + Line("b", "1", 0) + Line("a", "5", 0) +
        Line("b", "2", 7) + Line("a", "3", 0) + Line("b", "3", 0) +
        Line("a", "2", 1));
  EXPECT_EQ(Curve("a"), "0:5 1:5 2:3 -:2");
  EXPECT_EQ(Curve("b"), "0:1 7:2 -:3");
}

TEST_F(SourceTest, HypertuneLosesNoVersionOfTheFile) {
  Open(kHypertune);
  Serve([&] {
    for (int i = 1; i <= 300; ++i) std::ofstream(path_) << Line("x", "1", i);
  });
  ASSERT_EQ(reports_.size(), 300);
  for (int i = 0; i < 300; ++i) {
    EXPECT_EQ(reports_[i].measurement().step(), i + 1);
  }
}

TEST_F(SourceTest, HypertuneFileReadsBackAsItWasWritten) {
  Open(kHypertune);
  Write(Line("x", "1", 1), std::ios::trunc);
  Write(Line("x", "2", 2), std::ios::trunc);
  Serve([&] { EXPECT_EQ(*os::ReadFile(path_), Line("x", "2", 2)); });
  EXPECT_EQ(Curve("x"), "1:1 2:2");
}

// This is also how the file is read where there are no leases.
TEST_F(SourceTest, HypertuneFileMayBeReplacedAndTorn) {
  Open(kHypertune);
  const std::string both = Line("x", "1", 1) + Line("x", "2", 2);
  ASSERT_OK(
      os::ReplaceFile(path_, Line("x", "1", 1), os::Durability::kSurvivesKill));
  source_->Collect(os::Uptime());
  for (size_t size = 0; size <= both.size(); size += 7) {
    Write(both.substr(0, size), std::ios::trunc);
  }
  Write(both, std::ios::trunc);
  EXPECT_EQ(Curve("x"), "1:1 2:2");
}

}  // namespace
}  // namespace kriger::supervisor
