#include <set>

#include "absl/strings/str_join.h"
#include "gtest/gtest.h"
#include "supervisor/metrics/metric_names.h"
#include "supervisor/metrics/metric_source.h"
#include "supervisor/reports.h"
#include "support/status.h"

namespace kriger::supervisor {
namespace {

class LogLinesTest : public ::testing::Test {
 protected:
  MetricSourceOr Make() {
    reports_.clear();
    return MakeLogLines({launch_, "", [this](internal::Report report) {
                           reports_.push_back(std::move(report));
                         }});
  }

  void Read(const std::string& out, const std::string& err = "") {
    const auto source = test::Unwrap(Make());
    source->OnOutput(Stream::kErr, err);
    source->OnOutput(Stream::kOut, out);
    source->Drain();
  }

  std::string Curve(const std::string& metric) const {
    return test::CurveOf(reports_, metric);
  }

  // The curve that a study with this objective would get.
  std::string Wanted(const std::string& metric, const std::string& out) {
    launch_.clear_wanted_metrics();
    launch_.add_wanted_metrics(metric);
    Read(out);
    return Curve(metric);
  }

  std::string Names() const {
    std::set<std::string> names;
    for (const internal::Report& report : reports_) {
      for (const auto& [name, value] : report.measurement().metrics()) {
        names.insert(name);
      }
    }
    return absl::StrJoin(names, ",");
  }

