#include "kriger/report.h"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <optional>

#include "client/server_fixture.h"

namespace kriger::test {
namespace {

// Poses as the launched trial 1 of a study.
class ReportTest : public ServerTest {
 protected:
  ReportTest() : study_(NewStudy()), trial_(Unwrap(study_.Ask())) {
    setenv("KRIGER_TRIAL_NAME", "studies/s/trials/1", 1);
    setenv("KRIGER_REPORT_ADDRESS", ("unix:" + home_ / "kriger.sock").c_str(),
           1);
    setenv("KRIGER_REPORT_FILE", (home_ / "reports").c_str(), 1);
  }

  std::optional<double> Objective() {
    return Unwrap(study_.Trials())[0].objective;
  }

  int64_t LinesInFile() {
    return std::ranges::count(os::ReadFile(home_ / "reports").value_or(""),
                              '\n');
  }

  Study study_;
  std::optional<Trial> trial_;
};

TEST_F(ReportTest, DoesNothingOutsideATrial) {
  unsetenv("KRIGER_TRIAL_NAME");
  EXPECT_FALSE(Report({{"loss", 1}}));
  EXPECT_EQ(Objective(), std::nullopt);
  EXPECT_EQ(LinesInFile(), 0);
}

TEST_F(ReportTest, UsesTheFileOnlyWhileTheServerIsAway) {
  Report({{"loss", 3}}, 1);
  EXPECT_EQ(Objective(), 3);
  KillServer();
  EXPECT_FALSE(Report({{"loss", 2}}, 2));
  EXPECT_EQ(LinesInFile(), 1);
  EXPECT_EQ(Objective(), 3);
  Report({{"loss", 1}}, 3);
  EXPECT_EQ(Objective(), 1);
  EXPECT_EQ(LinesInFile(), 1);
}

TEST_F(ReportTest, GivesUpOnAFrozenServerAndThenLeavesItAlone) {
  kill(ServerPid(), SIGSTOP);
  EXPECT_FALSE(Report({{"loss", 2}}, 1));
  kill(ServerPid(), SIGCONT);
  EXPECT_FALSE(Report({{"loss", 1}}, 2));
  EXPECT_EQ(LinesInFile(), 2);
  EXPECT_NE(Objective(), 1);
}

TEST_F(ReportTest, WorksInTheChildOfAFork) {
  const pid_t child = fork();
  if (child == 0) _exit(Report({{"loss", 2}}, 2) ? 1 : 0);
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_EQ(LinesInFile(), 1);
}

}  // namespace
}  // namespace kriger::test
