// Chooses and loads the build of the engine that suits this CPU.

#ifndef KRIGER_GP_BACKEND_H_
#define KRIGER_GP_BACKEND_H_

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "gp/model.h"

namespace kriger::gp {

// The CPU paths that can run here, fastest first: "avx512", "avx2", "plain".
std::vector<std::string> SupportedCpuPaths();

// A loaded engine. It stays loaded until the process ends.
class Backend {
 public:
  // The path that $KRIGER_CPU names, or else the fastest.
  static absl::StatusOr<Backend> Load();

  // Nothing of a library runs, not even its initializers, unless the CPU
  // supports it.
  static absl::StatusOr<Backend> Load(const std::string& cpu_path);

  const std::string& cpu_path() const { return cpu_path_; }
  std::unique_ptr<Model> NewModel() const {
    return std::unique_ptr<Model>(new_model_());
  }

 private:
  using EntryPoint = Model* (*)();

  Backend(std::string cpu_path, EntryPoint new_model)
      : cpu_path_(std::move(cpu_path)), new_model_(new_model) {}

  std::string cpu_path_;
  EntryPoint new_model_;
};

}  // namespace kriger::gp

#endif  // KRIGER_GP_BACKEND_H_
