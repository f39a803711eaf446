// What is special to event files. tests/platforms has the real writer's.

#include <filesystem>
#include <fstream>

#include "gtest/gtest.h"
#include "os/clock.h"
#include "os/files.h"
#include "supervisor/event_records.h"
#include "supervisor/metrics/metric_source.h"
#include "supervisor/reports.h"
#include "support/status.h"
#include "support/temp_dir.h"

namespace kriger::supervisor {
namespace {

using test::BytesOf;
using test::EventRecord;
using test::Field;
using test::SimpleValue;
using test::TensorValue;
using test::Varint;

std::string Loss(int step, float value) {
  return EventRecord(step, SimpleValue("loss", value));
}

class EventFilesTest : public ::testing::Test {
 protected:
  EventFilesTest() { StartAttempt(); }

  void StartAttempt() {
    launch_.set_trial_dir(dir_.path());
    reports_.clear();
    source_ = test::Unwrap(
        MakeEventFiles({launch_, "", [this](internal::Report report) {
                          reports_.push_back(std::move(report));
                        }}));
  }

  void Write(const std::string& run, const std::string& bytes,
             std::ios::openmode mode = std::ios::app) {
    ASSERT_OK(os::MakeDirectories(dir_ / run));
    std::ofstream(dir_ / run + "/events.out.tfevents.1.host", mode) << bytes;
    source_->Collect(now_ += absl::Minutes(2));
  }

  std::string Curve(const std::string& metric) const {
    return test::CurveOf(reports_, metric);
  }

