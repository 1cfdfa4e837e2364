// Every stage of a solve in one kernel. A block is one warp, which holds several problems in shared memory.
#pragma once

#include "kernels/io/stack.cuh"
#include "kernels/tiny/jacobi.cuh"
#include "kernels/tiny/load.cuh"
#include "kernels/tiny/ql.cuh"
#include "kernels/tiny/standard_form.cuh"
#include "kernels/tiny/store.cuh"
#include "kernels/tiny/tiny.hpp"
#include "kernels/tiny/tridiagonalise.cuh"

namespace batcheig::kernels::tiny {

/// Past the end of the group, a problem with nothing to do.
template <class T>
BATCHEIG_DEVICE ProblemDescriptor<T> problem_of(const TinyGroup<T>& group, int k) {
  if (k >= group.stack.count) return {};
  return group.table != nullptr ? hw::in_global(group.table)[k] : member_of(group.stack, k);
}

/// How far a problem has come. Only its first failure counts, and the stages after that pass it by.
struct Outcome {
  Info info;
  int exponent = 0;  ///< The eigenvalues have been divided by two to this power.

  [[nodiscard]] BATCHEIG_DEVICE bool ok() const { return info.status == Status::ok; }
  [[nodiscard]] BATCHEIG_DEVICE int rows_left(int n) const { return ok() ? n : 0; }

  BATCHEIG_DEVICE void fail_if(bool failed, const Info& reason) {
    if (failed && ok()) info = reason;
  }
};

template <class Class, class T>
BATCHEIG_DEVICE void load(const Shared<Class, T>& shared, const ProblemDescriptor<T>& problem, ProblemType type,
                          Outcome& outcome) {
  const int n = outcome.rows_left(problem.n);
  const int b_rows = problem.b.data != nullptr ? n : 0;
  fetch(problem.a, n, shared.a);
  fetch(problem.b, b_rows, shared.b);
  hw::await_copies();
  hw::sync_warp();

  const bool b_is_finite = !hw::any_in_warp(b_rows != 0) || scale_b(shared, b_rows, problem.b.conjugated);
  const BasisScaling<Class> basis{shared.exponents, b_rows, exponent_for_a(1, type)};
  outcome.exponent = largest_exponent(shared.a, n, basis);
  scale(shared.a, n, problem.a.conjugated, basis, outcome.exponent);
  hw::sync_warp();
  outcome.fail_if(stands_for_not_finite(outcome.exponent), {Status::not_finite, Stage::load, 0, InputMatrix::a});
  outcome.fail_if(!b_is_finite, {Status::not_finite, Stage::load, 0, InputMatrix::b});
}

/// `rows` is zero for a problem without a B.
template <class Class, class T>
BATCHEIG_DEVICE void reduce_to_standard(const Shared<Class, T>& shared, int rows, ProblemType type, Outcome& outcome) {
  const Orders n(outcome.rows_left(rows));
  if (n.largest == 0) return;
  const int minor = factor_b(shared, n);
  outcome.fail_if(minor != 0, {Status::not_positive_definite, Stage::potrf, minor, InputMatrix::b});
  if (type == ProblemType::ax_bx) {
    divide_by_factor(shared, n);
  } else {
    multiply_by_factor(shared, n);
  }
}

template <class Class, class T>
BATCHEIG_DEVICE void reduce_to_tridiagonal(const Shared<Class, T>& shared, int rows, Outcome& outcome) {
  const Orders n(outcome.rows_left(rows));
  tridiagonalise(shared, n);
  hw::sync_warp();
  const int exponent = scale_tridiagonal(shared.tridiagonal, n.own);
  hw::sync_warp();
  outcome.exponent += exponent;
  outcome.fail_if(stands_for_not_finite(exponent), {Status::no_convergence, Stage::stedc});
}

/// Leaves W on the diagonal of T, and returns whether the iteration converged.
template <class Class, class T, class Vectors>
BATCHEIG_DEVICE bool diagonalise(const Shared<Class, T>& shared, int n, Vectors& vectors) {
  const int coupled = find_couplings(shared.tridiagonal, 0, n - 1);
  const bool needs_jacobi = Class::order > 2 && sweep_would_spread_penalties(shared.tridiagonal, coupled);
  bool converged = iterate_ql(shared, n, needs_jacobi ? 0 : coupled, vectors);
  if constexpr (Class::order > 2) {
    if (hw::any_in_warp(needs_jacobi)) converged &= iterate_jacobi(shared, Orders(needs_jacobi ? n : 0), vectors);
  }
  return converged;
}

template <class Class, class T>
BATCHEIG_DEVICE void find_pairs(const Shared<Class, T>& shared, const ProblemDescriptor<T>& problem, ProblemType type,
                                bool wants_vectors, Outcome& outcome) {
  RegisterRows<Class, Real<T>> s;
  NoRows no_rows;
  const int rows = outcome.rows_left(problem.n);
  const bool converged = wants_vectors ? diagonalise(shared, rows, s) : diagonalise(shared, rows, no_rows);
  outcome.fail_if(!converged, {Status::no_convergence, Stage::stedc});

  const Orders n(outcome.rows_left(rows));
  rank_eigenvalues(shared, n.own);
  bool finite = write_values(shared, problem, n.own, outcome.exponent);
  if (wants_vectors) finite &= write_vectors(shared, problem, n, type, s);
  outcome.fail_if(Class::max_over_problem(int{!finite}) != 0, {Status::not_finite, Stage::store});
}

template <class Class, class T, int MinBlocks>
BATCHEIG_KERNEL(warp_size, MinBlocks)
void solve_kernel(const TinyGroup<T> group) {
  const bool wants_vectors = group.stack.vectors.data != nullptr;
  const bool any_b = group.stack.b.data != nullptr;
  const Shared<Class, T> shared(lay_out_shared<Regions<Class, T>>(group.stack.n, any_b, wants_vectors), wants_vectors);
  const int k = hw::block_x() * Class::problems + Class::problem();
  const ProblemDescriptor<T> problem = problem_of(group, k);

  Outcome outcome{problem.info};
  load(shared, problem, group.type, outcome);
  reduce_to_standard(shared, problem.b.data != nullptr ? problem.n : 0, group.type, outcome);
  reduce_to_tridiagonal(shared, problem.n, outcome);
  find_pairs(shared, problem, group.type, wants_vectors, outcome);

  hw::sync_warp();  // NaN may replace what another lane has written.
  if (!outcome.ok()) write_not_a_number<Class>(problem, wants_vectors);
  if (k < group.stack.count && Class::is_leader()) report(group.output, k, outcome.info);
}

template <int Order, int Lanes, class T>
void launch_class(const TinyGroup<T>& group) {
  using Class = SizeClass<Order, Lanes>;
  // A thread holds its rows of S, and later half of them, a vector and a reflector. 64 registers do for the rest.
  constexpr int s_bytes = Class::slices * Order * sizeof(Real<T>);
  constexpr int words = greater<int>(s_bytes, s_bytes / 2 + 2 * Order * sizeof(T)) / 4;
  constexpr int min_blocks = 65536 / (warp_size * lesser(round_up(words + 64, 8), 256)) / 4 * 4;
  const StackDescriptor<T>& stack = group.stack;
  const LaunchShape shape{(stack.count - 1) / Class::problems + 1, 1, warp_size,
                          bytes_of<Regions<Class, T>>(stack.n, stack.b.data != nullptr, stack.vectors.data != nullptr)};
  hw::launch(solve_kernel<Class, T, min_blocks>, shape, group.queue, group);
}

}  // namespace batcheig::kernels::tiny
