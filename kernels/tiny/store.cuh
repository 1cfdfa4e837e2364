// From W and S to the caller's outputs. A problem's lanes take its pairs in turn, each with a whole vector in
// registers.
#pragma once

#include <cstdint>

#include "kernels/io/output.cuh"
#include "kernels/tiny/layout.cuh"

namespace batcheig::kernels::tiny {

/// Its first n entries are in use. Every loop is unrolled, so that no index depends on n.
template <class Class, class T>
struct RegisterVector {
  T entry[Class::order];
  int n;

  BATCHEIG_DEVICE RegisterVector(Interleaved<Class, Real<T>> from, int size) : n(size) {
    BATCHEIG_UNROLL
    for (int i = 0; i < Class::order; ++i) entry[i] = from_real<T>(i < n ? from[i] : 0);
  }

  /// x^H z over the first `count` entries, in two chains that overlap.
  [[nodiscard]] BATCHEIG_DEVICE T dot(Interleaved<Class, T> x, int count) const {
    T sums[2] = {};
    BATCHEIG_UNROLL
    for (int i = 0; i < count; ++i) add_product(sums[i % 2], conj(x[i]), entry[i]);
    return sums[0] + sums[1];
  }

  /// z += x factor over the first `count` entries.
  BATCHEIG_DEVICE void add_multiple(Interleaved<Class, T> x, int count, T factor) {
    BATCHEIG_UNROLL
    for (int i = 0; i < count; ++i) add_product(entry[i], x[i], factor);
  }

  /// z = Q z, for a z that is still real.
  BATCHEIG_DEVICE void apply_reflectors(Packed<Class, T> reflectors) {
    if (is_complex<T> && n > 1) entry[0] = reflectors(0, 1) * real(entry[0]);
    BATCHEIG_UNROLL
    for (int k = 2; k < Class::order; ++k) {
      if (k < n) add_multiple(reflectors.column(k), k, -(reflectors(k, k) * dot(reflectors.column(k), k)));
    }
  }

  /// z = U^-H z.
  BATCHEIG_DEVICE void solve_with_adjoint(Packed<Class, T> u, Interleaved<Class, Real<T>> inverse_diagonal) {
    BATCHEIG_UNROLL
    for (int k = 0; k < Class::order; ++k) {
      if (k < n) entry[k] = (entry[k] - dot(u.column(k), k)) * inverse_diagonal[k];
    }
  }

  /// z = U z.
  BATCHEIG_DEVICE void multiply(Packed<Class, T> u) {
    BATCHEIG_UNROLL
    for (int k = 0; k < Class::order; ++k) {
      if (k >= n) continue;
      add_multiple(u.column(k), k, entry[k]);
      entry[k] = entry[k] * real(u(k, k));
    }
  }

  /// Undoes the scaling of the basis, and returns whether the vector is still finite.
  BATCHEIG_DEVICE bool unscale(Interleaved<Class, std::int16_t> exponents, ProblemType type) {
    bool finite = true;
    BATCHEIG_UNROLL
    for (int i = 0; i < Class::order; ++i) {
      entry[i] = entry[i] * power_of_two<Real<T>>(i < n ? -exponent_for_vectors(exponents[i], type) : 0);
      finite &= is_finite(entry[i]);
    }
    return finite;
  }

  BATCHEIG_DEVICE void write(const OutputMatrix<T>& output, int column) const {
    // The lanes write far apart, so it is the number of stores that counts.
    if (reinterpret_cast<std::uintptr_t>(output.data) % sizeof(T) == 0) {
      T* last = reinterpret_cast<T*>(hw::in_global(output.data)) + place_of(output, n - 1, column);
      const std::int64_t step = place_of(output, 1, 0);
      BATCHEIG_UNROLL
      for (int i = 0; i < Class::order; ++i) {
        if (i < n) last[-i * step] = entry[i];
      }
    } else {
      BATCHEIG_UNROLL
      for (int i = 0; i < Class::order; ++i) {
        if (i < n) write_entry(output, n - 1 - i, column, entry[i]);
      }
    }
  }
};

/// Returns whether all that this lane wrote is finite. `exponent` is what W was scaled by.
template <class Class, class T>
BATCHEIG_DEVICE bool write_pairs(const Shared<Class, T>& shared, const ProblemDescriptor<T>& problem, ProblemType type,
                                 int exponent, int ld_of_s, bool wants_vectors) {
  bool finite = true;
  BATCHEIG_UNROLL_BY(1)
  for (int pair = Class::row(0); pair < problem.pairs; pair += Class::lanes) {
    const int source = shared.ascending[problem.first + pair];
    const Real<T> value = times_power_of_two(shared.tridiagonal[source].diagonal, exponent);
    hw::in_global(problem.values)[pair] = value;
    finite &= is_finite(value);
    if (!wants_vectors) continue;

    RegisterVector<Class, T> z(shared.scratch.from(source * ld_of_s), problem.n);
    z.apply_reflectors(shared.a);
    if (problem.b.data != nullptr) {
      if (type == ProblemType::bax_x) {
        z.multiply(shared.b);
      } else {
        z.solve_with_adjoint(shared.b, shared.inverse_diagonal);
      }
      finite &= z.unscale(shared.exponents, type);
    }
    z.write(problem.vectors, pair);
  }
  return finite;
}

/// Each lane takes the same pairs as in write_pairs, so this may follow it.
template <class Class, class T>
BATCHEIG_DEVICE void write_not_a_number(const ProblemDescriptor<T>& problem, bool wants_vectors) {
  BATCHEIG_UNROLL_BY(1)
  for (int pair = Class::row(0); pair < problem.pairs; pair += Class::lanes) {
    problem.values[pair] = not_a_number<Real<T>>();
    BATCHEIG_UNROLL_BY(1)
    for (int i = 0; wants_vectors && i < problem.n; ++i) write_entry(problem.vectors, i, pair, not_a_number<T>());
  }
}

}  // namespace batcheig::kernels::tiny
