#include <filesystem>
#include <string>
#include <vector>

#include "cli/command_line.h"
#include "supervisor/program.h"

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv + (argc > 0 ? 1 : 0), argv + argc);
  // A worker that has only this program starts it under that name.
  if (argc > 0 && std::filesystem::path(argv[0]).filename() ==
                      kriger::supervisor::kProgramName) {
    return kriger::supervisor::Main(argv[0], words);
  }
  return kriger::cli::Main(words);
}
