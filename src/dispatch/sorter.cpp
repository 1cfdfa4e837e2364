#include "dispatch/sorter.hpp"

#include <algorithm>
#include <bit>
#include <functional>
#include <limits>
#include <numeric>

#include "core/stack_list.hpp"

namespace batcheig::dispatch {
namespace {

using core::Stack;

constexpr std::uint32_t unused = std::numeric_limits<std::uint32_t>::max();

std::uintptr_t address_of_b(const Stack& stack) { return reinterpret_cast<std::uintptr_t>(stack.b.data); }

}  // namespace

void Sorter::sort(std::vector<Stack>& stacks) {
  split_where_b_repeats(stacks);
  gather_shared_b(stacks);
  sort_largest_first(stacks);
}

/// A counting sort: stacks are large and keys are few, so each stack moves once.
std::span<const std::size_t> Sorter::sort_by(std::vector<Stack>& stacks, std::span<const std::uint32_t> keys,
                                             std::size_t key_count) {
  ends_.assign(key_count, 0);
  for (const std::uint32_t key : keys) ++ends_[key];
  std::exclusive_scan(ends_.begin(), ends_.end(), ends_.begin(), std::size_t{0});
  reordered_.resize(stacks.size());
  for (std::size_t stack = 0; stack < stacks.size(); ++stack) reordered_[ends_[keys[stack]]++] = stacks[stack];
  // Either may be the next to hold the stacks of a larger batch.
  reordered_.reserve(stacks.capacity());
  stacks.swap(reordered_);
  return ends_;
}

/// Two stacks whose B arrays overlap, such as those of two spins, probably share them problem by problem.
void Sorter::split_where_b_repeats(std::vector<Stack>& stacks) {
  const auto has_many_b = [](const Stack& stack) { return stack.must_factor() && !stack.has_one_b(); };
  if (stacks.size() == 1 || std::ranges::none_of(stacks, has_many_b)) return;

  b_ranges_.clear();
  for (const Stack& stack : stacks) {
    if (stack.must_factor()) b_ranges_.emplace_back(address_of_b(stack), address_of_b(stack.member(stack.count - 1)));
  }
  std::ranges::sort(b_ranges_);
  const auto overlap = [](const auto& x, const auto& y) {
    return x.second >= y.first && (x.first < x.second || y.first < y.second);
  };
  if (std::ranges::adjacent_find(b_ranges_, overlap) != b_ranges_.end())
    core::split_into_problems(stacks, reordered_, has_many_b);
}

/// Moves each stack up behind the first one with the same B. The sorts that follow are stable, and keep them together.
void Sorter::gather_shared_b(std::vector<Stack>& stacks) {
  if (std::ranges::is_sorted(stacks, {}, address_of_b)) return;

  // A hash table with linear probing, at most half full.
  const int bits = static_cast<int>(std::bit_width(2 * stacks.size()));
  first_users_.assign(std::size_t{1} << bits, unused);
  const auto first_user = [&](std::uint32_t k) {
    constexpr std::uint64_t golden_ratio = 0x9E3779B97F4A7C15;
    std::size_t slot = (address_of_b(stacks[k]) + stacks[k].n) * golden_ratio >> (64 - bits);
    while (first_users_[slot] != unused && !core::share_b(stacks[first_users_[slot]], stacks[k])) {
      slot = (slot + 1) & (first_users_.size() - 1);
    }
    if (first_users_[slot] == unused) first_users_[slot] = k;
    return first_users_[slot];
  };
  keys_.resize(stacks.size());
  for (std::uint32_t k = 0; k < stacks.size(); ++k) {
    keys_[k] = stacks[k].has_one_b() ? first_user(k) : k;
  }
  if (!std::ranges::is_sorted(keys_)) sort_by(stacks, keys_, stacks.size());
}

void Sorter::sort_largest_first(std::vector<Stack>& stacks) {
  if (std::ranges::is_sorted(stacks, std::greater{}, &Stack::n)) return;
  const std::int32_t largest = std::ranges::max_element(stacks, {}, &Stack::n)->n;
  keys_.resize(stacks.size());
  std::ranges::transform(stacks, keys_.begin(), [&](const Stack& stack) { return largest - stack.n; });
  sort_by(stacks, keys_, largest);
}

}  // namespace batcheig::dispatch
