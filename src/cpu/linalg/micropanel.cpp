#include "cpu/linalg/micropanel.hpp"

#include <algorithm>
#include <array>
#include <complex>
#include <cstddef>
#include <memory>

#include "cpu/linalg/pack.hpp"

namespace batcheig::cpu {
namespace {

/// A block seen transposed or from its far corner, as the steps have it.
template <class T>
struct Strided {
  T* data;
  int rows;
  int columns;
  Index row_step;
  Index column_step;

  static Strided of(Block<T> block) { return {block.data, block.rows, block.columns, 1, block.ld}; }

  T& operator()(Index i, Index j) const { return data[i * row_step + j * column_step]; }

  [[nodiscard]] Strided transposed() const { return {data, columns, rows, column_step, row_step}; }
  [[nodiscard]] Strided upside_down() const { return {&(*this)(rows - 1, 0), rows, columns, -row_step, column_step}; }
};

/// Consecutive columns of x, or of its conjugate, with a pack for each row.
template <class T, int Bytes>
class Micropanel {
 public:
  using Row = Pack<T, Bytes>;

  Micropanel(Strided<T> x, bool conjugated) : x_(x), imaginary_sign_(conjugated ? -1 : 1) {}

  Row& operator[](int i) { return reinterpret_cast<Row*>(rows_)[i]; }

  [[gnu::always_inline]] void load(int first) {
    std::uninitialized_fill_n(&(*this)[0], x_.rows, Row{});
    for (int lane = 0; lane < std::min(Row::lanes, x_.columns - first); ++lane) {
      for (int i = 0; i < x_.rows; ++i) (*this)[i].set(lane, as_held(x_(i, first + lane)));
    }
  }

  [[gnu::always_inline]] void store(int first) {
    for (int lane = 0; lane < std::min(Row::lanes, x_.columns - first); ++lane) {
      for (int i = 0; i < x_.rows; ++i) x_(i, first + lane) = as_held((*this)[i].get(lane));
    }
  }

 private:
  [[nodiscard, gnu::always_inline]] T as_held(T value) const {
    if constexpr (core::is_complex<T>) value.imag(imaginary_sign_ * value.imag());
    return value;
  }

  Strided<T> x_;
  Real<T> imaginary_sign_;
  alignas(Bytes) std::byte rows_[largest_micropanel_order * sizeof(Row)];
};

/// x = L^-1 x, or x = conj(L)^-1 x.
template <class T, int Bytes>
struct Substitution {
  using Row = Pack<T, Bytes>;

  /// Eight vectors of sums hide the latency of a multiply-add.
  static constexpr int height = 8 * Bytes / sizeof(Row);

  [[gnu::always_inline]] static void run(Strided<T> l, Strided<T> x, bool conjugated) {
    Micropanel<T, Bytes> panel(x, conjugated);
    for (int first = 0; first < x.columns; first += Row::lanes) {
      panel.load(first);
      for (int top = 0; top < l.rows; top += height) solve_rows(l, top, panel);
      panel.store(first);
    }
  }

  [[gnu::always_inline]] static void solve_rows(Strided<T> l, int top, Micropanel<T, Bytes>& x) {
    // Past the end of L, the last row is summed again and not used.
    std::array<Row, height> sums;
    for (int k = 0; k < top; ++k) {
#pragma GCC unroll 8
      for (int r = 0; r < height; ++r) sums[r].add(x[k], l(std::min(top + r, l.rows - 1), k));
    }
    for (int i = top; i < std::min(top + height, l.rows); ++i) {
      Row sum = sums[i - top];
      for (int k = top; k < i; ++k) sum.add(x[k], l(i, k));
      x[i] -= sum;
      x[i] *= 1 / std::real(l(i, i));
    }
  }
};

template <class T, int Bytes>
struct Reflection {
  using Row = Pack<T, Bytes>;

  [[gnu::always_inline]] static void run(Matrix<T> c, const T* tau, Block<T> z) {
    Micropanel<T, Bytes> panel(Strided<T>::of(z), false);
    for (int first = 0; first < z.columns; first += Row::lanes) {
      panel.load(first);
      for (int k = c.n - 2; k >= 0; --k) reflect(&c(k + 1, k), c.n - k - 1, tau[k], &panel[k + 1]);
      panel.store(first);
    }
  }

  /// z = (I - tau v v^H) z, where the first entry of v is taken as one.
  [[gnu::always_inline]] static void reflect(const T* v, int length, T tau, Row* z) {
    constexpr int chains = 4;
    std::array<Row, chains> inner{z[0]};
    int i = 1;
    for (; i + chains <= length; i += chains) {
#pragma GCC unroll 4
      for (int s = 0; s < chains; ++s) inner[s].add(z[i + s], conjugate(v[i + s]));
    }
    for (; i < length; ++i) inner[0].add(z[i], conjugate(v[i]));

    Row coefficient;
#pragma GCC unroll 4
    for (int s = 0; s < chains; ++s) coefficient.add(inner[s], -tau);
    z[0].add(coefficient, 1);
    for (i = 1; i < length; ++i) {
      Row row = z[i];
      row.add(coefficient, v[i]);
      z[i] = row;
    }
  }
};

}  // namespace

// Each quotient is a forward substitution: L^T is lower triangular when seen from its last corner.
template <class T>
void micropanel_trsm(Quotient quotient, Block<T> l, Block<T> x, int vector_bytes) {
  Strided<T> triangle = Strided<T>::of(l);
  Strided<T> columns = Strided<T>::of(x);
  if (quotient == Quotient::right_adjoint) columns = columns.transposed();
  if (quotient == Quotient::left_adjoint) {
    triangle = triangle.upside_down().transposed().upside_down();
    columns = columns.upside_down();
  }
  run_with_vectors_of<Substitution, T>(vector_bytes, triangle, columns, quotient != Quotient::left);
}

template <class T>
void micropanel_unmtr(Matrix<T> c, const T* tau, Block<T> z, int vector_bytes) {
  run_with_vectors_of<Reflection, T>(vector_bytes, c, tau, z);
}

#define INSTANTIATE(T)                                              \
  template void micropanel_trsm(Quotient, Block<T>, Block<T>, int); \
  template void micropanel_unmtr(Matrix<T>, const T*, Block<T>, int);
INSTANTIATE(float)
INSTANTIATE(double)
INSTANTIATE(std::complex<float>)
INSTANTIATE(std::complex<double>)

}  // namespace batcheig::cpu
