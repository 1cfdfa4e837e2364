#include "dispatch/schedule.hpp"

#include <algorithm>
#include <bit>
#include <functional>
#include <limits>
#include <numeric>
#include <string>

#include "batcheig/errors.hpp"
#include "core/cost.hpp"
#include "core/scalar.hpp"

namespace batcheig::dispatch {
namespace {

using core::Task;

constexpr std::uint32_t anywhere = std::numeric_limits<std::uint32_t>::max();
constexpr std::uint32_t unused = std::numeric_limits<std::uint32_t>::max();

core::Location home_of_arrays(const Task& task) {
  return std::max({task.a.location, task.b.location, task.values_location, task.vectors.location});
}

[[noreturn]] void refuse_parted(const Task& task) {
  throw InvalidProblem(task.index, "factor",
                       "is on GPU " + std::to_string(task.factor->description().location) + ", but an array on GPU " +
                           std::to_string(home_of_arrays(task)));
}

/// The GPU that holds a task's factor or any of its arrays, or on_host.
core::Location home_of(const Task& task) {
  const core::Location arrays = home_of_arrays(task);
  if (task.factor == nullptr) return arrays;
  const core::Location factor = task.factor->description().location;
  if (arrays != core::on_host && arrays != factor) refuse_parted(task);
  return factor;
}

[[noreturn]] void refuse_stranded(const Task& task) {
  const core::Location home = home_of(task);
  const char* field = task.factor != nullptr         ? "factor"
                      : task.a.location == home      ? "a.data"
                      : task.b.location == home      ? "b.data"
                      : task.values_location == home ? "values"
                                                     : "vectors.data";
  throw InvalidProblem(task.index, field, "is on GPU " + std::to_string(home) + ", which this solver does not use");
}

void check_fit(const Task& task, const core::Device& device, const core::Settings& settings) {
  const core::Fit fit = device.fit(task, settings);
  if (task.n <= fit.largest_order && fit.bytes_needed <= fit.bytes_available) return;

  using std::to_string;
  const std::string where = device.location() == core::on_host ? "the host" : "GPU " + to_string(device.location());
  const std::string why =
      task.n > fit.largest_order
          ? "but " + where + " takes at most " + to_string(fit.largest_order) + " in " + core::name_of(settings.scalar)
          : "which needs " + to_string(fit.bytes_needed) + " bytes of workspace, but " +
                to_string(fit.bytes_available) + " are available on " + where;
  throw InvalidProblem(task.index, settings.goal == core::Goal::factors ? "b.n" : "a.n",
                       "is " + to_string(task.n) + ", " + why);
}

std::uintptr_t address_of_b(const Task& task) { return reinterpret_cast<std::uintptr_t>(task.b.data); }

/// Moves the end of a group back to the start of the run that it would part, unless that would halve the group.
std::size_t without_parting_a_run(std::span<const Task> waiting, std::size_t size) {
  if (size == waiting.size()) return size;
  for (std::size_t end = size; 2 * end > size; --end) {
    if (!core::share_b(waiting[end - 1], waiting[end])) return end;
  }
  return size;
}

}  // namespace

std::span<const Group> Scheduler::plan(std::vector<Task>& tasks, Devices devices, const core::Settings& settings) {
  groups_.clear();
  gather_shared_b(tasks);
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

/// Moves each task up behind the first one with the same B. The sorts that follow are stable, and keep them together.
void Scheduler::gather_shared_b(std::vector<Task>& tasks) {
  if (std::ranges::is_sorted(tasks, {}, address_of_b)) return;

  // A hash table with linear probing, at most half full.
  const int bits = static_cast<int>(std::bit_width(2 * tasks.size()));
  first_users_.assign(std::size_t{1} << bits, unused);
  const auto first_user = [&](std::uint32_t k) {
    constexpr std::uint64_t golden_ratio = 0x9E3779B97F4A7C15;
    std::size_t slot = (address_of_b(tasks[k]) + tasks[k].n) * golden_ratio >> (64 - bits);
    while (first_users_[slot] != unused && !core::share_b(tasks[first_users_[slot]], tasks[k])) {
      slot = (slot + 1) & (first_users_.size() - 1);
    }
    if (first_users_[slot] == unused) first_users_[slot] = k;
    return first_users_[slot];
  };
  keys_.resize(tasks.size());
  for (std::uint32_t k = 0; k < tasks.size(); ++k) {
    const bool needs_factoring = tasks[k].b.data != nullptr && tasks[k].factor == nullptr;
    keys_[k] = needs_factoring ? first_user(k) : k;
  }
  if (!std::ranges::is_sorted(keys_)) reorder_by_key(tasks, tasks.size());
}

void Scheduler::sort_largest_first(std::vector<Task>& tasks) {
  if (std::ranges::is_sorted(tasks, std::greater{}, &Task::n)) return;
  const std::int32_t largest = std::ranges::max_element(tasks, {}, &Task::n)->n;
  keys_.resize(tasks.size());
  std::ranges::transform(tasks, keys_.begin(), [&](const Task& task) { return largest - task.n; });
  reorder_by_key(tasks, largest);
}

/// Sets each task's key to its device. Host tasks come last, largest first, each to the device with the least work;
/// but one follows a task with the same B for as long as that device has no more than its fair share.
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
  double fair_share = 0;
  for (const Task& task : tasks) fair_share += core::cost(task.n) / static_cast<double>(devices.size());
  for (std::size_t task = 0; task < tasks.size(); ++task) {
    if (keys_[task] != anywhere) continue;
    const bool follows = task > 0 && core::share_b(tasks[task - 1], tasks[task]) &&
                         loads_[keys_[task - 1]] + core::cost(tasks[task].n) <= fair_share;
    assign(task, follows ? keys_[task - 1] : std::ranges::min_element(loads_) - loads_.begin());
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
  if (!share.empty()) check_fit(share.front(), *devices[device], settings);
  for (std::span<Task> waiting = share; !waiting.empty();) {
    const std::size_t size =
        without_parting_a_run(waiting, devices[device]->next_group_size(waiting, share.size(), settings));
    groups_.push_back({.tasks = waiting.first(size), .device = device});
    waiting = waiting.subspan(size);
  }
}

}  // namespace batcheig::dispatch
