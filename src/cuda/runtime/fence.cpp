// Waiting for a caller's stream, and for nothing else on its device.
#include <algorithm>
#include <bitset>
#include <exception>
#include <stdexcept>
#include <utility>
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

/// The streams whose work so far must end before a call's arrays are used.
class CallerStreams {
 public:
  /// Throws std::invalid_argument if the stream is capturing.
  CallerStreams(void* stream, std::span<const core::Stack> stacks, bool may_move) : stream_(stream) {
    const auto pinned =
        std::ranges::find_if(stacks, [](const core::Stack& stack) { return pinned_array_of(stack) != nullptr; });
    const bool has_pinned = pinned != stacks.end();
    const bool is_per_thread = runtime::is_per_thread_stream(stream);
    const bool names_a_stream = !runtime::is_default_stream(stream) || is_per_thread;
    legacy_too_ = may_move || has_pinned;
    is_empty_ = stacks.empty() || !(legacy_too_ || names_a_stream) || !runtime::is_in_use();
    if (is_empty_) return;
    if (names_a_stream && runtime::is_capturing(stream)) {
      throw std::invalid_argument(
          "the stream is capturing a CUDA graph, and a blocking call or a job cannot be captured: "
          "use enqueue, with arrays in device memory");
    }
    if (!legacy_too_ && !is_per_thread) return;

    // A default stream is one on each GPU. Pinned memory may be written from the GPU for which it was pinned, or from
    // the caller's current one.
    for (const core::Stack& stack : stacks) add_gpu(home_of_arrays(stack));
    if (has_pinned) add_gpu(runtime::allocation_at(pinned_array_of(*pinned)).owner);
    if (has_pinned || gpus_.none()) add_gpu(runtime::current_device());
  }

  [[nodiscard]] bool empty() const { return is_empty_; }

  /// Calls visit(an event at the present end of a stream).
  template <class Visit>
  void mark_each(Visit visit) const {
    if (is_empty_) return;
    if (!runtime::is_default_stream(stream_)) visit(runtime::CallerEvent(stream_));
    for (std::size_t gpu = 0; (gpus_ >> gpu).any(); ++gpu) {
      if (!gpus_[gpu]) continue;
      const runtime::DeviceGuard guard(static_cast<int>(gpu));
      if (runtime::is_per_thread_stream(stream_)) visit(runtime::CallerEvent(stream_));
      if (legacy_too_) visit(runtime::CallerEvent(runtime::after_legacy_stream()));
    }
  }

 private:
  void add_gpu(core::Location gpu) {
    if (gpu != core::on_host) gpus_.set(gpu);
  }

  void* stream_;
  bool legacy_too_ = false;
  bool is_empty_ = true;
  std::bitset<1024> gpus_;
};

class Fence final : public core::Fence {
 public:
  explicit Fence(const CallerStreams& streams) {
    try {
      streams.mark_each([&](runtime::CallerEvent event) { events_.push_back(std::move(event)); });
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
  const CallerStreams streams(stream, stacks, may_move);
  return streams.empty() ? nullptr : std::make_unique<Fence>(streams);
}

bool wait_for_stream(void* stream, std::span<const core::Stack> stacks, bool may_move) try {
  CallerStreams(stream, stacks, may_move).mark_each([](const runtime::CallerEvent& event) { event.synchronize(); });
  return true;
} catch (const runtime::Error&) {
  return false;
}

}  // namespace batcheig::cuda
