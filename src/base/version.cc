#include "kriger/version.h"

namespace kriger {

const char* Version() { return KRIGER_VERSION; }

}  // namespace kriger
