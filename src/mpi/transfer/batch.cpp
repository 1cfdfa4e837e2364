#include "mpi/transfer/batch.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>
#include <utility>

#include "batcheig/errors.hpp"
#include "core/check.hpp"
#include "core/overlap.hpp"
#include "core/scalar.hpp"
#include "core/stack_list.hpp"
#include "cuda/devices.hpp"

namespace batcheig::mpi {
namespace {

template <class Problems>
using ScalarOf = typename Problems::value_type::Scalar;

Layout layout_of(bool row_major) { return row_major ? Layout::row_major : Layout::column_major; }

template <class T>
MatrixView<const T> as_view(const core::HermitianInput& input, Index n) {
  if (input.data == nullptr) return {};
  return {static_cast<const T*>(input.data), n, input.ld, layout_of(input.transposed != input.conjugated)};
}

/// Undoes core::check_problem.
template <class T>
Problem<T> as_problem(const core::Stack& stack) {
  return {
      .a = as_view<T>(stack.a, stack.n),
      .b = as_view<T>(stack.b, stack.n),
      .triangle = stack.a.conjugated ? Triangle::upper : Triangle::lower,
      .select = stack.selects_by_value() ? value_interval(stack.interval.lower, stack.interval.upper, stack.pairs)
                                         : index_range(stack.first, stack.first + stack.pairs),
      .values = static_cast<Real<T>*>(stack.values.data),
      .vectors = {static_cast<T*>(stack.vectors.data), stack.n, stack.vectors.ld, layout_of(stack.vectors.transposed)}};
}

/// An estimate reads no array, so dummy pointers are enough.
template <class T>
double seconds_for(Solver& solver, Index n, std::size_t count) {
  std::array<T, 2> words{};
  Real<T> value = 0;
  const Problem<T> problem{.a = {&words[0], n, n}, .values = &value, .vectors = {&words[1], n, n}};
  return solver.estimate(std::vector(count, problem)).seconds;
}

/// Calls use(stack) for each problem that selects any pair.
template <class Use>
void for_each_checked(const Batch& batch, Use use) {
  core::Settings settings{.scalar = batch.scalar()};
  core::apply_request(batch.request, settings);
  const auto check_all = [&](auto all) {
    for (std::size_t k = 0; k < all.size(); ++k) {
      if (const auto stack = core::check_problem(all[k], k, {settings, Backend::automatic})) use(*stack);
    }
  };
  std::visit(check_all, batch.problems);
}

}  // namespace

core::ScalarType Batch::scalar() const {
  return std::visit([]<class Span>(Span) { return core::scalar_type_of<ScalarOf<Span>>; }, problems);
}

std::size_t Batch::size() const {
  return std::visit([](auto all) { return all.size(); }, problems);
}

double Batch::estimate(Solver& solver) const {
  return std::visit([&](auto all) { return solver.estimate(all, request).seconds; }, problems);
}

void Batch::check_outputs() const {
  const core::ScalarSize bytes = core::size_of(scalar());
  std::vector<core::Stack> stacks;
  core::StackList list(stacks, static_cast<Index>(bytes.entry), static_cast<Index>(bytes.real));
  for_each_checked(*this, [&](const core::Stack& stack) { list.add(stack); });
  core::OverlapCheck().refuse_overlapping_outputs(stacks, scalar());
}

Sample Batch::sample() const {
  double total = 0;
  double moment = 0;
  const auto add = [&](auto all) {
    for (const auto& problem : all) {
      const auto n = static_cast<int>(problem.a.n);
      total += weight(n);
      moment += weight(n) * n;
    }
  };
  std::visit(add, problems);
  return {scalar(), total > 0 ? static_cast<int>(std::lround(moment / total)) : 0};
}

std::vector<core::Stack> Batch::locate(core::Location some_gpu) const {
  std::vector<core::Stack> stacks;
  stacks.reserve(size());
  for_each_checked(*this, [&](const core::Stack& stack) { stacks.push_back(stack); });
  some_gpu == core::on_host ? cuda::find_pinned(stacks) : cuda::locate(stacks, scalar(), some_gpu);
  return stacks;
}

batcheig::Report Batch::solve(Solver& solver) const {
  return std::visit([&](auto all) { return solver.solve_batch(all, request); }, problems);
}

Job Batch::submit(Solver& solver, std::span<const std::size_t> chosen) const {
  const auto submit_chosen = [&]<class Span>(Span all) {
    std::vector<Problem<ScalarOf<Span>>> some(chosen.size());
    std::ranges::transform(chosen, some.begin(), [&](std::size_t k) { return all[k]; });
    return solver.submit(some, request);
  };
  return std::visit(submit_chosen, problems);
}

Job submit_received(Solver& solver, std::span<const core::Stack> stacks, core::ScalarType scalar,
                    const Request& request) {
  return core::with_scalar_type(scalar, [&]<class T>(T) {
    std::vector<Problem<T>> problems(stacks.size());
    std::ranges::transform(stacks, problems.begin(), as_problem<T>);
    return solver.submit(problems, request);
  });
}

Speed speed_of(Solver& solver, const Sample& sample) try {
  // Enough problems that a solver with a GPU would use it.
  constexpr std::size_t many = 256;
  return core::with_scalar_type(sample.scalar, [&]<class T>(T) {
    const double once = seconds_for<T>(solver, sample.n, many);
    const double twice = seconds_for<T>(solver, sample.n, 2 * many);
    return Speed{.latency = std::max(2 * once - twice, 0.0), .each = (twice - once) / many};
  });
} catch (const InvalidProblem&) {
  return {};  // Problems of this order are too large for this rank.
}

std::vector<core::Location> gpus_of(const batcheig::Report& report) {
  std::vector<core::Location> gpus;
  for (std::size_t device = 0; device < report.device_count(); ++device) {
    const auto ordinal = static_cast<core::Location>(report.load(device).device);
    if (ordinal != core::on_host && std::ranges::count(gpus, ordinal) == 0) gpus.push_back(ordinal);
  }
  return gpus;
}

std::vector<core::Location> gpus_of(Solver& solver) { return gpus_of(solver.solve_batch(Batch::Problems<double>{})); }

void add_statistics(const batcheig::Report& job, batcheig::Report::Contents& call) {
  for (int stage = 0; stage < stage_count; ++stage) {
    call.statistics.stage_seconds[stage] += job.seconds(static_cast<Stage>(stage));
  }
  call.statistics.workspace_bytes = std::max(call.statistics.workspace_bytes, job.peak_workspace());
  call.loads.resize(std::max(call.loads.size(), job.device_count()));
  for (std::size_t device = 0; device < job.device_count(); ++device) {
    const DeviceLoad before = std::exchange(call.loads[device], job.load(device));
    call.loads[device].problems += before.problems;
    call.loads[device].seconds += before.seconds;
    call.loads[device].lost |= before.lost;
  }
}

batcheig::Report with_cause(const batcheig::Report& report, const char* cause) {
  const auto contents = std::make_shared<batcheig::Report::Contents>();
  contents->size = report.size();
  for (std::uint32_t k = 0; k < report.size(); ++k) contents->add({.index = k, .count = 1, .report = report[k]});
  contents->cause = cause;
  add_statistics(report, *contents);
  return batcheig::Report(contents);
}

}  // namespace batcheig::mpi
