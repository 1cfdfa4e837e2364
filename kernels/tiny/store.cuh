// From W and S to the caller's outputs. Each lane finishes the pairs that its own rows of T have become.
#pragma once

#include <cstdint>

#include "kernels/io/output.cuh"
#include "kernels/tiny/ql.cuh"
#include "kernels/tiny/register_vector.cuh"

namespace batcheig::kernels::tiny {

/// The column of the outputs that row j of the diagonalised T goes to, or a negative number if it is not wanted.
template <class Class, class T>
BATCHEIG_DEVICE int output_column(const Shared<Class, T>& shared, const ProblemDescriptor<T>& problem, int n, int j) {
  const int column = j < n ? shared.ranks[j] - problem.first : -1;
  return column < problem.pairs ? column : -1;
}

/// Returns whether this lane's values are finite. `exponent` is what W was scaled by.
template <class Class, class T>
BATCHEIG_DEVICE bool write_values(const Shared<Class, T>& shared, const ProblemDescriptor<T>& problem, int n,
                                  int exponent) {
  const auto rows = Rows<Class, TridiagonalRow<Real<T>>>::load(shared.tridiagonal, n);
  bool finite = true;
  BATCHEIG_UNROLL
  for (int slice = 0; slice < Class::slices; ++slice) {
    const int column = output_column(shared, problem, n, Class::row(slice));
    const Real<T> value = times_power_of_two(rows[slice].diagonal, exponent);
    if (column >= 0) hw::in_global(problem.values)[column] = value;
    finite &= column < 0 || is_finite(value);
  }
  return finite;
}

/// From an eigenvector of C to one of the caller's problem. Returns whether that is finite.
template <class Class, class T>
BATCHEIG_DEVICE bool restore_basis(const Shared<Class, T>& shared, ProblemType type, RegisterVector<Class, T>& z) {
  if (type == ProblemType::bax_x) {
    z.multiply(shared.b);
  } else {
    z.solve_with_adjoint(shared.b, shared.inverse_diagonal);
  }
  bool finite = true;
  BATCHEIG_UNROLL
  for (int i = 0; i < Class::order; ++i) {
    z.entry[i] = z.entry[i] * power_of_two<Real<T>>(-exponent_for_vectors(i < z.n ? shared.exponents[i] : 0, type));
    finite &= is_finite(z.entry[i]);
  }
  return finite;
}

/// The lanes write far apart, so it is the number of stores that counts: an entry takes one if it is aligned.
template <class Class, class T>
BATCHEIG_DEVICE void write_vector(const RegisterVector<Class, T>& z, const OutputMatrix<T>& output, int column) {
  constexpr int parts = is_complex<T> ? 2 : 1;
  const bool aligned = !is_complex<T> || reinterpret_cast<std::uintptr_t>(output.data) % sizeof(T) == 0;
  Real<T>* to = hw::in_global(output.data) + parts * place_of(output, z.n - 1, column);
  const std::int64_t step = parts * place_of(output, 1, 0);
  const auto write_each = [&](auto write) {
    BATCHEIG_UNROLL
    for (int i = 0; i < Class::order; ++i, to -= step) {
      if (i < z.n) write(z.entry[i]);
    }
  };
  if (aligned) {
    write_each([&](T x) { *reinterpret_cast<T*>(to) = x; });
  } else {
    write_each([&](T x) {
      to[0] = real(x);
      to[1] = imag(x);
    });
  }
}

/// Puts columns [Begin, End) of S where each lane can read a whole one.
template <int Begin, int End, class Class, class R>
BATCHEIG_DEVICE void stage_columns(const RegisterRows<Class, R>& s, Orders n, Interleaved<Class, R> to) {
  hw::sync_warp();
  BATCHEIG_UNROLL
  for (int j = Begin; j < End; ++j) s.column[j].store(to.from((j - Begin) * n.largest), j < n.own ? n.own : 0);
  hw::sync_warp();
}

/// Returns whether this lane's vectors are finite.
template <class Class, class T>
BATCHEIG_DEVICE bool write_vectors(const Shared<Class, T>& shared, const ProblemDescriptor<T>& problem, Orders n,
                                   ProblemType type, const RegisterRows<Class, Real<T>>& s) {
  constexpr int staged = Class::staged_columns;
  const auto columns = shared.scratch.template as<Real<T>>();
  stage_columns<0, staged>(s, n, columns);
  bool finite = true;
  BATCHEIG_UNROLL_BY(1)
  for (int slice = 0; slice * Class::lanes < n.largest; ++slice) {
    if (slice * Class::lanes == staged) stage_columns<staged, Class::order>(s, n, columns);
    const int j = Class::row(slice);
    const int column = output_column(shared, problem, n.own, j);
    if (column < 0) continue;
    RegisterVector<Class, T> z(columns.from(j % staged * n.largest), n.own);
    z.apply_reflectors(shared.a);
    if (problem.b.data != nullptr) finite &= restore_basis(shared, type, z);
    write_vector(z, problem.vectors, column);
  }
  return finite;
}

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
