// What device.f90 calls, and the runtime that serves it on the host.
#include "runtime.hpp"

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <optional>
#include <string_view>
#include <utility>

namespace batcheig::fortran {
namespace {

/// Every call ends before it returns, so all streams are the null one.
class HostRuntime final : public Runtime {
 public:
  [[nodiscard]] int device_count() const override { return 0; }
  [[nodiscard]] Outcome select_device(int /*ordinal*/) const override { return {}; }

  Outcome allocate(std::size_t bytes, bool /*pinned*/, void** memory) const override {
    *memory = std::malloc(bytes);
    return *memory == nullptr ? Outcome{BATCHEIG_ERROR_OUT_OF_MEMORY, "out of memory"} : Outcome{};
  }

  Outcome free(void* memory, bool /*pinned*/) const override {
    std::free(memory);
    return {};
  }

  Outcome copy(std::byte* to, const std::byte* from, Lines lines, void* /*stream*/) const override {
    for (std::size_t i = 0; i < lines.count; ++i) {
      std::memcpy(to + i * lines.to_pitch, from + i * lines.from_pitch, lines.width);
    }
    return {};
  }

  Outcome create_stream(void** stream) const override {
    *stream = nullptr;
    return {};
  }

  Outcome destroy_stream(void* /*stream*/) const override { return {}; }
  Outcome synchronize(void* /*stream*/) const override { return {}; }
};

/// Arrays must live where the default solver can reach them.
bool default_solver_has_gpus() {
  const char* backend = std::getenv("BATCHEIG_BACKEND");
  if (backend != nullptr && std::string_view(backend) == "cpu") return false;
  std::int32_t gpus = 0;
  return batcheig_get_gpu_count(&gpus) == BATCHEIG_SUCCESS && gpus > 0;
}

const Runtime& runtime() {
  static const HostRuntime host;
  if constexpr (FORTRAN_WITH_CUDA) {
    static const bool on_gpu = default_solver_has_gpus() && cuda_runtime().device_count() > 0;
    if (on_gpu) return cuda_runtime();
  }
  return host;
}

/// A Fortran pointer does not say who allocated its target, or how.
class Allocations {
 public:
  void add(void* memory, bool pinned) {
    const std::scoped_lock lock(mutex_);
    pinned_[memory] = pinned;
  }

  /// Whether it was pinned, if it is one of ours.
  std::optional<bool> remove(void* memory) {
    const std::scoped_lock lock(mutex_);
    const auto entry = pinned_.extract(memory);
    return entry ? std::optional(entry.mapped()) : std::nullopt;
  }

 private:
  std::mutex mutex_;
  std::map<void*, bool> pinned_;
} allocations;

/// The columns or the planes of a copy.
struct Repeat {
  std::int64_t count = 1;
  std::int64_t to_step = 0;
  std::int64_t from_step = 0;

  [[nodiscard]] bool has_steps(std::int64_t to, std::int64_t from) const {
    return count == 1 || (to_step == to && from_step == from);
  }

  /// CUDA takes no pitch above 2 GiB.
  [[nodiscard]] bool can_be_pitched() const {
    return std::min(to_step, from_step) > 0 && std::max(to_step, from_step) <= INT_MAX;
  }
};

/// Each copy costs CUDA microseconds, so dimensions are joined wherever both arrays have no gap between them.
Outcome copy(const View& to, const View& from, void* stream) {
  std::int64_t width = to.rows * to.element_bytes;
  Repeat lines{to.columns, to.column_step, from.column_step};
  Repeat planes{to.planes, to.plane_step, from.plane_step};
  if (planes.has_steps(lines.count * lines.to_step, lines.count * lines.from_step)) {
    lines.count *= std::exchange(planes, {}).count;
  }
  if (lines.has_steps(width, width)) {
    width *= std::exchange(lines, {}).count;
    if (planes.can_be_pitched()) std::swap(lines, planes);
  }

  const Lines each{static_cast<std::size_t>(width), static_cast<std::size_t>(lines.count),
                   static_cast<std::size_t>(lines.to_step), static_cast<std::size_t>(lines.from_step)};
  Outcome outcome;
  for (std::int64_t k = 0; k < planes.count && !outcome.failed(); ++k) {
    outcome = runtime().copy(to.data + k * planes.to_step, from.data + k * planes.from_step, each, stream);
  }
  return outcome;
}

thread_local const char* last_message = nullptr;

}  // namespace

batcheig_error report(Outcome outcome) {
  last_message = outcome.message;
  return outcome.code;
}

extern "C" {

BATCHEIG_EXPORT const char* batcheig_fortran_last_message() { return last_message; }

int batcheig_fortran_device_count() { return runtime().device_count(); }

BATCHEIG_EXPORT batcheig_error batcheig_fortran_select_device(int ordinal) {
  return report(runtime().select_device(ordinal));
}

BATCHEIG_EXPORT batcheig_error batcheig_fortran_allocate(std::size_t bytes, bool pinned, void** memory) {
  const Outcome outcome = runtime().allocate(bytes, pinned, memory);
  if (!outcome.failed()) allocations.add(*memory, pinned);
  return report(outcome);
}

BATCHEIG_EXPORT batcheig_error batcheig_fortran_free(void* memory) {
  const std::optional<bool> pinned = allocations.remove(memory);
  if (!pinned) return report(misuse("x does not come from batcheig_gpu_allocate, or was freed before"));
  return report(runtime().free(memory, *pinned));
}

BATCHEIG_EXPORT batcheig_error batcheig_fortran_copy(const View* to, const View* from, void* stream) {
  return report(copy(*to, *from, stream));
}

BATCHEIG_EXPORT batcheig_error batcheig_fortran_create_stream(void** stream) {
  return report(runtime().create_stream(stream));
}

BATCHEIG_EXPORT batcheig_error batcheig_fortran_destroy_stream(void* stream) {
  return report(runtime().destroy_stream(stream));
}

BATCHEIG_EXPORT batcheig_error batcheig_fortran_synchronize(void* stream) {
  return report(runtime().synchronize(stream));
}
}

}  // namespace batcheig::fortran
