// From the caller's A and B to packed triangles, checked and scaled as io/input.cuh describes.
#pragma once

#include <cstdint>

#include "kernels/io/input.cuh"
#include "kernels/tiny/layout.cuh"

namespace batcheig::kernels::tiny {

/// Starts all copies of a triangle at once. A problem's lanes take neighbouring real numbers of each of its lines.
template <class Class, class T>
BATCHEIG_DEVICE void fetch(const InputTriangle<T>& input, int n, Packed<Class, T> to) {
  constexpr int parts = is_complex<T> ? 2 : 1;
  const Real<T>* start = input.data;
  BATCHEIG_UNROLL_BY(1)
  for (int line = 0; line < n; ++line) {
    const int begin = input.transposed ? 0 : line;
    const int end = input.transposed ? line + 1 : n;
    BATCHEIG_UNROLL_BY(1)
    for (unsigned number = parts * begin + Class::row(0); number < unsigned(parts * end); number += Class::lanes) {
      const int place = static_cast<int>(number / parts);
      T& entry = to(n - 1 - greater(line, place), n - 1 - lesser(line, place));
      hw::copy_async(reinterpret_cast<Real<T>*>(&entry) + number % parts, start + number, true);
    }
    start += parts * (input.ld + input.ld_growth * (line + 1));
  }
}

/// Calls visit(the entry as the caller means it, its row, its column) for this lane's rows of a fetched triangle.
template <class Class, class T, class Visit>
BATCHEIG_DEVICE void for_each_entry(Packed<Class, T> matrix, int n, bool conjugated, Visit visit) {
  BATCHEIG_UNROLL_BY(1)
  for (int i = Class::row(0); i < n; i += Class::lanes) {
    visit(from_real<T>(real(matrix(i, i))), i, i);
    BATCHEIG_UNROLL_BY(2)
    for (int j = i + 1; j < n; ++j) visit(conjugated ? conj(matrix(i, j)) : matrix(i, j), i, j);
  }
}

/// Also finds the exponents of the basis. Returns whether B is finite.
template <class Class, class T>
BATCHEIG_DEVICE bool scale_b(const Shared<Class, T>& shared, int n, bool conjugated) {
  BATCHEIG_UNROLL_BY(1)
  for (int i = Class::row(0); i < n; i += Class::lanes) {
    shared.exponents[i] = static_cast<std::int16_t>(basis_exponent(real(shared.b(i, i))));
  }
  hw::sync_warp();
  int not_finite = 0;
  for_each_entry(shared.b, n, conjugated, [&](T x, int i, int j) {
    not_finite |= int{!is_finite(x)};
    shared.b(i, j) = times_power_of_two(x, -shared.exponents[i] - shared.exponents[j]);
  });
  return Class::max_over_problem(not_finite) == 0;
}

/// Returns the exponent that A was scaled by, besides basis(i, j) for each entry.
template <class Class, class T, class Basis>
BATCHEIG_DEVICE int scale_a(Packed<Class, T> a, int n, bool conjugated, Basis basis) {
  int largest = no_exponent;
  for_each_entry(a, n, false, [&](T x, int i, int j) { largest = greater(largest, exponent_of(x) - basis(i, j)); });
  largest = Class::max_over_problem(largest);
  for_each_entry(a, n, conjugated, [&](T x, int i, int j) { a(i, j) = times_power_of_two(x, -basis(i, j) - largest); });
  return largest;
}

}  // namespace batcheig::kernels::tiny
