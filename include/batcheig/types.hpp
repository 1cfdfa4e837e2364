// The vocabulary of the C++ interface. Every number here is part of the ABI and equals its C counterpart.
#pragma once

#include <complex>
#include <cstdint>

namespace batcheig {

using Index = std::int64_t;

/// How one problem ended.
enum class Status : std::int32_t {
  ok = 0,
  not_finite = 1,             ///< NaN or Inf in the named triangle, or a result that the type cannot hold.
  not_positive_definite = 2,  ///< B has no Cholesky factor.
  no_convergence = 3,
  output_too_small = 4,  ///< More eigenvalues lie in the interval than the outputs have room for.
  out_of_memory = 5,
  device_failure = 6,
  cancelled = 7,
  invalid_size = 8,  ///< In a stream-ordered call, a size that was read on the device is outside its bound.
};

/// The input that made a problem fail.
enum class InputMatrix : std::int32_t { none = 0, a = 1, b = 2 };

/// The steps of a solve, in order.
enum class Stage : std::int32_t {
  none = 0,
  load = 1,   ///< Reading, checking and scaling A and B.
  potrf = 2,  ///< B = L L^H.
  hegst = 3,  ///< C = L^-1 A L^-H, or L^H A L for types 2 and 3.
  hetrd = 4,  ///< C = Q T Q^H with T real and tridiagonal.
  stedc = 5,  ///< T = S W S^T.
  unmtr = 6,  ///< Y = Q S.
  trsm = 7,   ///< Z = L^-H Y, or L Y for type 3.
  store = 8,  ///< Undoing the scaling and writing the results.
};
inline constexpr int stage_count = 9;

/// LAPACK's ITYPE. Eigenvectors satisfy Z^H B Z = I for types 1 and 2, and Z^H B^-1 Z = I for type 3.
enum class ProblemType : std::int32_t {
  ax_bx = 1,  ///< A x = lambda B x.
  abx_x = 2,  ///< A B x = lambda x.
  bax_x = 3,  ///< B A x = lambda x.
};

enum class Backend : std::int32_t { automatic = 0, cpu = 1, cuda = 2 };

/// Where the CUDA backend solves the tridiagonal problems.
enum class Tridiagonal : std::int32_t { automatic = 0, host = 1, device = 2 };

enum class Triangle : std::int32_t { lower = 0, upper = 1 };

enum class Layout : std::int32_t { column_major = 0, row_major = 1 };

namespace detail {
template <class T>
struct RealOf {
  using type = T;
};
template <class R>
struct RealOf<std::complex<R>> {
  using type = R;
};
}  // namespace detail

/// The type of the eigenvalues of a matrix of T.
template <class T>
using Real = typename detail::RealOf<T>::type;

}  // namespace batcheig
