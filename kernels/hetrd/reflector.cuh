// Householder reflectors, in LAPACK's convention.
#pragma once

#include "kernels/common/workspace.cuh"

namespace batcheig::kernels {

/// H = I - tau v v^H with H^H x = beta e_0, where v_0 = 1 and v_i = scale x_i.
template <class T>
struct Reflector {
  T tau;
  T scale;
  Real<T> beta;
};

/// The hardware's reciprocal and root flush subnormal numbers, so rounding must not carry a square down to them.
template <class R>
inline constexpr R least_kept_square = 4 * Limits<R>::smallest;

/// `head` is x_0. Scaling has made the matrix's norm at least 1 / 4n, so a column whose square is near underflow is far
/// below rounding and is dropped. One near overflow gives NaN, which stedc reports.
template <class T>
BATCHEIG_DEVICE Reflector<T> make_reflector(T head, Real<T> norm_squared) {
  using R = Real<T>;
  if (norm_squared < least_kept_square<R>) return {};
  if (norm_squared > Limits<R>::largest * Limits<R>::epsilon) norm_squared = not_a_number<R>();
  const R signed_inverse = std::copysign(inverse_root(norm_squared), real(head));
  const R beta = -norm_squared * signed_inverse;
  const T pivot = head - from_real<T>(beta);
  return {pivot * signed_inverse, conj(pivot) * reciprocal(abs_squared(pivot)), beta};
}

/// H^H A H = A - v w^H - w v^H. This gives the entries of w from those of v and y = A v.
template <class T>
struct UpdateVector {
  T tau;
  Real<T> shift;

  BATCHEIG_DEVICE UpdateVector(T reflector_tau, Real<T> v_dot_y)
      : tau(reflector_tau), shift(abs_squared(reflector_tau) * v_dot_y / 2) {}

  BATCHEIG_DEVICE T operator()(T v, T y) const { return tau * y - v * shift; }
};

/// Where hetrd puts its results.
template <class T>
struct Reduction {
  View<T> reflectors;
  T* tau;
  Real<T>* diagonal;
  Real<T>* subdiagonal;

  /// For the trailing matrix that starts at (start, start).
  BATCHEIG_DEVICE Reduction(const ProblemDescriptor<T>& problem, int start)
      : reflectors(workspace_of(problem).matrix.from(start, start)),
        tau(workspace_of(problem).tau + start),
        diagonal(hw::in_global(problem.tridiagonal) + start),
        subdiagonal(diagonal + problem.n) {}

  BATCHEIG_DEVICE void record(int column, Real<T> diagonal_entry, const Reflector<T>& reflector) const {
    diagonal[column] = diagonal_entry;
    subdiagonal[column] = reflector.beta;
    tau[column] = reflector.tau;
  }
};

}  // namespace batcheig::kernels
