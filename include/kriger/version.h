#ifndef KRIGER_VERSION_H_
#define KRIGER_VERSION_H_

namespace kriger {

// This release, as "MAJOR.MINOR.PATCH".
const char* Version();

}  // namespace kriger

#endif  // KRIGER_VERSION_H_
