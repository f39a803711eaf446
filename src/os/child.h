// What posix_spawn does from glibc 2.34 on. Before that it can neither change
// the folder nor close the descriptors, and clusters run such systems.

#ifndef KRIGER_OS_CHILD_H_
#define KRIGER_OS_CHILD_H_

#include <sys/types.h>

namespace kriger::os {

struct Child {
  const char* file;
  char* const* arguments;
  char* const* environment;
  const char* working_dir;
  // Negative for /dev/null.
  int input;
  int out;
  int err;
};

// The child leads a process group, and inherits no other descriptor and no
// blocked or ignored signal. On failure it gives -1, and sets errno.
pid_t StartChild(const Child& child);

// Closes every descriptor from `first` up, for a child of fork.
void CloseFrom(int first);

}  // namespace kriger::os

#endif  // KRIGER_OS_CHILD_H_
