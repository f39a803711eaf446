// What Python makes of a value that PyYAML has read, as OCI's SDK does.

#ifndef KRIGER_CONFIG_DIALECTS_PYTHON_TEXT_H_
#define KRIGER_CONFIG_DIALECTS_PYTHON_TEXT_H_

#include <string>

#include "config/node.h"

namespace kriger::config {

// str(value): true is True and 1.10 is 1.1, but 1e-5 is text and stays.
std::string PythonText(const Node& node);

// Text as it is, null as nothing, and json.dumps(value) for the rest.
std::string PythonJsonUnlessText(const Node& node);

}  // namespace kriger::config

#endif  // KRIGER_CONFIG_DIALECTS_PYTHON_TEXT_H_
