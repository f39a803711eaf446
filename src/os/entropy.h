#ifndef KRIGER_OS_ENTROPY_H_
#define KRIGER_OS_ENTROPY_H_

#include <cstdint>
#include <string>

namespace kriger::os {

// 64 unguessable bits from the kernel.
uint64_t RandomBits();

// 32 unguessable hexadecimal digits, for ids and tokens.
std::string RandomId();

}  // namespace kriger::os

#endif  // KRIGER_OS_ENTROPY_H_
