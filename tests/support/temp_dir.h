#ifndef KRIGER_TESTS_SUPPORT_TEMP_DIR_H_
#define KRIGER_TESTS_SUPPORT_TEMP_DIR_H_

#include <cstdlib>
#include <filesystem>
#include <string>
#include <system_error>

#include "gtest/gtest.h"

namespace kriger::test {

// A new folder that is removed, with its contents, at the end of the scope.
class TempDir {
 public:
  TempDir() : path_(::testing::TempDir() + "kriger-test-XXXXXX") {
    EXPECT_NE(mkdtemp(path_.data()), nullptr);
  }
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::string& path() const { return path_; }
  std::string operator/(const std::string& name) const {
    return path_ + "/" + name;
  }

 private:
  std::string path_;
};

}  // namespace kriger::test

#endif  // KRIGER_TESTS_SUPPORT_TEMP_DIR_H_
