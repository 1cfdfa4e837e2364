// The stages of the GPU pipeline. Each enqueues its kernels for a whole group and returns at once.
//
//   on chip:    describe   reduce_on_chip              stedc   finish_on_chip       conclude
//   one stage:  describe   load, potrf, hegst, hetrd   stedc   unmtr, trsm, store   conclude
//
// Two stages have he2hb and hb2st in the place of hetrd, and unmtr_hb2st and unmtr_he2hb in that of unmtr.
// Without vectors, bisect and store follow hetrd. Types 2 and 3, and a cutoff, wrap either path in a change of basis.
#pragma once

#include <cstddef>
#include <span>

#include "kernels/group.hpp"
#include "kernels/placement.hpp"

#define BATCHEIG_INSTANTIATE_STAGE(stage)            \
  template void stage(const Group<float>&);          \
  template void stage(const Group<double>&);         \
  template void stage(const Group<Complex<float>>&); \
  template void stage(const Group<Complex<double>>&);

namespace batcheig::kernels {

/// That of the oldest GPU that the kernels were compiled for, as 10 major + minor.
int least_compute_capability();

/// For DeviceLimits, on a GPU of this compute capability.
bool has_early_launch(int capability);

/// The largest n of the on-chip path.
template <class T>
int on_chip_limit(const DeviceLimits& limits);

/// The largest n of any path. Offsets within one of its matrices fit in 32 bits.
inline constexpr int largest_order = 32768;

/// The largest n of the one-stage path.
template <class T>
int one_stage_limit(const DeviceLimits& limits);

/// The size of ProblemDescriptor::workspace, a multiple of workspace_alignment.
template <class T>
std::size_t workspace_bytes(int n, bool on_chip);

/// The same for two stages, and no smaller than for one.
template <class T>
std::size_t two_stage_workspace_bytes(int n);

/// The size of a workspace in which B is only factored, and of one that `verify` can use. Both are such multiples too.
template <class T>
std::size_t factor_bytes(int n);
template <class T>
std::size_t verification_bytes(int n);

/// Writes the tables for `problems` problems. More than one stack must be in mapped host memory until that is done.
template <class T>
void describe(std::span<const PlacedStack<T>> stacks, int problems, const Tables<T>& tables, const Queue& queue);

/// After describe: gives problems their kept factors.
template <class T>
void attach_factors(const Group<T>& group, std::span<const FactorRun> factors);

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

/// C = Q T Q^H. Writes ProblemDescriptor::tridiagonal.
template <class T>
void hetrd(const Group<T>& group);

/// C = Q1 B Q1^H, with B a band matrix.
template <class T>
void he2hb(const Group<T>& group);

/// B = Q2 T Q2^H. Writes ProblemDescriptor::tridiagonal.
template <class T>
void hb2st(const Group<T>& group);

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

/// Y = Q Y, in BackTransform::vectors. Q is the product of n - offset reflectors: number k has tau[k], and its vector
/// lies in column k of the workspace's matrix, from a stored 1 in row k + offset down.
template <class T>
void apply_reflectors(const Group<T>& group, int offset);

/// Y = Q2 S.
template <class T>
void unmtr_hb2st(const Group<T>& group);

/// Y = Q1 Y.
template <class T>
void unmtr_he2hb(const Group<T>& group);

/// Z = L^-H Y.
template <class T>
void trsm(const Group<T>& group);

/// Undoes the scaling, and writes the outputs of the problems that have not failed.
template <class T>
void store(const Group<T>& group);

/// Reports how each problem ended, and fills whatever it has not found with NaN. `intervals` may be null.
template <class T>
void conclude(const Group<T>& group, const Interval<Real<T>>* intervals, const InfoOutput& output);

/// After hetrd: narrows each problem's pairs to those in its interval. `owners` is null unless they are projections.
template <class T>
void select_intervals(const Group<T>& group, const ProblemDescriptor<T>* owners, Interval<Real<T>>* intervals);

/// The same for the eigenvalues above `lower`.
template <class T>
void select_above(const Group<T>& group, Real<T> lower);

/// After conclude: measures the outputs of the problems that succeeded. `standard` is the table whose tridiagonal
/// matrices have their spectra. `accuracies` may be mapped host memory.
template <class T>
void verify(const Group<T>& group, const ProblemDescriptor<T>* standard, Accuracy* accuracies);

/// Writes the lower triangle of the caller's L, from the workspace in which B was factored.
template <class T>
void copy_factor(std::byte* factor, int n, const OutputMatrix<T>& to, bool conjugated, const Queue& queue);

// A change of basis X, which is L for types 2 and 3, and a canonical basis in the place of L for a cutoff.

/// After load: C = X^H A X.
template <class T>
void project(const Group<T>& group);

/// Describes the standard problems C = Y W Y^H. Tells `intervals`, unless it is null, of their orders and pairs.
template <class T>
void pose_projections(const Group<T>& group, ProblemDescriptor<T>* projections, Interval<Real<T>>* intervals);

/// Once those are stored: each problem takes on the info and the count of pairs of its projection.
template <class T>
void take_projected_results(const Group<T>& group, ProblemDescriptor<T>* projections);

/// Z = X Y, ready for store.
template <class T>
void expand(const Group<T>& group);

// A cutoff.

/// After load: multiplies B's diagonal by 1 - cutoff. If potrf then succeeds, the cutoff drops nothing.
template <class T>
void lower_diagonal(const Group<T>& bases, double cutoff);

/// After load: describes the standard problems E B E = U S U^H, where E = diag(B)^-1/2.
template <class T>
void pose_overlap_problems(const Group<T>& bases, ProblemDescriptor<T>* overlaps);

/// Once those are stored: X = E U S^-1/2, for the pairs that they have found.
template <class T>
void form_canonical_bases(const Group<T>& bases, ProblemDescriptor<T>* overlaps);

/// After project: permutes C so that its diagonal falls in size.
template <class T>
void sort_projections(const Group<T>& group);

/// Before expand: undoes that in the rows of Y.
template <class T>
void unsort_vectors(const Group<T>& group);

}  // namespace batcheig::kernels
