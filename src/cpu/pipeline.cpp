#include "cpu/pipeline.hpp"

#include <array>
#include <atomic>
#include <chrono>

#include "core/failure.hpp"
#include "core/scalar.hpp"
#include "cpu/stages.hpp"
#include "cpu/threading/spread.hpp"
#include "cpu/threading/strands.hpp"

namespace batcheig::cpu {
namespace {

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
void run_steps(core::Task& task, Stages<T> stages, const core::Settings& settings, core::GroupStatistics& statistics) {
  using Steps = std::span<const Step<T>>;
  for (const Step<T>& step : settings.goal == core::Goal::factors ? Steps(factoring<T>) : Steps(solving<T>)) {
    const auto run = [&] { return (stages.*step.run)(); };
    double& seconds = statistics.stage_seconds[static_cast<std::size_t>(step.stage)];
    const Status status = settings.time_stages ? timed(seconds, run) : run();
    if (status != Status::ok) {
      core::fail(task, settings.scalar, {status, step.stage, task.outcome.minor, task.outcome.found});
      return;
    }
  }
}

template <class T>
core::GroupStatistics solve_tasks(std::span<core::Task> group, const core::Settings& settings, Arena& arena) {
  core::GroupStatistics statistics;
  const auto solve = [&](std::span<core::Task> strand, const Workspace<T>& workspace) {
    Basis<T> basis(strand.front(), settings, workspace);
    for (core::Task& task : strand) {
      if (settings.progress != nullptr && settings.progress->cancelled) {
        task.outcome = {Status::cancelled};
        continue;
      }
      run_steps<T>(task, {task, settings, workspace, basis}, settings, statistics);
      if (settings.progress != nullptr) settings.progress->count(task);
    }
  };
  const auto refuse = [&](std::span<core::Task> strand) {
    for (core::Task& task : strand) core::fail(task, settings.scalar, {Status::out_of_memory});
  };
  statistics.workspace_bytes = spread_over_cores<Workspace<T>>(group, settings, arena, pipeline_teamwork,
                                                               StrandCutter(group, team_limit()), solve, refuse);
  return statistics;
}

}  // namespace

core::GroupStatistics solve_group(std::span<core::Task> group, const core::Settings& settings, Arena& arena) {
  const ThreadLimit limit(settings.threads);
  return core::with_scalar_type(settings.scalar, [&]<class T>(T) { return solve_tasks<T>(group, settings, arena); });
}

std::size_t workspace_bytes(int n, const core::Settings& settings) {
  return core::with_scalar_type(settings.scalar, [&]<class T>(T) { return bytes_of<Workspace<T>>(n, settings); });
}

}  // namespace batcheig::cpu
