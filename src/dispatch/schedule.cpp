#include "dispatch/schedule.hpp"

#include <algorithm>
#include <functional>
#include <limits>
#include <numeric>
#include <string>

#include "batcheig/errors.hpp"
#include "core/cost.hpp"

namespace batcheig::dispatch {
namespace {

using core::Task;

constexpr std::uint32_t anywhere = std::numeric_limits<std::uint32_t>::max();

/// The GPU that holds any of a task's arrays, or on_host.
core::Location home_of(const Task& task) {
  return std::max({task.a.location, task.b.location, task.values_location, task.vectors.location});
}

[[noreturn]] void refuse_stranded(const Task& task) {
  const core::Location home = home_of(task);
  const char* field = task.a.location == home        ? "a.data"
                      : task.b.location == home      ? "b.data"
                      : task.values_location == home ? "values"
                                                     : "vectors.data";
  throw InvalidProblem(task.index, field, "is on GPU " + std::to_string(home) + ", which this solver does not use");
}

}  // namespace

std::span<const Group> Scheduler::plan(std::vector<Task>& tasks, Devices devices, const core::Settings& settings) {
  groups_.clear();
  sort_largest_first(tasks);
  if (devices.size() == 1) {
    const core::Location location = devices.front()->location();
    for (const Task& task : tasks) {
      if (const core::Location home = home_of(task); home != core::on_host && home != location) refuse_stranded(task);
    }
    cut(tasks, devices, 0, settings);
    return groups_;
  }

  place(tasks, devices);
  reorder_by_key(tasks, devices.size());
  for (std::size_t device = 0, begin = 0; device < devices.size(); begin = ends_[device++]) {
    cut(std::span(tasks).subspan(begin, ends_[device] - begin), devices, device, settings);
  }
  return groups_;
}

void Scheduler::sort_largest_first(std::vector<Task>& tasks) {
  if (std::ranges::is_sorted(tasks, std::greater{}, &Task::n)) return;
  const std::int32_t largest = std::ranges::max_element(tasks, {}, &Task::n)->n;
  keys_.resize(tasks.size());
  std::ranges::transform(tasks, keys_.begin(), [&](const Task& task) { return largest - task.n; });
  reorder_by_key(tasks, largest);
}

/// Sets each task's key to its device. Host tasks come last, largest first, each to the device with the least work.
void Scheduler::place(std::span<const Task> tasks, Devices devices) {
  keys_.assign(tasks.size(), anywhere);
  loads_.assign(devices.size(), 0);
  const auto assign = [&](std::size_t task, std::ptrdiff_t device) {
    keys_[task] = static_cast<std::uint32_t>(device);
    loads_[device] += core::cost(tasks[task].n);
  };
  for (std::size_t task = 0; task < tasks.size(); ++task) {
    const core::Location home = home_of(tasks[task]);
    if (home == core::on_host) continue;
    const auto device = std::ranges::find(devices, home, &core::Device::location);
    if (device == devices.end()) refuse_stranded(tasks[task]);
    assign(task, device - devices.begin());
  }
  for (std::size_t task = 0; task < tasks.size(); ++task) {
    if (keys_[task] == anywhere) assign(task, std::ranges::min_element(loads_) - loads_.begin());
  }
}

/// A stable counting sort: tasks are large and keys are few, so each task moves once.
void Scheduler::reorder_by_key(std::vector<Task>& tasks, std::size_t key_count) {
  ends_.assign(key_count, 0);
  for (const std::uint32_t key : keys_) ++ends_[key];
  std::exclusive_scan(ends_.begin(), ends_.end(), ends_.begin(), std::size_t{0});
  reordered_.resize(tasks.size());
  for (std::size_t task = 0; task < tasks.size(); ++task) reordered_[ends_[keys_[task]]++] = tasks[task];
  tasks.swap(reordered_);
}

void Scheduler::cut(std::span<Task> share, Devices devices, std::size_t device, const core::Settings& settings) {
  for (std::span<Task> waiting = share; !waiting.empty();) {
    const std::size_t size = devices[device]->next_group_size(waiting, share.size(), settings);
    groups_.push_back({.tasks = waiting.first(size), .device = device});
    waiting = waiting.subspan(size);
  }
}

}  // namespace batcheig::dispatch
