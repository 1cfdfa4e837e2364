// The stages of the GPU pipeline. Each enqueues its kernels for a whole group and returns at once.
//
//   on chip:  reduce_on_chip                 stedc   finish_on_chip
//   blocked:  load, potrf, hegst, hetrd      stedc   unmtr, trsm, store
#pragma once

#include <cstddef>

#include "kernels/job.hpp"

#define BATCHEIG_INSTANTIATE_STAGE(stage)            \
  template void stage(const Group<float>&);          \
  template void stage(const Group<double>&);         \
  template void stage(const Group<Complex<float>>&); \
  template void stage(const Group<Complex<double>>&);

namespace batcheig::kernels {

/// The largest n of the on-chip path. All jobs of a group lie on one side of it.
template <class T>
int on_chip_limit(const DeviceLimits& limits);

/// The largest n of the blocked path.
template <class T>
int blocked_limit(const DeviceLimits& limits);

/// The size of Job::workspace, a multiple of workspace_alignment.
template <class T>
std::size_t workspace_bytes(int n, bool on_chip);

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

/// C = Q T Q^H. Writes Job::tridiagonal, as zeros for a job that has failed.
template <class T>
void hetrd(const Group<T>& group);

/// The wanted eigenpairs (W, S) of T, from Job::tridiagonal to Job::eigenpairs. Whoever does this step, here or on the
/// host, reports a failure by making the first eigenvalue NaN.
template <class T>
void stedc(const Group<T>& group);

/// Y = Q S.
template <class T>
void unmtr(const Group<T>& group);

/// Z = L^-H Y.
template <class T>
void trsm(const Group<T>& group);

/// Undoes the scaling, and writes the caller's outputs and Group::verdicts.
template <class T>
void store(const Group<T>& group);

}  // namespace batcheig::kernels
