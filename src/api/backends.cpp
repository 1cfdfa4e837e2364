#include "api/backends.hpp"

#include <cstdlib>
#include <stdexcept>
#include <string>
#include <string_view>

#include "batcheig/errors.hpp"
#include "cpu/device.hpp"
#include "cpu/reachable.hpp"
#include "cuda/devices.hpp"

namespace batcheig {
namespace {

Backend backend_from_environment() {
  const char* name = std::getenv("BATCHEIG_BACKEND");
  if (name == nullptr || *name == '\0') return Backend::automatic;
  for (const Backend backend : {Backend::automatic, Backend::cpu, Backend::cuda}) {
    if (std::string_view(name) == to_string(backend)) return backend;
  }
  throw std::invalid_argument("BATCHEIG_BACKEND is \"" + std::string(name) + "\", but must be auto, cpu or cuda");
}

template <class Enum>
void check_option(const std::string& field, Enum value, Enum last) {
  if (value < Enum::automatic || value > last) {
    throw std::invalid_argument("option " + field + " has the unknown value " +
                                std::to_string(static_cast<int>(value)));
  }
}

}  // namespace

int gpu_count() { return static_cast<int>(cuda::make_devices().size()); }

std::vector<std::unique_ptr<core::Device>> api::open_devices(const Options& options) {
  check_option("backend", options.backend, Backend::cuda);
  check_option("tridiagonal", options.tridiagonal, Tridiagonal::device);
  const Backend backend = options.backend == Backend::automatic ? backend_from_environment() : options.backend;

  std::vector<std::unique_ptr<core::Device>> devices;
  if (backend != Backend::cpu) devices = cuda::make_devices({.workspace_limit = options.workspace_limit});
  if (devices.empty() && backend == Backend::cuda) {
    throw BackendUnavailable(
        "the cuda backend was asked for, but no GPU is usable: it needs a build with CUDA, a driver, and a visible "
        "GPU of compute capability 8.0 or more");
  }
  if (devices.empty()) devices.push_back(cpu::make_device(options.workspace_limit));
  return devices;
}

void api::locate(Backend backend, std::span<core::Task> tasks, core::ScalarType scalar) {
  if (backend == Backend::cuda) {
    cuda::locate(tasks, scalar);
  } else {
    cpu::check_reachable(tasks);
  }
}

}  // namespace batcheig
