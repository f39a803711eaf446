#include "supervisor/program.h"

int main(int argc, char** argv) {
  if (argc == 0) return 2;
  return kriger::supervisor::Main(argv[0], {argv + 1, argv + argc});
}
