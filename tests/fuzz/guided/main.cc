// libFuzzer's entry points. $FUZZED_READER names the reader, whose seeds are
// written to the folder of that name; without it, the names are printed.

#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>

#include "fuzz/readers/readers.h"
#include "os/environment.h"

namespace {

const kriger::test::FuzzedReader* chosen = nullptr;

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  const auto name = kriger::os::GetVariable("FUZZED_READER");
  for (const auto& reader : kriger::test::FuzzedReaders()) {
    if (!name) std::cout << reader.name << '\n' << std::flush;
    if (name == reader.name) chosen = &reader;
  }
  if (chosen == nullptr) std::_Exit(name ? 2 : 0);
  std::filesystem::create_directories(chosen->name);
  for (int i = 0; const std::string& seed : chosen->seeds)
    std::ofstream(chosen->name + "/seed" + std::to_string(++i)) << seed;
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const absl::Status status = chosen->check({data, data + size}).status();
  if (status.ok()) return 0;
  std::cerr << status.message() << "\n";
  std::abort();
}
