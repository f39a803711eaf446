#ifndef KRIGER_SERVER_LISTENER_RECORD_H_
#define KRIGER_SERVER_LISTENER_RECORD_H_

#include <optional>
#include <string>

#include "os/home.h"

namespace kriger::server {

struct TcpListener {
  // HOST:PORT.
  std::string address;
  // The owner's.
  std::string token;
  // Absolute paths, or both empty.
  std::string certificate_file;
  std::string key_file;
};

// Says where the server listens, until it shuts down. After a crash any command
// may start the next one, and the workers must still find it. Use it only with
// the home's lock.
class ListenerRecord {
 public:
  explicit ListenerRecord(const os::Home& home)
      : path_(home.path() + "/server.listen") {}

  // That of a server that has crashed on this machine.
  std::optional<TcpListener> Read() const;
  void Write(const TcpListener& listener) const;
  void Remove() const;

 private:
  const std::string path_;
};

}  // namespace kriger::server

#endif  // KRIGER_SERVER_LISTENER_RECORD_H_
