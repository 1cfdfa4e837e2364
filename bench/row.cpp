#include "row.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <mutex>
#include <stdexcept>
#include <utility>

#include "floor.hpp"
#include "threads.hpp"
#include "timing.hpp"

namespace bench {

/// Most programs pass a list. Nobody would for a longer batch of one size, which is passed as a stack.
constexpr std::size_t longest_list = 4096;

/// One call of solve_batch, ready to be made.
template <class T>
struct Call {
  Call(const std::vector<Size>& sizes, Flags flags, const Options& options, Memory home, std::string call_label)
      : label(std::move(call_label)),
        inputs(make_batch<T>(sizes, flags), home),
        outputs(inputs.on_host().slots, home),
        request{.eigenvalues_only = !flags.wants_vectors} {
    if (options.callers == 0 && sizes.size() > longest_list) stack = describe_stack(inputs.at_home(), outputs);
    if (!stack) problems = describe_problems(inputs.at_home(), outputs);
  }

  batcheig::Report solve(batcheig::Solver& solver, const batcheig::Request& asked) const {
    return stack ? solver.solve_batch(*stack, asked) : solver.solve_batch(problems, asked);
  }

  std::string label;  ///< What starts a sentence about it.
  Inputs<T> inputs;
  Solution<T> outputs;
  batcheig::Request request;
  std::optional<batcheig::Stack<T>> stack;
  std::vector<batcheig::Problem<T>> problems;  ///< Unless they are a stack.
  batcheig::Report last_failure;
};

namespace {

std::string describe_failures(const batcheig::Report& report) {
  std::size_t first = 0;
  while (report[first].status == batcheig::Status::ok) ++first;
  return std::to_string(report.failures()) + " failed, first problem " + std::to_string(first) + " with " +
         to_string(report[first].status) + " in " + to_string(report[first].stage);
}

/// The times add up over the calls, and the workspace is the largest, over the largest A.
template <class T>
Profile profile(batcheig::Solver& solver, const std::vector<Call<T>>& calls) {
  for (const Call<T>& call : calls) call.solve(solver, call.request);

  Profile result;
  std::size_t workspace = 0;
  std::size_t a_bytes = 0;
  for (const Call<T>& call : calls) {
    const batcheig::Report warm = call.solve(solver, call.request);
    workspace = std::max(workspace, warm.peak_workspace());
    a_bytes = std::max(a_bytes, call.inputs.on_host().a.bytes());
    for (std::size_t stage = 0; stage < result.stage_ms.size(); ++stage) {
      result.stage_ms.at(stage) += 1e3 * warm.seconds(static_cast<batcheig::Stage>(stage));
    }
  }
  result.workspace_over_a = static_cast<double>(workspace) / static_cast<double>(a_bytes);
  return result;
}

void add_winner(const std::vector<Variant>& variants, std::optional<Peer>& peer) {
  const Variant& winner = *std::ranges::min_element(variants, {}, &Variant::ms);
  if (!peer) peer = {.name = winner.name, .ms = 0};
  if (peer->name != winner.name) peer->name = "mixed";
  peer->ms += winner.ms;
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
  std::vector<Call<T>> calls;
  for (const std::vector<Size>& sizes : shape.batches) {
    calls.emplace_back(sizes, shape.flags, options_, memory_,
                       shape.batches.size() > 1 ? "in call " + std::to_string(calls.size()) + ", " : "");
  }

  Row row;
  row.shape = shape.name;
  row.floor_ms = floor_ms(shape);
  if (profiling_solver_) row.profile = profile(*profiling_solver_, calls);
  row.ours_ms = time_ours(calls);

  // The noise of many short timings averages out in their sum.
  Timing peer_timing{.repeat = options_.repeat};
  peer_timing.enough_ms /= std::sqrt(calls.size());
  for (const Call<T>& call : calls) check_and_compare(call, peer_timing, row);
  return row;
}

/// All calls in a row, so that each meets a solver that has just had other sizes.
template <class T>
double Benchmark::time_ours(std::vector<Call<T>>& calls) {
  const auto poison = [&] {
    for (Call<T>& call : calls) {
      call.outputs.values.poison();
      call.outputs.vectors.poison();
    }
  };
  std::mutex failure_mutex;
  const auto record = [&](Call<T>& call, const batcheig::Report& report) {
    if (report.ok()) return;
    const std::lock_guard lock(failure_mutex);
    call.last_failure = report;
  };
  return median_ms({.repeat = options_.repeat}, poison, [&] {
    for (Call<T>& call : calls) {
      if (options_.callers == 0) {
        record(call, call.solve(solver_, call.request));
      } else {
        parallel_for(static_cast<int>(call.problems.size()), options_.callers,
                     [&](int k, int) { record(call, solver_.solve_batch(&call.problems[k], 1, call.request)); });
      }
    }
  });
}

/// Judges what the call wrote when it was last timed.
template <class T>
void Benchmark::check_and_compare(const Call<T>& call, const Timing& peer_timing, Row& row) {
  const auto miss = [&](const std::string& sentence) { row.misses.push_back(call.label + sentence); };
  if (!call.last_failure.ok()) miss(describe_failures(call.last_failure));

  const Batch<T>& batch = call.inputs.on_host();
  Solution<T> solution(batch.slots, Memory::host);
  solution.values.assign(call.outputs.values);
  // Eigenvalues alone are judged with the vectors of one more call.
  if (call.request.eigenvalues_only) call.solve(solver_, {});
  solution.vectors.assign(call.outputs.vectors);

  const Accuracy accuracy = measure_accuracy(batch, solution, on_gpu());
  for (const Gate& gate : {accuracy.residual, accuracy.orthogonality}) {
    if (!gate.holds()) miss(gate.describe());
  }
  row.accuracy.residual.record(accuracy.residual.worst, accuracy.residual.problem);
  row.accuracy.orthogonality.record(accuracy.orthogonality.worst, accuracy.orthogonality.problem);
  if (!options_.peer) return;

  const std::vector<Variant> variants = time_peer(call.inputs, peer_timing);
  for (const Variant& variant : variants) {
    const Gate agreement = compare_eigenvalues(batch, solution, variant);
    if (!agreement.holds()) miss("beside " + variant.name + ", " + agreement.describe());
  }
  add_winner(variants, row.peer);
}

template <class T>
std::vector<Variant> Benchmark::time_peer(const Inputs<T>& inputs, const Timing& timing) const {
  if constexpr (cuda::is_built) {
    if (on_gpu()) return cuda::time_cusolver(inputs, timing, options_.callers);
  }
  return time_lapack(inputs.on_host(), timing);
}

}  // namespace bench
