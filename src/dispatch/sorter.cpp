#include "dispatch/sorter.hpp"

#include <algorithm>
#include <bit>
#include <functional>
#include <limits>
#include <numeric>

namespace batcheig::dispatch {
namespace {

using core::Task;

constexpr std::uint32_t unused = std::numeric_limits<std::uint32_t>::max();

std::uintptr_t address_of_b(const Task& task) { return reinterpret_cast<std::uintptr_t>(task.b.data); }

}  // namespace

void Sorter::sort(std::vector<Task>& tasks) {
  gather_shared_b(tasks);
  sort_largest_first(tasks);
}

/// A counting sort: tasks are large and keys are few, so each task moves once.
std::span<const std::size_t> Sorter::sort_by(std::vector<Task>& tasks, std::span<const std::uint32_t> keys,
                                             std::size_t key_count) {
  ends_.assign(key_count, 0);
  for (const std::uint32_t key : keys) ++ends_[key];
  std::exclusive_scan(ends_.begin(), ends_.end(), ends_.begin(), std::size_t{0});
  reordered_.resize(tasks.size());
  for (std::size_t task = 0; task < tasks.size(); ++task) reordered_[ends_[keys[task]]++] = tasks[task];
  // Either may be the next to hold the tasks of a larger batch.
  reordered_.reserve(tasks.capacity());
  tasks.swap(reordered_);
  return ends_;
}

/// Moves each task up behind the first one with the same B. The sorts that follow are stable, and keep them together.
void Sorter::gather_shared_b(std::vector<Task>& tasks) {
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
  if (!std::ranges::is_sorted(keys_)) sort_by(tasks, keys_, tasks.size());
}

void Sorter::sort_largest_first(std::vector<Task>& tasks) {
  if (std::ranges::is_sorted(tasks, std::greater{}, &Task::n)) return;
  const std::int32_t largest = std::ranges::max_element(tasks, {}, &Task::n)->n;
  keys_.resize(tasks.size());
  std::ranges::transform(tasks, keys_.begin(), [&](const Task& task) { return largest - task.n; });
  sort_by(tasks, keys_, largest);
}

}  // namespace batcheig::dispatch
