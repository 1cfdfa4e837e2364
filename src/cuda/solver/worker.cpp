#include "cuda/solver/worker.hpp"

#include <new>

#include "cpu/threading/cores.hpp"
#include "cuda/solver/cost_model.hpp"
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

  core::GroupStatistics solve(std::span<core::Task> group, const core::Settings& settings) override {
    const cpu::ThreadLimit limit(settings.threads);
    const runtime::DeviceGuard guard(gpu_.ordinal);
    try {
      if (resources_ == nullptr) resources_ = std::make_unique<Resources>(gpu_.ordinal, factors_);
      core::Settings decided = settings;
      decided.tridiagonal = choose_tridiagonal(gpu_, group, settings);
      return core::with_scalar_type(settings.scalar,
                                    [&]<class T>(T /*type*/) { return solve_as<KernelScalar<T>>(group, decided); });
    } catch (const std::bad_alloc&) {
      if (group.size() == 1) spoil_device_outputs(group.front(), size_of(settings.scalar));
      throw;
    }
  }

 private:
  template <class T>
  core::GroupStatistics solve_as(std::span<core::Task> tasks, const core::Settings& settings) {
    TableBuilder<T> planner(tasks, gpu_.ordinal, tasks.front().n <= kernels::on_chip_limit<T>(gpu_.limits), settings);
    const ArenaPool::Lease arena(arenas_, planner.arena_bytes());

    Resources& own = *resources_;
    const ProblemTables<T> tables = planner.fill(own.tasks, arena.data(), own.staging);
    GroupSolve<T> solve(own, share_of(gpu_, tasks, settings), tasks, tables, settings);
    try {
      solve.run();
    } catch (...) {
      // The arena passes to another worker.
      own.stream.drain();
      throw;
    }
    return {.stage_seconds = own.clock.seconds(), .workspace_bytes = arena.pool_in_use()};
  }

  /// Makes the outputs in device memory NaN, without allocating any. Throws runtime::Error if even that fails.
  static void spoil_device_outputs(const core::Task& task, ScalarSize size) try {
    for (const Lines<std::byte>& output : {value_lines(task, size), vector_lines(task, size)}) {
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
