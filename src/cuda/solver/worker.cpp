#include "cuda/solver/worker.hpp"

#include <new>

#include "cpu/threading/cores.hpp"
#include "cuda/scalar.hpp"
#include "cuda/solver/group_solve.hpp"
#include "cuda/solver/grouping.hpp"

namespace batcheig::cuda {
namespace {

class Worker final : public core::Worker {
 public:
  Worker(const runtime::Gpu& gpu, ArenaPool& arenas, FactorStore& factors)
      : gpu_(gpu), arenas_(arenas), factors_(factors) {}
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;

  ~Worker() override {
    if (resources_ == nullptr) return;
    const runtime::DeviceGuard guard(gpu_.ordinal, std::nothrow);
    resources_.reset();
  }

  core::GroupStatistics solve(core::StackSpan group, const core::Settings& settings,
                              core::Outcomes& outcomes) override {
    const cpu::ThreadLimit limit(settings.threads);
    const runtime::DeviceGuard guard(gpu_.ordinal);
    try {
      if (resources_ == nullptr) resources_ = std::make_unique<Resources>(gpu_.ordinal);
      return with_kernel_type(settings.scalar, [&]<class T>(T /*type*/) {
        return GroupSolve<T>(*resources_, share_of(gpu_, group, settings), arenas_, factors_, outcomes)
            .solve(group, settings);
      });
    } catch (const std::bad_alloc&) {
      if (group.size() == 1) spoil_device_outputs(group.front(), core::size_of(settings.scalar));
      throw;
    }
  }

 private:
  /// Makes the outputs in device memory NaN, without allocating any. Throws runtime::Error if even that fails.
  static void spoil_device_outputs(const core::Stack& problem, core::ScalarSize size) try {
    for (const Lines<std::byte>& output : {value_lines(problem, size), vector_lines(problem, size)}) {
      if (output.location == core::on_host) continue;
      constexpr std::byte nan_byte{0xff};
      const runtime::DeviceGuard guard(output.location);
      runtime::Stream stream;
      stream.fill_lines(output.data, nan_byte, output.line_bytes(), output.pitch(), output.count);
      stream.synchronize();
    }
  } catch (const std::bad_alloc&) {
    throw runtime::Error("no memory even for a stream");
  }

  runtime::Gpu gpu_;
  ArenaPool& arenas_;
  FactorStore& factors_;
  std::unique_ptr<Resources> resources_;
};

}  // namespace

std::unique_ptr<core::Worker> make_worker(const runtime::Gpu& gpu, ArenaPool& arenas, FactorStore& factors) {
  return std::make_unique<Worker>(gpu, arenas, factors);
}

}  // namespace batcheig::cuda