  test::TempDir dir_;
  internal::Launch launch_;
  absl::Duration now_ = os::Uptime();
  std::vector<internal::Report> reports_;
  std::unique_ptr<MetricSource> source_;
};

TEST_F(EventFilesTest, ScalarsOfEveryTypeAreRead) {
  const std::string one_by_one = Field(2, Field(2, Varint(1, 1)));
  int step = 0;
  for (const std::string& tensor : {
           Varint(1, 1) + Field(2, "") + Field(4, BytesOf(0.1F)),
           Varint(1, 1) + one_by_one + Field(5, BytesOf(3e-7F)),
           Varint(1, 2) + Field(4, BytesOf(0.1 + 0.2)),
           Varint(1, 3) + Field(7, test::Base128(-5)),
           Varint(1, 3) + Field(4, BytesOf<int32_t>(-6)),
           Varint(1, 9) + Varint(10, 1LL << 40),
           Varint(1, 19) + Varint(13, 0xc100),
           Varint(1, 14) + Field(4, BytesOf<uint16_t>(0x3fc0)),
       }) {
    Write("", EventRecord(++step, TensorValue("x", tensor)));
  }
  EXPECT_EQ(Curve("x"),
            "1:0.1 2:3e-07 3:0.30000000000000004 4:-5 5:-6 6:1099511627776 "
            "7:-2.5 8:1.5");
}

TEST_F(EventFilesTest, WhatIsNoScalarIsSkipped) {
  const std::string pair = Varint(1, 1) + Field(2, Field(2, Varint(1, 2))) +
                           Field(4, BytesOf(1.0F) + BytesOf(2.0F));
  const std::string dummy =
      Field(1, Field(1, "_hparams_") + Field(8, test::DoubleTensor(0)) +
                   Field(9, Field(1, Field(1, "hparams"))));
  const std::string image =
      Field(1, Field(1, "image") + Field(4, std::string(3000000, 'x')));
  Write("", EventRecord(1, TensorValue("pair", pair) + dummy) +
                EventRecord(2, image) +
                EventRecord(3, image + SimpleValue("loss", 0.1F)));
  EXPECT_EQ(Curve("loss"), "3:0.1");
  EXPECT_EQ(reports_.size(), 1);
}

TEST_F(EventFilesTest, DamageAnywhereCostsOnlyItsRecord) {
  const size_t size = Loss(1, 1).size();
  for (size_t i = 0; i < 2 * size; ++i) {
    std::string damaged = Loss(2, 2);
    if (i < size) {
      damaged[i] ^= 1;
    } else {
      damaged.resize(i - size);
    }
    StartAttempt();
    Write(absl::StrCat(i), Loss(1, 1) + damaged + Loss(3, 3));
    EXPECT_EQ(Curve("loss"), "1:1 3:3") << i;
  }
}

TEST_F(EventFilesTest, ValuesWithoutStepsAreNumbered) {
  Write("", Loss(0, 5) + Loss(0, 4) + Loss(0, 3));
  EXPECT_EQ(Curve("loss"), "0:5 1:4 2:3");
}

TEST_F(EventFilesTest, AnEarlierAttemptsEventsAreNotCountedAgain) {
  Write("a", Loss(1, 1));
  Write("b", Loss(1, 1));
  StartAttempt();
  std::filesystem::rename(dir_ / "b", dir_ / "old");
  Write("a", Loss(2, 2));
  Write("a", Loss(3, 3) + Loss(4, 4) + Loss(5, 5), std::ios::trunc);
  EXPECT_EQ(Curve("loss"), "2:2 3:3 4:4 5:5");
}

TEST_F(EventFilesTest, ReplicasThatRunElsewhereAreNotHeard) {
  launch_.set_spread(internal::Launch::SHARED_FILES);
  const std::string here = os::HostName();
  source_->OnStart({7});
  int step = 0;
  for (const std::string& writer :
       {here + ".7.0", here + ".8.0", here, here + "2", here + "2.7.0"}) {
    ++step;
    std::ofstream(dir_ /
                  absl::StrCat("events.out.tfevents.", step, ".", writer))
        << Loss(step, 1);
  }
  source_->Drain();
  EXPECT_EQ(Curve("loss"), "1:1 3:1");
}

TEST_F(EventFilesTest, TheBareTagWaitsForValidation) {
  Write("logs/train",
        Loss(0, 1) + Loss(1, 0.5) + EventRecord(1, SimpleValue("rate", 7)));
  EXPECT_EQ(Curve("train/loss"), "0:1 1:0.5");
  EXPECT_EQ(Curve("loss"), "");
  Write("logs/validation", Loss(0, 3));
  Write("logs/train", Loss(2, 0.25));
  EXPECT_EQ(Curve("loss"), "0:3");
  source_->Drain();
  EXPECT_EQ(Curve("loss"), "0:3");
  EXPECT_EQ(Curve("validation/loss"), "0:3");
  EXPECT_EQ(Curve("rate"), "1:7");
}

TEST_F(EventFilesTest, AnEstimatorsFolderIsItsTrainingRun) {
  std::ofstream(dir_ / "graph.pbtxt").close();
  Write("", Loss(100, 1));
  Write("eval_census", Loss(100, 2));
  source_->Drain();
  EXPECT_EQ(Curve("loss"), "100:2");
}

TEST_F(EventFilesTest, LateValidationOverwritesWhatWasReported) {
  Write("", Loss(10, 1) + Loss(20, 0.5));
  EXPECT_EQ(Curve("loss"), "10:1 20:0.5");
  reports_.clear();
  Write("eval", Loss(1, 4));
  Write("", Loss(30, 0.25));
  Write("eval", Loss(2, 3));
  EXPECT_EQ(Curve("loss"), "10:4 20:4 1:4 20:4 2:3 20:3");
}

TEST_F(EventFilesTest, AWantedNameMayHoldSeveralFoldersAndBeatsTheLimit) {
  launch_.add_wanted_metrics("fold2/val/loss");
  StartAttempt();
  std::string many;
  for (int i = 0; i < 300; ++i) many += SimpleValue(absl::StrCat("t", i), 1);
  Write("", EventRecord(1, many));
  Write("fold1/val", Loss(1, 1));
  Write("fold2/val", Loss(1, 2));
  EXPECT_EQ(Curve("fold2/val/loss"), "1:2");
  EXPECT_EQ(reports_.size(), 101);
}

}  // namespace
}  // namespace kriger::supervisor
