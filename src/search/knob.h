#ifndef KNOB_H_
#define KNOB_H_
#include <cstdlib>
inline double Knob(const char* name, double usual) {
  const char* text = std::getenv(name);
  return text ? std::atof(text) : usual;
}
#endif
