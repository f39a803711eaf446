#include "store/store.h"

#include <cmath>
#include <limits>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "store/schema.h"
#include "support/status.h"
#include "support/temp_dir.h"

namespace kriger::store {
namespace {

using test::MessageOf;
using test::Unwrap;
using ::testing::HasSubstr;

constexpr Durability kQuick = Durability::kSurvivesKill;

Change NewStudy(int64_t key, const std::string& name) {
  Change change{.study_key = key,
                .study = internal::StudyRecord(),
                .config = v1::StudyConfig()};
  change.study->mutable_study()->set_name(name);
  change.study->mutable_study()->set_state(v1::Study::ACTIVE);
  change.study->mutable_study()->set_config_revision(1);
  change.config->set_description("first");
  change.trials[1].mutable_trial()->set_id(1);
  return change;
}

Change NewReport(int64_t key, double value) {
  Change change{.study_key = key, .reports = {{.trial_id = 1, .attempt = 1}}};
  (*change.reports[0].report.mutable_measurement()->mutable_metrics())["loss"] =
      value;
  return change;
}

class StoreTest : public ::testing::Test {
 protected:
  std::unique_ptr<Store> Open() const { return Unwrap(Store::Open(path())); }
  std::string path() const { return folder_ / "kriger.db"; }

 private:
  test::TempDir folder_;
};

TEST_F(StoreTest, KeepsAStudyWithItsLatestRevisionAndNan) {
  Change revised = NewStudy(1, "a");
  revised.study->mutable_study()->set_config_revision(2);
  revised.config->set_description("second");
  revised.searcher_state = std::string("\0\xff", 2);
  ASSERT_OK(Open()->Commit(NewStudy(1, "a"), Durability::kSurvivesPowerCut));
  ASSERT_OK(Open()->Commit(revised, kQuick));
  ASSERT_OK(Open()->Commit(
      NewReport(1, std::numeric_limits<double>::quiet_NaN()), kQuick));

  const StoredStudy stored = Unwrap(Open()->LoadStudy(1));
  EXPECT_EQ(stored.config.description(), "second");
  EXPECT_EQ(stored.searcher_state, revised.searcher_state);
  EXPECT_EQ(stored.trials.size(), 1U);
  const auto reports = Unwrap(Open()->LoadReports(1, 1));
  EXPECT_TRUE(
      std::isnan(reports.at(0).report.measurement().metrics().at("loss")));
  EXPECT_TRUE(Unwrap(Open()->ListStudies()).at(0).unfinished);
}

TEST_F(StoreTest, AFailedChangeLeavesNothing) {
  const auto store = Open();
  ASSERT_OK(store->Commit(NewStudy(1, "a"), kQuick));
  Change same_name = NewStudy(2, "a");
  same_name.request_id = "r";
  EXPECT_FALSE(store->Commit(same_name, kQuick).ok());
  EXPECT_EQ(Unwrap(store->ListStudies()).size(), 1U);
  EXPECT_FALSE(Unwrap(store->FindReceipt("r")).has_value());
}

TEST_F(StoreTest, DeletingAStudyTakesAllItsRowsButKeepsTheReceipt) {
  const auto store = Open();
  ASSERT_OK(store->Commit(NewStudy(1, "a"), kQuick));
  ASSERT_OK(store->Commit(NewReport(1, 1), kQuick));
  ASSERT_OK(store->Commit(
      {.study_key = 1, .delete_study = true, .request_id = "r"}, kQuick));
  EXPECT_TRUE(absl::IsNotFound(store->LoadStudy(1).status()));
  EXPECT_TRUE(Unwrap(store->LoadReports(1, 1)).empty());
  EXPECT_TRUE(Unwrap(store->FindReceipt("r")).has_value());
}

TEST_F(StoreTest, ConcurrentChangesSucceedOrFailEachOnTheirOwn) {
  constexpr int kEach = 200;
  const auto store = Open();
  ASSERT_OK(store->Commit(NewStudy(1, "a"), kQuick));
  std::vector<std::jthread> writers;
  // Study 2 does not exist.
  for (const int64_t key : {1, 2, 1, 2, 1, 1}) {
    writers.emplace_back([&store, key] {
      for (int i = 0; i < kEach; ++i) {
        EXPECT_EQ(store->Commit(NewReport(key, i), kQuick).ok(), key == 1);
      }
    });
  }
  writers.clear();
  EXPECT_EQ(std::ssize(Unwrap(store->LoadReports(1, 1))), 4 * kEach);
}

TEST_F(StoreTest, MigratesAllTheWayOrNotAtAll) {
  ASSERT_OK(Open()->Commit(NewStudy(1, "a"), kQuick));
  const auto database = Unwrap(Database::Open(path()));
  const auto script = [](const std::string& sql) -> Migration {
    return [sql](Database& migrated) { return migrated.RunScript(sql); };
  };
  std::vector<Migration> migrations = Migrations();
  const int64_t present = std::ssize(migrations);
  migrations.push_back(script("ALTER TABLE studies ADD owner DEFAULT 7"));
  migrations.push_back(script("not SQL"));
  EXPECT_FALSE(Migrate(migrations, *database).ok());
  EXPECT_EQ(Unwrap(database->ReadInteger("PRAGMA user_version")), present);

  migrations.back() = script("UPDATE studies SET owner = owner + 1");
  ASSERT_OK(Migrate(migrations, *database));
  ASSERT_OK(Migrate(migrations, *database));
  EXPECT_EQ(Unwrap(database->ReadInteger("SELECT owner FROM studies")), 8);
}

TEST_F(StoreTest, RefusesANewerDatabaseUntouched) {
  Open();
  ASSERT_OK(
      Unwrap(Database::Open(path()))->RunScript("PRAGMA user_version = 999"));
  const std::string before = Unwrap(os::ReadFile(path()));
  EXPECT_THAT(MessageOf(Store::Open(path())), HasSubstr("newer Kriger"));
  EXPECT_EQ(Unwrap(os::ReadFile(path())), before);
}

TEST_F(StoreTest, RefusesOtherFiles) {
  ASSERT_OK(Unwrap(Database::Open(path()))->RunScript("CREATE TABLE t (x)"));
  EXPECT_THAT(MessageOf(Store::Open(path())),
              HasSubstr("not a Kriger database"));
  ASSERT_OK(os::ReplaceFile(path(), std::string(4096, 'x'), kQuick));
  EXPECT_TRUE(absl::IsDataLoss(Store::Open(path()).status()));
}

}  // namespace
}  // namespace kriger::store
