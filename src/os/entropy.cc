#include "os/entropy.h"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "absl/strings/str_format.h"

namespace kriger::os {

uint64_t RandomBits() {
  uint64_t bits = 0;
  if (getentropy(&bits, sizeof(bits)) != 0) {
    // Only kernels before 3.17 lack it, and no token may be guessable.
    std::perror("kriger: getentropy");
    std::abort();
  }
  return bits;
}

std::string RandomId() {
  return absl::StrFormat("%016x%016x", RandomBits(), RandomBits());
}

}  // namespace kriger::os
