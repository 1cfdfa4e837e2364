#include "api/backends.hpp"

#include <cstdlib>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "batcheig/errors.hpp"
#include "cpu/device.hpp"
#include "cpu/reachable.hpp"
#include "cpu/threading/cores.hpp"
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

void check_options(const Options& options) {
  constexpr std::size_t most_devices = 1024;
  check_option("backend", options.backend, Backend::cuda);
  check_option("tridiagonal", options.tridiagonal, Tridiagonal::device);
  const auto require = [](bool holds, const char* complaint) {
    if (!holds) throw std::invalid_argument(std::string("option ") + complaint);
  };
  require(options.devices != nullptr || options.device_count == 0, "devices is null, but device_count is not zero");
  require(options.device_count <= most_devices, "devices lists more than 1024");
  require(options.threads >= 0, "threads is negative");
  require(options.queue_limit > 0, "queue_limit is zero, but must be at least 1");
}

}  // namespace

int gpu_count() { return static_cast<int>(cuda::make_devices().size()); }

const char* gpu_diagnosis() {
  thread_local std::string text;
  text = cuda::diagnosis();
  return text.c_str();
}

dispatch::DeviceSet api::open_devices(const Options& options) {
  check_options(options);
  const Backend backend = options.backend == Backend::automatic ? backend_from_environment() : options.backend;

  std::vector<std::unique_ptr<core::Device>> devices;
  if (backend != Backend::cpu) {
    devices = cuda::make_devices({options.workspace_limit, {options.devices, options.device_count}});
  }
  if (devices.empty() && (backend == Backend::cuda || (backend == Backend::automatic && options.device_count > 0))) {
    throw BackendUnavailable(
        "the cuda backend was asked for, but no GPU is usable: it needs a build with CUDA, a driver, and a visible "
        "GPU of compute capability 8.0 or more (" +
        cuda::diagnosis() + ")");
  }
  devices.push_back(cpu::make_device(options.workspace_limit));
  using Cpu = dispatch::DeviceSet::Cpu;
  return {std::move(devices), backend == Backend::automatic ? Cpu::when_sooner : Cpu::in_reserve};
}

void api::locate(core::Location first, std::vector<core::Stack>& stacks, core::ScalarType scalar) {
  if (first != core::on_host) return cuda::locate(stacks, scalar, first);
  cpu::check_reachable(stacks);
  cuda::find_pinned(stacks);
}

core::Location api::locate(core::Location first, core::ResidentStack& problems, core::ScalarType scalar,
                           std::span<const std::byte> workspace, void* stream) {
  if (first != core::on_host) return cuda::locate(problems, scalar, workspace, stream);
  const auto require_on_host = [](const void* array, const char* field) {
    if (array != nullptr) cpu::check_reachable(array, 0, field);
  };
  cpu::check_reachable({&problems.stack, 1});
  require_on_host(problems.statuses, "statuses");
  require_on_host(problems.sizes, "sizes");
  require_on_host(problems.pair_counts, "pair_counts");
  cuda::find_pinned(problems);
  return core::on_host;
}

std::unique_ptr<core::Fence> api::make_fence(void* stream, std::span<const core::Stack> stacks, bool may_move) {
  return cuda::make_fence(stream, stacks, may_move);
}

bool api::wait_for_stream(void* stream, std::span<const core::Stack> stacks, bool may_move) {
  return cuda::wait_for_stream(stream, stacks, may_move);
}

void api::adopt_thread(std::thread& thread) { cpu::use_process_cores(thread.native_handle()); }

int api::threads_for_call(const Options& options) {
  const cpu::ThreadLimit limit(options.threads);
  return cpu::team_limit();
}

}  // namespace batcheig