  internal::Launch launch_;
  std::vector<internal::Report> reports_;
};

TEST_F(LogLinesTest, AWantedNameNeedsNoSeparatorInACellOfItsOwn) {
  const std::string log =
      "| end of epoch   1 | time: 3.1s | valid loss  5.54 | valid ppl 254.1\n"
      "best test loss 9 so far\n"
      "| End of training | test loss  4.96 | test ppl   142.59\n";

  for (const char* name : {"test loss", "test_loss", "Test-Loss"}) {
    EXPECT_EQ(Wanted(name, log), "1:4.96") << name;
  }
  EXPECT_EQ(Wanted("valid_loss", log), "1:5.54");
  EXPECT_EQ(Wanted("loss", log), "");
  EXPECT_EQ(Wanted("loss", "loss=4.96\nloss 7\n"), "-:4.96");
}

TEST_F(LogLinesTest, Spellings) {
  for (const char* line : {"x=0.5",
                           "x: 0.5",
                           "x = .5",
                           "x:5e-1",
                           "x=+0.5\r\n",
                           "a=1,x=0.5;b=2",
                           "done (x=0.5).",
                           "The x: 0.5.",
                           "x: 0.5%",
                           "x=tensor(0.5000, a=b)",
                           "x: tf.Tensor(0.5, shape=())",
                           "{'x': np.float64(0.5)}",
                           "12:30:01 INFO:root:x=0.5",
                           "\x1b[1;32mx\x1b[0m=\x1b[1m0.5\x1b[0m",
                           "\x1b]0;title\ax=0.5",
                           "\xff\xc3 x=0.5 \xfe",
                           "x=0.7\b5",
                           R"({"message": "x=0.5"})",
                           "| x: 0.5 |",
                           "x: 0.5 ± 0.1"}) {
    Read(line);
    EXPECT_EQ(Curve("x"), "-:0.5") << line;
  }
}

TEST_F(LogLinesTest, LookAlikesAreNoMetrics) {
  Read(
      "at 12:30:01\ntime: 12:30\nversion=1.2.3\nsize: 10MB\nok: 3/10\n"
      "level: info\nmodel=nano\nparams: 1,024\npython t.py --lr=0.1\n"
      "train.py:12 says\nhttp://localhost:8080 up\nif x == 1\nid=0x1f\n"
      "date: 2024-01-02\n");
  EXPECT_EQ(Names(), "");
}

TEST_F(LogLinesTest, ANearNameIsNotTheWantedOne) {
  EXPECT_EQ(Wanted("val-loss", "val_loss=1\n"), "");
  EXPECT_EQ(Names(), "val_loss");
  EXPECT_EQ(Wanted("loss", "val_loss=1 train/loss=2\n"), "");
}

TEST_F(LogLinesTest, NamesWithSpacesAndPunctuation) {
  const std::string log = "train loss: 2, val loss: 3, Top 1 (%) = 4, a/b=5\n";
  EXPECT_EQ(Wanted("train loss", log), "-:2");
  EXPECT_EQ(Wanted("val_loss", log), "-:3");
  EXPECT_EQ(Wanted("loss", log), "-:3");
  EXPECT_EQ(Wanted("Top 1 (%)", log), "-:4");
  EXPECT_EQ(Wanted("a/b", log), "-:5");
}

TEST_F(LogLinesTest, Steps) {
  Read(
      "Epoch 2/10, x: 1\nepoch=2 step=30 x=2\nIteration 40, x = 3\n"
      "Epoch [9/10], Step [50/600], x: 4\nbest_epoch=77 x=5\nstep:60 x:6.5\n");
  EXPECT_EQ(Curve("x"), "2:1 30:2 40:3 50:4 -:5 60:6.5");
  EXPECT_EQ(Names(), "best_epoch,x");
}

TEST_F(LogLinesTest, StepsRiseWhenCountersRepeatOrRestart) {
  Read("epoch=1 x=1\nepoch=2 x=2\nepoch=1 x=3\nepoch=2 x=4\nepoch=2 x=5\n");
  EXPECT_EQ(Curve("x"), "1:1 2:2 3:3 4:4 5:5");
  Read("step=5 x=1\nx=2\nstep=6 x=3\n");
  EXPECT_EQ(Curve("x"), "5:1 -:2 7:3");
}

TEST_F(LogLinesTest, Keras2) {
  const std::string back = std::string(70, '\b') + "\r";
  Read("Epoch 1/2\n\r1/9 [>....] - ETA: 9s - loss: 9.0" + back +
       "9/9 [=====] - ETA: 0s - loss: 8.0" + back +
       "9/9 [=====] - 1s 2ms/step - loss: 0.5 - val_loss: 0.6\n"
       "Epoch 2/2\n3/9 [=>...] - ETA: 1s - loss: 7.0\n"
       "9/9 - 0s - loss: 0.3 - val_loss: 0.4 - 20ms/epoch - 2ms/step\n"
       "2/2 [=====] - 0s 1ms/step - loss: 0.2\n");
  EXPECT_EQ(Curve("loss"), "1:0.5 2:0.3 -:0.2");
  EXPECT_EQ(Curve("val_loss"), "1:0.6 2:0.4");
  EXPECT_EQ(Names(), "loss,val_loss");
}

TEST_F(LogLinesTest, Keras3InterruptedByACallback) {
  const auto bar = [](const std::string& done, const std::string& metrics) {
    return std::string(90, '\b') + "\r\x1b[1m" + done +
           "/20\x1b[0m \x1b[32m━━━\x1b[0m\x1b[37m━━\x1b[0m \x1b[1m0s\x1b[0m "
           "2ms/step - " +
           metrics;
  };
  Read("Epoch 1/3\n" + bar(" 1", "loss: 9.0") + bar("12", "loss: 8.0") +
       "\nEpoch 1: val_loss improved from inf to 0.6, saving model to m\n" +
       bar("20", "loss: 0.5 - val_loss: 6.1862e-04\n") + "Epoch 2/3\n" +
       bar("20", "loss: 0.4") + "\nEpoch 2: saving model to m\n" +
       bar("20", "loss: 0.3 - val_loss: 0.2\n") + "Epoch 3/3\n" +
       bar(" 5", "loss: 7.0"));
  EXPECT_EQ(Curve("loss"), "1:0.5 2:0.4 2:0.3");
  EXPECT_EQ(Curve("val_loss"), "1:0.00061862 2:0.2");
}

TEST_F(LogLinesTest, XgBoost) {
  Read(
      "[0]\tvalidation_0-rmse:0.9\tvalidation_0-ndcg@5:0.1\n"
      "[12]\tvalidation_0-rmse:0.8\ttest-mae:1.5+0.03\n");
  EXPECT_EQ(Curve("validation_0-rmse"), "0:0.9 12:0.8");
  EXPECT_EQ(Curve("validation_0-ndcg@5"), "0:0.1");
  EXPECT_EQ(Curve("test-mae"), "12:1.5");
}

TEST_F(LogLinesTest, LightGbm) {
  const std::string log =
      "[LightGBM] [Warning] No further splits, best gain: -inf\n"
      "[1]\ttraining's l2: 3\tvalid_1's l2: 1.4\n"
      "[2]\ttraining's l2: 2\tvalid_1's l2: 1.5 + 0.08\n"
      "Early stopping, best iteration is:\n"
      "[1]\ttraining's l2: 3\tvalid_1's l2: 1.4\n";
  Read(log);
  EXPECT_EQ(Names(), "training-l2,valid_1-l2");
  for (const char* name :
       {"valid_1-l2", "valid_1's l2", "valid_1_l2", "valid_1/l2", "l2"}) {
    EXPECT_EQ(Wanted(name, log), "1:1.4 2:1.5 3:1.4") << name;
  }
}

TEST_F(LogLinesTest, HuggingFace) {
  Read(
      "{'loss': 0.9, 'learning_rate': 5e-05, 'epoch': 0.33}\n"
      "{'loss': '0.8', 'grad_norm': 'nan', 'epoch': '0.6667'}\n"
      "{'eval_loss': '0.7', 'epoch': '1'}\n"
      "{'loss': 0.6, 'epoch': 1.5}\n{'eval_loss': 0.5, 'epoch': 2.0}\n"
      "***** eval metrics *****\n  epoch        =   2.0\n"
      "  eval_loss    =   0.4\n  eval_runtime = 0:00:01.20\n",
      "\r 33%|███       | 1/3 [00:01<00:02,  1.0it/s]\r      \r");
  EXPECT_EQ(Curve("loss"), "1:0.9 2:0.8 3:0.6");
  EXPECT_EQ(Curve("eval_loss"), "1:0.7 2:0.5 3:0.4");
  EXPECT_EQ(Names(), "eval_loss,grad_norm,learning_rate,loss");
}

TEST_F(LogLinesTest, JsonLines) {
  Read(R"({"loss":1,"step":4,"val acc":NaN,"ok":true})"
       "\n"
       R"({"metrics":{"loss":2},"val":{"loss":3},"step":5})");
  EXPECT_EQ(Curve("loss"), "4:1 5:2");
  EXPECT_EQ(Curve("val.loss"), "5:3");
  EXPECT_EQ(Names(), "loss,val acc,val.loss");
}

TEST_F(LogLinesTest, RedrawsAreNotMeasurements) {
  const auto bar = [](int percent, const std::string& postfix) {
    return absl::StrCat("\r", percent, "%|██ | 1/2 [00:01<00:01, 1it/s, ",
                        postfix, "]");
  };
  Read("", bar(10, "loss=9") + "\n" + bar(50, "inner=8") + "\x1b[A\n" +
               bar(100, "inner=7") + "\x1b[A" + bar(60, "loss=6") + "acc=1\n" +
               bar(100, "loss=5") + bar(100, "loss=4") + "\n");
  EXPECT_EQ(Curve("loss"), "-:4");
  EXPECT_EQ(Curve("acc"), "-:1");
  EXPECT_EQ(Curve("inner"), "-:7");
  Read("x=1\rx=2\rdone\n");
  EXPECT_EQ(Curve("x"), "-:2");
}

TEST_F(LogLinesTest, StreamsDoNotSplitEachOthersLines) {
  const auto source = test::Unwrap(Make());
  source->OnOutput(Stream::kOut, "x=0.1");
  source->OnOutput(Stream::kErr, "9 y=2\n");
  source->OnOutput(Stream::kOut, "25\n");
  EXPECT_EQ(Curve("x"), "-:0.125");
  EXPECT_EQ(Curve("y"), "-:2");
}

TEST_F(LogLinesTest, BothEndsOfAHugeLineAreRead) {
  Read("first=1 " + std::string(5000000, ':') + " last=2\n");
  EXPECT_EQ(Curve("first"), "-:1");
  EXPECT_EQ(Curve("last"), "-:2");
}

TEST_F(LogLinesTest, APatternTakesPrecedence) {
  (*launch_.mutable_metric_patterns())["loss"] = R"(test loss\s+(\S+))";
  Read("loss=9\n\xff epoch 3 test loss  0.25, acc=1\ntest loss unknown\n");
  EXPECT_EQ(Curve("loss"), "3:0.25");
  EXPECT_EQ(Curve("acc"), "3:1");
  (*launch_.mutable_metric_patterns())["loss"] = "no group";
  EXPECT_EQ(test::MessageOf(Make()),
            "cannot use the metric pattern for loss: it has no (group) for the "
            "value");
}

TEST_F(LogLinesTest, NamesAreBoundedButWantedOnesPass) {
  std::string log;
  for (int i = 0; i < 1000; ++i) absl::StrAppend(&log, "m", i, "=1\n");
  EXPECT_EQ(Wanted("goal", log + "goal=2\n"), "-:2");
  EXPECT_EQ(reports_.size(), MetricNames::kMaxOthers + 1);
}

TEST_F(LogLinesTest, AFloodKeepsItsExtremesAndItsEnd) {
  std::string flood;
  for (int i = 0; i < 5000; ++i) flood += "x=5\n";
  Read(flood + "x=9\n" + flood + "x=1\n" + flood + "x=6\n");
  EXPECT_EQ(reports_.size(), 2003);
  EXPECT_TRUE(Curve("x").ends_with("-:5 -:9 -:1 -:6"));
}

}  // namespace
}  // namespace kriger::supervisor
