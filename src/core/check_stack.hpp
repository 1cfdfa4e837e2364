// From a caller's stack to a checked one, in a time that does not depend on the count.
#pragma once

#include <cstddef>
#include <optional>
#include <stdexcept>
#include <string>

#include "batcheig/factor.hpp"
#include "batcheig/stack.hpp"
#include "core/check.hpp"

namespace batcheig::core {

template <class T>
bool has_own_factors(const batcheig::Stack<T>& stack) {
  return stack.factors != nullptr && stack.factor_count != 1;
}

/// Problem k of a stack, as a list would have it. A null pointer stays null, for the checks to complain about.
template <class T>
Problem<T> problem_of(const batcheig::Stack<T>& stack, Index k) {
  const auto at = [k](auto* data, Index stride) { return data == nullptr ? nullptr : data + k * stride; };
  const auto view = [&]<class Entry>(const StackView<Entry>& matrices) {
    return MatrixView<Entry>{at(matrices.data, matrices.stride), stack.n, matrices.ld, matrices.layout};
  };
  const bool has_b = stack.b.data != nullptr || stack.b.ld != 0;
  return {.a = view(stack.a),
          .b = has_b ? view(stack.b) : MatrixView<const T>{},
          .factor = at(stack.factors, has_own_factors(stack) ? 1 : 0),
          .triangle = stack.triangle,
          .select = stack.select,
          .values = at(stack.values, stack.values_stride),
          .vectors = view(stack.vectors)};
}

/// Checks what a stack has beyond its first problem. Throws std::invalid_argument.
template <class T>
void check_counts_and_strides(const batcheig::Stack<T>& stack) {
  const auto refuse = [](const char* field, Index value, const std::string& rule) {
    throw std::invalid_argument(std::string(field) + " is " + std::to_string(value) + ", but must " + rule);
  };
  if (stack.count < 0 || stack.count > static_cast<Index>(max_batch_size)) {
    refuse("count", stack.count, "be from 0 to " + std::to_string(max_batch_size));
  }
  if (stack.factors == nullptr && stack.factor_count != 0)
    refuse("factor_count", stack.factor_count, "be 0 without factors");
  if (has_own_factors(stack) && stack.factor_count != stack.count) {
    refuse("factor_count", stack.factor_count, "be 1 or the count, " + std::to_string(stack.count));
  }
  // No array can be larger, and offsets in bytes then cannot overflow.
  const Index longest = (Index{1} << 56) / std::max<Index>(stack.count - 1, 1);
  const auto check_stride = [&](const char* field, Index stride) {
    if (stack.count > 1 && stride < 0) refuse(field, stride, "not be negative");
    if (stack.count > 1 && stride > longest) refuse(field, stride, "be at most " + std::to_string(longest));
  };
  check_stride("a.stride", stack.a.stride);
  check_stride("b.stride", stack.b.stride);
  check_stride("values_stride", stack.values_stride);
  check_stride("vectors.stride", stack.vectors.stride);
}

/// Checks the first problem, which speaks for all but their factors. Returns nothing if no pair is selected.
template <class T>
std::optional<Stack> check_stack(const batcheig::Stack<T>& stack, const Checker& checker) {
  check_counts_and_strides(stack);
  if (stack.count == 0) return {};
  std::optional<Stack> checked = check_problem(problem_of(stack, 0), 0, checker);
  if (!checked || stack.count == 1) return checked;

  constexpr auto entry_bytes = static_cast<Index>(sizeof(T));
  checked->count = static_cast<std::uint32_t>(stack.count);
  checked->a.stride = stack.a.stride * entry_bytes;
  checked->b.stride = stack.b.stride * entry_bytes;
  checked->vectors.stride = stack.vectors.stride * entry_bytes;
  checked->values.stride = stack.values_stride * static_cast<Index>(sizeof(Real<T>));
  return checked;
}

}  // namespace batcheig::core
