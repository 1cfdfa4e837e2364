#include "row.hpp"

#include <algorithm>
#include <complex>
#include <stdexcept>
#include <utility>

#include "threads.hpp"
#include "timing.hpp"

namespace bench {
namespace {

std::string describe_failures(const batcheig::Report& report) {
  std::size_t first = 0;
  while (report[first].status == batcheig::Status::ok) ++first;
  return std::to_string(report.failures()) + " failed, first problem " + std::to_string(first) + " with " +
         to_string(report[first].status) + " in " + to_string(report[first].stage);
}

template <class T>
Profile profile(batcheig::Solver& solver, const std::vector<batcheig::Problem<T>>& problems, std::size_t a_bytes) {
  solver.solve_batch(problems);
  const batcheig::Report warm = solver.solve_batch(problems);
  Profile result{.workspace_over_a = static_cast<double>(warm.peak_workspace()) / static_cast<double>(a_bytes)};
  for (std::size_t stage = 0; stage < result.stage_ms.size(); ++stage) {
    result.stage_ms.at(stage) = 1e3 * warm.seconds(static_cast<batcheig::Stage>(stage));
  }
  return result;
}

}  // namespace

Benchmark::Benchmark(Options options)
    : options_(std::move(options)),
      solver_(options_.solver),
      memory_(options_.memory.value_or(on_gpu() ? Memory::device : Memory::host)) {
  if (memory_ == Memory::device && !on_gpu()) throw std::invalid_argument("--memory device needs the cuda backend");
  if (options_.stages) {
    batcheig::Options profiling = options_.solver;
    profiling.time_stages = true;
    profiling_solver_.emplace(profiling);
  }
}

std::string Benchmark::describe() const {
  const std::string cores = std::to_string(core_count()) + " cores";
  if constexpr (cuda::is_built) {
    if (on_gpu()) {
      return "cuda backend on " + cuda::device_name() + " with " + cores + ", matrices in " +
             (memory_ == Memory::device ? "device" : "pageable host") + " memory" +
             (options_.peer ? ", beside cuSOLVER" : "");
    }
  }
  return "cpu backend on " + cores + (batcheig::gpu_count() == 0 ? " (no GPU to use)" : "") +
         (options_.peer ? ", beside LAPACK in one single-threaded process a core" : "");
}

Row Benchmark::measure(const Shape& shape) {
  switch (shape.type) {
    case 's':
      return measure_as<float>(shape);
    case 'd':
      return measure_as<double>(shape);
    case 'c':
      return measure_as<std::complex<float>>(shape);
    default:
      return measure_as<std::complex<double>>(shape);
  }
}

template <class T>
Row Benchmark::measure_as(const Shape& shape) {
  const Batch<T> batch = make_batch<T>(shape);
  Row row;
  row.shape = shape.name;

  const Solution<T> solution = time_ours(batch, row);
  row.accuracy = measure_accuracy(batch, solution, on_gpu());
  for (const Gate& gate : {row.accuracy.residual, row.accuracy.orthogonality}) {
    if (!gate.holds()) row.misses.push_back(gate.describe());
  }

  if (options_.peer) {
    for (Variant& variant : time_peer(batch)) {
      const Gate agreement = compare_eigenvalues(batch, solution, variant);
      if (!agreement.holds()) row.misses.push_back("beside " + variant.name + ", " + agreement.describe());
      if (!row.peer || variant.ms < row.peer->ms) row.peer = std::move(variant);
    }
  }
  return row;
}

/// Returns what the last timed call wrote, in host memory.
template <class T>
Solution<T> Benchmark::time_ours(const Batch<T>& batch, Row& row) {
  std::optional<Batch<T>> uploaded;
  if (memory_ == Memory::device) uploaded = {batch.slots, batch.a.copy_in(memory_), batch.b.copy_in(memory_)};
  Solution<T> outputs(batch.slots, memory_);
  const std::vector<batcheig::Problem<T>> problems = describe_problems(uploaded ? *uploaded : batch, outputs);

  if (profiling_solver_) row.profile = profile(*profiling_solver_, problems, batch.a.bytes());

  const auto poison = [&] {
    outputs.values.poison();
    outputs.vectors.poison();
  };
  batcheig::Report failed;
  row.ours_ms = median_ms(options_.repeat, poison, [&] {
    const batcheig::Report report = solver_.solve_batch(problems);
    if (!report.ok()) failed = report;
  });
  if (!failed.ok()) row.misses.push_back(describe_failures(failed));

  Solution<T> solution(batch.slots, Memory::host);
  solution.values.assign(outputs.values);
  solution.vectors.assign(outputs.vectors);
  return solution;
}

template <class T>
std::vector<Variant> Benchmark::time_peer(const Batch<T>& batch) const {
  if constexpr (cuda::is_built) {
    if (on_gpu()) return cuda::time_cusolver(batch, memory_, options_.repeat);
  }
  return time_lapack(batch, options_.repeat);
}

}  // namespace bench
