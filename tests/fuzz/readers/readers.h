// Every reader of outside bytes, with what must hold whatever the bytes are.

#ifndef KRIGER_TESTS_FUZZ_READERS_READERS_H_
#define KRIGER_TESTS_FUZZ_READERS_READERS_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace kriger::test {

struct FuzzedReader {
  std::string name;
  // Whether the reader made anything of the bytes; an error if it broke a rule.
  absl::StatusOr<bool> (*check)(const std::string& bytes);
  // Inputs that it accepts.
  std::vector<std::string> seeds;
};

const std::vector<FuzzedReader>& FuzzedReaders();

}  // namespace kriger::test

#endif  // KRIGER_TESTS_FUZZ_READERS_READERS_H_
