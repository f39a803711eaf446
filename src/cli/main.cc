#include "cli/command_line.h"

int main(int argc, char** argv) {
  return kriger::cli::Main({argv + (argc > 0 ? 1 : 0), argv + argc});
}
