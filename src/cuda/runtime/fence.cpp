// Waiting for a caller's stream, and for nothing else on its device.
#include <exception>
#include <set>
#include <vector>

#include "cuda/devices.hpp"
#include "cuda/runtime/runtime.hpp"

namespace batcheig::cuda {
namespace {

class Fence final : public core::Fence {
 public:
  Fence(void* stream, std::span<const core::Task> tasks, bool may_move) {
    try {
      record(stream, tasks);
      if (may_move && !runtime::is_default_stream(stream)) record(nullptr, tasks);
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
  void record(void* stream, std::span<const core::Task> tasks) {
    std::set<core::Location> gpus;
    if (runtime::is_default_stream(stream)) {
      for (const core::Task& task : tasks) gpus.insert(home_of_arrays(task));
      gpus.erase(core::on_host);
    }
    if (gpus.empty()) events_.emplace_back(stream);
    for (const core::Location gpu : gpus) {
      const runtime::DeviceGuard guard(gpu);
      events_.emplace_back(stream);
    }
  }

  std::vector<runtime::CallerEvent> events_;
  std::exception_ptr failure_;
};

}  // namespace

std::unique_ptr<core::Fence> make_fence(void* stream, std::span<const core::Task> tasks, bool may_move) {
  if (!runtime::has_driver()) return nullptr;
  return std::make_unique<Fence>(stream, tasks, may_move);
}

}  // namespace batcheig::cuda
