// Gathers a caller's problems into stacks, in one pass.
#pragma once

#include <cstddef>
#include <cstdint>
#include <tuple>
#include <vector>

#include "core/stack.hpp"

namespace batcheig::core {

/// Joins lone problems that are alike and evenly spaced.
class StackList {
 public:
  /// `entry_bytes` and `real_bytes` are the sizes of an entry of a matrix and of an eigenvalue.
  StackList(std::vector<Stack>& stacks, Index entry_bytes, Index real_bytes)
      : stacks_(stacks), entry_bytes_(entry_bytes), real_bytes_(real_bytes) {}

  void add(const Stack& problem) {
    run_ = !stacks_.empty() && continues(stacks_.back(), problem) ? run_ + 1 : 1;
    if (run_ > least_joined) {
      ++stacks_.back().count;
    } else if (run_ < least_joined) {
      stacks_.push_back(problem);
    } else {
      join_run();
    }
  }

 private:
  /// Any two problems are evenly spaced, and three separate allocations often are.
  static constexpr std::uint32_t least_joined = 4;

  static bool alike(const Stack& x, const Stack& y) {
    const auto shape = [](const Stack& s) {
      return std::tie(s.n, s.first, s.pairs, s.factor, s.interval, s.a.ld, s.a.transposed, s.a.conjugated, s.b.ld,
                      s.b.transposed, s.b.conjugated, s.vectors.ld, s.vectors.transposed);
    };
    return shape(x) == shape(y) && (x.b.data == nullptr) == (y.b.data == nullptr);
  }

  template <class Array>
  static Index distance(const Array& from, const Array& to) {
    return static_cast<Index>(reinterpret_cast<std::uintptr_t>(to.data) - reinterpret_cast<std::uintptr_t>(from.data));
  }

  /// The second problem of a run sets the strides, and each later one must keep to them.
  bool continues(const Stack& last, const Stack& next) {
    if (next.index != last.index + last.count || !alike(last, next)) return false;
    const auto keeps_to = [&](Index& stride, const auto& array, const auto& of_next, Index unit) {
      const Index bytes = distance(array, of_next);
      if (run_ > 1) return bytes == last.count * stride;
      stride = bytes;
      return bytes >= 0 && (bytes & (unit - 1)) == 0;
    };
    return keeps_to(strides_.a, last.a, next.a, entry_bytes_) && keeps_to(strides_.b, last.b, next.b, entry_bytes_) &&
           keeps_to(strides_.vectors, last.vectors, next.vectors, entry_bytes_) &&
           keeps_to(strides_.values, last.values, next.values, real_bytes_);
  }

  /// All but the run's last problem are in the list.
  void join_run() {
    stacks_.resize(stacks_.size() - (least_joined - 2));
    Stack& stack = stacks_.back();
    stack.count = least_joined;
    stack.a.stride = strides_.a;
    stack.b.stride = strides_.b;
    stack.vectors.stride = strides_.vectors;
    stack.values.stride = strides_.values;
  }

  struct Strides {
    Index a = 0;
    Index b = 0;
    Index vectors = 0;
    Index values = 0;
  };

  std::vector<Stack>& stacks_;
  Index entry_bytes_;
  Index real_bytes_;
  std::uint32_t run_ = 0;  ///< The last problems that are evenly spaced.
  Strides strides_;
};

/// Replaces the stacks for which `splits` holds by their problems. `split` is scratch.
template <class Splits>
void split_into_problems(std::vector<Stack>& stacks, std::vector<Stack>& split, Splits splits) {
  split.clear();
  for (const Stack& stack : stacks) {
    if (stack.count == 1 || !splits(stack)) {
      split.push_back(stack);
      continue;
    }
    for (std::size_t k = 0; k < stack.count; ++k) split.push_back(stack.member(k));
  }
  stacks.assign(split.begin(), split.end());
}

}  // namespace batcheig::core
