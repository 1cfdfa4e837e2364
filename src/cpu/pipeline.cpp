#include "cpu/pipeline.hpp"

#include <array>
#include <atomic>
#include <chrono>
#include <optional>

#include "core/nan_fill.hpp"
#include "core/scalar.hpp"
#include "cpu/chunks.hpp"
#include "cpu/outcome_buffer.hpp"
#include "cpu/stages.hpp"
#include "cpu/threading/spread.hpp"
#include "cpu/tiny_pipeline.hpp"

namespace batcheig::cpu {
namespace {

constexpr int least_order_counted_singly = 64;

template <class T>
struct Step {
  Stage stage;
  Status (Stages<T>::*run)();
};

template <class T>
constexpr std::array<Step<T>, stage_count - 1> solving{{
    {Stage::load, &Stages<T>::load},
    {Stage::potrf, &Stages<T>::potrf},
    {Stage::hegst, &Stages<T>::hegst},
    {Stage::hetrd, &Stages<T>::hetrd},
    {Stage::stedc, &Stages<T>::stedc},
    {Stage::unmtr, &Stages<T>::unmtr},
    {Stage::trsm, &Stages<T>::trsm},
    {Stage::store, &Stages<T>::store},
}};

template <class T>
constexpr std::array<Step<T>, 3> factoring{{
    {Stage::load, &Stages<T>::load_b},
    {Stage::potrf, &Stages<T>::potrf},
    {Stage::store, &Stages<T>::keep_factor},
}};

/// Adds to the total of a stage the time that `function` takes.
template <class Function>
Status timed(double& total_seconds, Function function) {
  const auto start = std::chrono::steady_clock::now();
  const Status status = function();
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  std::atomic_ref(total_seconds).fetch_add(elapsed.count(), std::memory_order_relaxed);
  return status;
}

template <class T>
ProblemReport run_steps(const core::Stack& problem, Stages<T> stages, const core::Settings& settings,
                        core::GroupStatistics& statistics) {
  using Steps = std::span<const Step<T>>;
  for (const Step<T>& step : settings.goal == core::Goal::factors ? Steps(factoring<T>) : Steps(solving<T>)) {
    const auto run = [&] { return (stages.*step.run)(); };
    double& seconds = statistics.stage_seconds[static_cast<std::size_t>(step.stage)];
    const Status status = settings.time_stages ? timed(seconds, run) : run();
    if (status == Status::ok) continue;
    core::fill_host_outputs_with_nan(problem, settings.scalar);
    const ProblemReport& so_far = stages.report();
    return {
        .status = status, .stage = step.stage, .minor = so_far.minor, .found = so_far.found, .matrix = so_far.matrix};
  }
  return stages.report();
}

template <class T>
ProblemReport solve_problem(const core::Stack& problem, const core::Settings& settings, const Workspace<T>& workspace,
                            Basis<T>& basis, core::GroupStatistics& statistics) {
  // A cutoff that drops nothing must not change a bit, so the problem then takes the path that it would without one.
  if (is_tiny_without_cutoff(problem, settings) && basis.load() == Status::ok && basis.factorise() == Status::ok &&
      basis.rank() == problem.n) {
    const std::optional report = solve_one_tiny(problem, settings);
    if (report && report->status != Status::not_positive_definite) return *report;
  }
  return run_steps<T>(problem, {problem, settings, workspace, basis}, settings, statistics);
}

/// Such problems are rare, so each takes its few kilobytes of workspace by itself.
ProblemReport solve_declined(const core::Stack& problem, const core::Settings& settings) {
  Arena arena;
  if (arena.reserve(workspace_bytes(problem.n, settings), 1) == 0) {
    core::fill_host_outputs_with_nan(problem, settings.scalar);
    return {.status = Status::out_of_memory};
  }
  return core::with_scalar_type(settings.scalar, [&]<class T>(T) {
    BumpAllocator allocator(arena.slot(0));
    const Workspace<T> workspace(allocator, problem.n, settings);
    Basis<T> basis(problem, settings, workspace);
    core::GroupStatistics unreported;
    return run_steps<T>(problem, {problem, settings, workspace, basis}, settings, unreported);
  });
}

/// Leaves out the tiny problems.
template <class T>
void solve_in_stages(core::StackSpan group, const core::Settings& settings, Arena& arena, core::Outcomes& outcomes,
                     core::GroupStatistics& statistics) {
  const auto solve = [&](core::StackSpan chunk, const Workspace<T>& workspace) {
    const bool b_changes = chunk.front().must_factor() && !chunk.front().has_one_b();
    std::optional<Basis<T>> basis;
    OutcomeBuffer buffer(outcomes);
    for (const core::Stack& stack : chunk) {
      if (is_tiny(stack, settings)) continue;
      for (std::size_t k = 0; k < stack.count; ++k) {
        const core::Stack problem = stack.member(k);
        if (b_changes || !basis) basis.emplace(problem, settings, workspace);
        const ProblemReport report = outcomes.is_cancelled()
                                         ? ProblemReport{.status = Status::cancelled}
                                         : solve_problem(problem, settings, workspace, *basis, statistics);
        buffer.add(core::outcome_of(problem, report));
        // A chunk with one B can be long, and the caller may be watching its progress.
        if (problem.n >= least_order_counted_singly) buffer.flush();
      }
    }
  };
  const auto refuse = [&](core::StackSpan chunk) {
    for (const core::Stack& stack : chunk) {
      if (is_tiny(stack, settings)) continue;
      core::fill_host_outputs_with_nan(stack, settings.scalar);
      outcomes.add(core::outcome_of(stack, {.status = Status::out_of_memory}));
    }
  };
  statistics.workspace_bytes = spread_over_cores<Workspace<T>>(group, settings, arena, pipeline_teamwork,
                                                               ChunkCutter(group, team_limit()), solve, refuse);
}

/// The shortest part of the group that holds all its tiny problems, or all the others. Small problems of both kinds may
/// be mixed, and each must take its own path, or its last bits would depend on the rest of the batch.
core::StackSpan part_with(bool tiny, core::StackSpan group, const core::Settings& settings) {
  while (!group.empty() && is_tiny(group.front(), settings) != tiny) group.take_front(group.front().count);
  while (!group.empty() && is_tiny(group.back(), settings) != tiny) group.take_back(group.back().count);
  return group;
}

}  // namespace

core::GroupStatistics solve_group(core::StackSpan group, const core::Settings& settings, Arena& arena,
                                  core::Outcomes& outcomes) {
  const ThreadLimit limit(settings.threads);
  core::GroupStatistics statistics;
  const core::StackSpan tiny = part_with(true, group, settings);
  const core::StackSpan others = part_with(false, group, settings);
  if (!others.empty()) {
    core::with_scalar_type(settings.scalar,
                           [&]<class T>(T) { solve_in_stages<T>(others, settings, arena, outcomes, statistics); });
  }
  if (tiny.empty()) return statistics;

  // Its stages are fused, and are charged to the dearest of them.
  const auto solve = [&] {
    solve_tiny_group(tiny, settings, solve_declined, outcomes);
    return Status::ok;
  };
  settings.time_stages ? timed(statistics.stage_seconds[static_cast<std::size_t>(Stage::stedc)], solve) : solve();
  return statistics;
}

std::size_t workspace_bytes(int n, const core::Settings& settings) {
  return core::with_scalar_type(settings.scalar, [&]<class T>(T) { return bytes_of<Workspace<T>>(n, settings); });
}

}  // namespace batcheig::cpu
