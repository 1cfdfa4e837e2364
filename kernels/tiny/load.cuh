// From the caller's A and B to packed triangles, checked and scaled as io/input.cuh describes.
#pragma once

#include <cstdint>

#include "kernels/io/input.cuh"
#include "kernels/tiny/shared.cuh"

namespace batcheig::kernels::tiny {

/// Starts all copies of a triangle at once, with zero for the imaginary part of its diagonal. A problem's lanes take
/// neighbouring entries of each of the caller's lines, which are the columns here, or the rows if it is transposed.
template <class Class, class T>
BATCHEIG_DEVICE void fetch(const InputTriangle<T>& input, int n, Packed<Class, T> to) {
  constexpr int parts = is_complex<T> ? 2 : 1;
  if (n == 0) return;
  const Real<T>* line_end = input.data + parts * (n - 1);
  BATCHEIG_UNROLL_BY(1)
  for (int line = n - 1; line >= 0; --line) {
    const int first = input.transposed ? line : 0;
    const int last = input.transposed ? n - 1 : line;
    const auto start = to.entries.from(input.transposed ? line : triangular(line));
    BATCHEIG_UNROLL
    for (int slice = 0; slice < Class::slices; ++slice) {
      const int place = Class::row(slice);
      auto* entry = reinterpret_cast<Real<T>*>(&start[input.transposed ? triangular(place) : place]);
      const Real<T>* source = line_end - parts * place;
      if (place < first || place > last) continue;
      hw::copy_async(entry, source, true);
      if constexpr (is_complex<T>) hw::copy_async(entry + 1, source + 1, place != line);
    }
    line_end += parts * (input.ld + input.ld_growth * (n - line));
  }
}

/// The powers of two that the rows and columns of a matrix are divided by.
template <class Class>
struct BasisScaling {
  Interleaved<Class, std::int16_t> exponents;
  int n;     ///< Zero for a problem without a B.
  int sign;  ///< Of the exponents.

  [[nodiscard]] BATCHEIG_DEVICE int of(int index) const { return index < n ? sign * exponents[index] : 0; }
};

/// For each column, calls visit(its index, this lane's rows of it, the exponents of the basis for those entries).
template <class Class, class T, class Visit>
BATCHEIG_DEVICE void for_each_column(Packed<Class, T> matrix, int n, BasisScaling<Class> basis, Visit visit) {
  const auto of_rows = Rows<Class, int>::from([&](int slice) { return basis.of(Class::row(slice)); });
  BATCHEIG_UNROLL_BY(1)
  for (int j = 0; j < n; ++j) {
    const int of_column = basis.of(j);
    visit(j, Rows<Class, T>::load(matrix.column(j), j + 1),
          Rows<Class, int>::from([&](int slice) { return of_rows[slice] + of_column; }));
  }
}

/// That of the largest entry once the basis is scaled, as exponent_of gives it.
template <class Class, class T>
BATCHEIG_DEVICE int largest_exponent(Packed<Class, T> matrix, int n, BasisScaling<Class> basis) {
  int largest = no_exponent;
  for_each_column(matrix, n, basis, [&](int, const Rows<Class, T>& x, const Rows<Class, int>& exponents) {
    BATCHEIG_UNROLL
    for (int slice = 0; slice < Class::slices; ++slice) {
      largest = greater(largest, exponent_of(x[slice]) - exponents[slice]);
    }
  });
  return Class::max_over_problem(largest);
}

/// Scales the basis, and divides the whole matrix by two to `exponent`.
template <class Class, class T>
BATCHEIG_DEVICE void scale(Packed<Class, T> matrix, int n, bool conjugated, BasisScaling<Class> basis, int exponent) {
  for_each_column(matrix, n, basis, [&](int j, const Rows<Class, T>& x, const Rows<Class, int>& exponents) {
    const auto scaled = [&](int slice) {
      return times_power_of_two(conjugated ? conj(x[slice]) : x[slice], -exponents[slice] - exponent);
    };
    Rows<Class, T>::from(scaled).store(matrix.column(j), j + 1);
  });
}

/// Also finds the exponents of the basis. Returns whether B is finite.
template <class Class, class T>
BATCHEIG_DEVICE bool scale_b(const Shared<Class, T>& shared, int n, bool conjugated) {
  BATCHEIG_UNROLL_BY(1)
  for (int i = Class::row(0); i < n; i += Class::lanes) {
    shared.exponents[i] = static_cast<std::int16_t>(basis_exponent(real(shared.b(i, i))));
  }
  hw::sync_warp();
  const bool finite = !stands_for_not_finite(largest_exponent(shared.b, n, {shared.exponents, 0, 1}));
  scale(shared.b, n, conjugated, {shared.exponents, n, 1}, 0);
  return finite;
}

}  // namespace batcheig::kernels::tiny
