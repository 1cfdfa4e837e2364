// Waiting for a caller's stream, and for nothing else on its device.
#include <algorithm>
#include <exception>
#include <set>
#include <stdexcept>
#include <vector>

#include "cuda/devices.hpp"
#include "cuda/runtime/runtime.hpp"

namespace batcheig::cuda {
namespace {

/// Null if it has none.
const void* pinned_array_of(const core::Stack& stack) {
  if (stack.a.pinned) return stack.a.data;
  if (stack.b.pinned) return stack.b.data;
  return stack.values.pinned ? stack.values.data : stack.vectors.pinned ? stack.vectors.data : nullptr;
}

/// Those whose default streams may be at work on the arrays: the GPUs that hold them, the GPU for which they were
/// pinned, and the caller's current one.
std::set<core::Location> gpus_at_work(std::span<const core::Stack> stacks, const core::Stack* pinned) {
  std::set<core::Location> gpus;
  for (const core::Stack& stack : stacks) gpus.insert(home_of_arrays(stack));
  if (pinned != nullptr) gpus.insert(runtime::allocation_at(pinned_array_of(*pinned)).owner);
  if (pinned != nullptr || *gpus.rbegin() == core::on_host) gpus.insert(runtime::current_device());
  gpus.erase(core::on_host);
  return gpus;
}

class Fence final : public core::Fence {
 public:
  Fence(void* stream, bool legacy_too, const std::set<core::Location>& gpus) {
    try {
      if (!runtime::is_default_stream(stream)) events_.emplace_back(stream);
      for (const core::Location gpu : gpus) {
        const runtime::DeviceGuard guard(gpu);
        if (runtime::is_per_thread_stream(stream)) events_.emplace_back(stream);
        if (legacy_too) events_.emplace_back(runtime::after_legacy_stream());
      }
    } catch (const runtime::Error&) {
      failure_ = std::current_exception();
    }
  }

  /// A stream that could not be marked fails the problems, as one does whose work has failed.
  void wait() override {
    if (failure_) std::rethrow_exception(failure_);
    for (const runtime::CallerEvent& event : events_) event.synchronize();
  }

 private:
  std::vector<runtime::CallerEvent> events_;
  std::exception_ptr failure_;
};

}  // namespace

std::unique_ptr<core::Fence> make_fence(void* stream, std::span<const core::Stack> stacks, bool may_move) {
  const auto pinned =
      std::ranges::find_if(stacks, [](const core::Stack& stack) { return pinned_array_of(stack) != nullptr; });
  const bool legacy_too = may_move || pinned != stacks.end();
  const bool names_a_stream = !runtime::is_default_stream(stream) || runtime::is_per_thread_stream(stream);
  if (stacks.empty() || !(legacy_too || names_a_stream) || !runtime::is_in_use()) return nullptr;
  if (names_a_stream && runtime::is_capturing(stream)) {
    throw std::invalid_argument(
        "the stream is capturing a CUDA graph, and a blocking call or a job cannot be captured: use enqueue, with "
        "arrays "
        "in device memory");
  }
  const bool needs_gpus = legacy_too || runtime::is_per_thread_stream(stream);
  return std::make_unique<Fence>(
      stream, legacy_too,
      needs_gpus ? gpus_at_work(stacks, pinned != stacks.end() ? &*pinned : nullptr) : std::set<core::Location>{});
}

}  // namespace batcheig::cuda
