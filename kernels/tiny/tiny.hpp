// Problems so small that several share a warp: one launch solves them all, without workspace.
#pragma once

#include "kernels/queue.hpp"
#include "kernels/stack.hpp"

namespace batcheig::kernels {

inline constexpr int tiny_limit = 16;

template <class T>
struct TinyGroup {
  StackDescriptor<T> stack;  ///< Always gives the count, the largest n, and whether there is any B and any vectors.
  const ProblemDescriptor<T>* table = nullptr;  ///< If not null, the problems, in place of the stack's members.
  ProblemType type = ProblemType::ax_bx;
  InfoOutput output;
  Queue queue;
};

/// A problem's results depend neither on the rest of its group nor on the group's size.
template <class T>
void solve_tiny(const TinyGroup<T>& group);

}  // namespace batcheig::kernels
