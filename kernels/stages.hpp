// The stages of the GPU pipeline. Each enqueues its kernels for a whole group and returns at once.
//
//   on chip:  reduce_on_chip                 stedc   finish_on_chip
//   blocked:  load, potrf, hegst, hetrd      stedc   unmtr, trsm, store
//
// Without vectors, bisect and store follow hetrd. Types 2 and 3, and a cutoff, wrap either path in a change of basis.
#pragma once

#include <cstddef>

#include "kernels/problem.hpp"

#define BATCHEIG_INSTANTIATE_STAGE(stage)            \
  template void stage(const Group<float>&);          \
  template void stage(const Group<double>&);         \
  template void stage(const Group<Complex<float>>&); \
  template void stage(const Group<Complex<double>>&);

namespace batcheig::kernels {

/// The largest n of the on-chip path. All problems of a group lie on one side of it.
template <class T>
int on_chip_limit(const DeviceLimits& limits);

/// The largest n of the blocked path.
template <class T>
int blocked_limit(const DeviceLimits& limits);

/// The size of ProblemDescriptor::workspace, a multiple of workspace_alignment.
template <class T>
std::size_t workspace_bytes(int n, bool on_chip);

/// The size of a workspace in which B is only factored, and of one that `verify` can use. Both are such multiples too.
template <class T>
std::size_t factor_bytes(int n);
template <class T>
std::size_t verification_bytes(int n);

/// load, potrf, hegst and hetrd in one launch.
template <class T>
void reduce_on_chip(const Group<T>& group);

/// unmtr, trsm and store in one launch.
template <class T>
void finish_on_chip(const Group<T>& group);

/// Checks A and B, and copies them into the workspace, scaled by powers of two.
template <class T>
void load(const Group<T>& group);

/// B = L L^H.
template <class T>
void potrf(const Group<T>& group);

/// C = L^-1 A L^-H.
template <class T>
void hegst(const Group<T>& group);

/// C = Q T Q^H. Writes ProblemDescriptor::tridiagonal, as zeros for a problem that has failed.
template <class T>
void hetrd(const Group<T>& group);

/// The wanted eigenpairs (W, S) of T, from ProblemDescriptor::tridiagonal to ProblemDescriptor::eigenpairs. Whoever
/// does this step, here or on the host, reports a failure by making the first eigenvalue NaN.
template <class T>
void stedc(const Group<T>& group);

/// In place of stedc: the wanted eigenvalues alone.
template <class T>
void bisect(const Group<T>& group);

/// Y = Q S.
template <class T>
void unmtr(const Group<T>& group);

/// Z = L^-H Y.
template <class T>
void trsm(const Group<T>& group);

/// Undoes the scaling, and writes the caller's outputs and Group::infos.
template <class T>
void store(const Group<T>& group);

/// After hetrd: narrows ProblemDescriptor::first and ProblemDescriptor::pairs to the eigenvalues that lie in each
/// problem's interval.
template <class T>
void select_intervals(const Group<T>& group);

/// After store: moves values that rounding has put outside their interval into it, and fills the unused room with NaN.
template <class T>
void finish_intervals(const Group<T>& group);

/// After store: measures the outputs of the problems that succeeded. `accuracies` may be mapped host memory.
template <class T>
void verify(const Group<T>& group, Accuracy<T>* accuracies);

/// Writes the lower triangle of the caller's L, from the workspace in which B was factored.
template <class T>
void copy_factor(std::byte* factor, int n, const OutputMatrix<T>& to, bool conjugated, const Queue& queue);

// A change of basis. X is L for types 2 and 3; for type 1 it is what weigh_basis has left in the place of L, with the
// `count` of the problem that did so as its number of columns. The standard problems that these stages pose have their
// inputs and outputs in the problem's memory, and still need memory of their own.

/// After load, for problems without an A: E B E, where E = diag(B)^-1/2.
template <class T>
void scale_to_unit_diagonal(const Group<T>& group);

/// E B E = U S U^H.
template <class T>
ProblemDescriptor<T> overlap_problem(const ProblemDescriptor<T>& problem);

/// X = E U S^-1/2, for the first ProblemDescriptor::pairs pairs that the overlap problem returned.
template <class T>
void weigh_basis(const Group<T>& group);

/// After load: C = X^H A X.
template <class T>
void project(const Group<T>& group);

/// C = Y W Y^H. It leaves Y where trsm wants it for type 2, and otherwise where `expand` does.
template <class T>
ProblemDescriptor<T> projected_problem(const ProblemDescriptor<T>& problem, ProblemType type);

/// Z = X Y, ready for store.
template <class T>
void expand(const Group<T>& group);

}  // namespace batcheig::kernels
