// From a caller's list of problems to checked stacks.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <vector>

#include "core/check.hpp"
#include "core/stack_list.hpp"

namespace batcheig::core {

/// Whether `problem` is `model` with its arrays `steps` of the stack's strides further on. It then passes the checks
/// that the model has passed, and comparing takes a fraction of their time.
template <class T>
inline bool repeats(const Problem<T>& model, const Problem<T>& problem, const Stack& stack, Index steps) {
  const auto follows = [steps](const void* x, const void* y, Index stride) {
    return reinterpret_cast<std::uintptr_t>(y) - reinterpret_cast<std::uintptr_t>(x) ==
           static_cast<std::uintptr_t>(steps * stride);
  };
  const auto matches = [&](const auto& x, const auto& y, Index stride) {
    return follows(x.data, y.data, stride) && x.n == y.n && x.ld == y.ld && x.layout == y.layout;
  };
  const Selection& x = model.select;
  const Selection& y = problem.select;
  const T* vectors = problem.vectors.data;
  return matches(model.a, problem.a, stack.a.stride) && matches(model.b, problem.b, stack.b.stride) &&
         matches(model.vectors, problem.vectors, stack.vectors.stride) &&
         follows(model.values, problem.values, stack.values.stride) && model.factor == problem.factor &&
         model.triangle == problem.triangle && x.first == y.first && x.last == y.last && x.lower == y.lower &&
         x.upper == y.upper && x.by_value == y.by_value &&
         (vectors == nullptr || (vectors != problem.a.data && vectors != problem.b.data));
}

/// A List has a size() and an operator[] that gives a Problem. Throws InvalidProblem.
template <class List>
void check_list(const List& problems, const Checker& checker, std::vector<Stack>& stacks) {
  using T = typename std::remove_cvref_t<decltype(problems[0])>::Scalar;
  StackList list(stacks, sizeof(T), sizeof(Real<T>));
  for (std::size_t k = 0; k < problems.size(); ++k) {
    const Problem<T> model = problems[k];
    const auto checked = check_problem(model, k, checker);
    if (!checked) continue;
    list.add(*checked);
    Stack& last = stacks.back();
    if (last.count == 1) continue;
    Index steps = 1;
    for (; k + 1 < problems.size() && repeats(model, problems[k + 1], last, steps); ++k) ++steps;
    last.count += static_cast<std::uint32_t>(steps - 1);
  }
}

}  // namespace batcheig::core
