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
    if (!stacks_.empty() && join(stacks_.back(), problem)) return;
    close();
    stacks_.push_back(problem);
  }

  /// Call this after the last problem.
  void close() {
    if (stacks_.empty() || stacks_.back().count == 1 || stacks_.back().count >= least_joined) return;
    const Stack few = stacks_.back();
    stacks_.pop_back();
    for (std::size_t k = 0; k < few.count; ++k) stacks_.push_back(few.member(k));
  }

 private:
  /// A few separate allocations are often evenly spaced by chance, and those between may be of another kind of memory.
  static constexpr std::uint32_t least_joined = 16;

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

  /// The second problem sets the strides, and each later one must keep to them.
  bool join(Stack& stack, const Stack& next) const {
    if (next.index != stack.index + stack.count || !alike(stack, next)) return false;
    const auto fits = [&](const auto& array, const auto& of_next, Index unit) {
      const Index bytes = distance(array, of_next);
      return stack.count > 1 ? bytes == stack.count * array.stride : bytes >= 0 && bytes % unit == 0;
    };
    const bool even = fits(stack.a, next.a, entry_bytes_) && fits(stack.b, next.b, entry_bytes_) &&
                      fits(stack.vectors, next.vectors, entry_bytes_) && fits(stack.values, next.values, real_bytes_);
    if (!even) return false;
    if (++stack.count == 2) {
      stack.a.stride = distance(stack.a, next.a);
      stack.b.stride = distance(stack.b, next.b);
      stack.vectors.stride = distance(stack.vectors, next.vectors);
      stack.values.stride = distance(stack.values, next.values);
    }
    return true;
  }

  std::vector<Stack>& stacks_;
  Index entry_bytes_;
  Index real_bytes_;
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
