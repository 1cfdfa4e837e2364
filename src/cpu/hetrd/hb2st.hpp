// The second of two stages: from a band to tridiagonal form, by chasing bulges (Murata and Horikoshi; Lang).
//
// A sweep reduces one column. Its reflector fills the square below the diagonal block that it acts on. The next
// reflector clears the first column of that square, and so on down the band. Later sweeps clear the other columns.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>

#include "cpu/hetrd/he2hb.hpp"
#include "cpu/hetrd/packed_problem.hpp"

namespace batcheig::cpu {

/// A column has room for the squares above, on and below the diagonal. Zeros after the last make every square whole.
constexpr std::size_t hb2st_work_size(int n) { return std::size_t{3} * bandwidth * (n + 2 * bandwidth); }

template <class T, int Bytes>
class BulgeChase {
 public:
  [[gnu::always_inline]] static void run(Matrix<T> band, Real<T>* diagonal, Real<T>* subdiagonal, T* work) {
    const BulgeChase chase(band, work);
    for (int j = 0; j + 1 < band.n; ++j) subdiagonal[j] = chase.sweep(j);
    for (int j = 0; j < band.n; ++j) diagonal[j] = *chase.at(j, j);
  }

 private:
  using Rows = Pack<T, Bytes>;
  using Problem = PackedProblem<T, Bytes>;
  static constexpr int packs = bandwidth / Rows::lanes;

  /// Of a square.
  using Column = std::array<Rows, packs>;

  struct Reflector {
    Column v;
    T tau;
  };

  BulgeChase(Matrix<T> band, T* work)
      : n_(band.n), reals_(reinterpret_cast<Real<T>*>(work)), to_imaginary_(static_cast<Index>(hb2st_work_size(n_))) {
    std::fill_n(work, to_imaginary_, T{});
    for (int j = 0; j < n_; ++j) {
      for (int i = j; i < std::min(j + bandwidth + 1, n_); ++i) set(i, j, band(i, j));
      for (int i = std::max(j - bandwidth + 1, 0); i < j; ++i) set(i, j, conjugate(band(j, i)));
    }
  }

  /// The real part of an entry.
  [[nodiscard]] Real<T>* at(Index i, Index j) const { return reals_ + 3 * bandwidth * j + (bandwidth + i - j); }

  [[nodiscard]] T get(int i, int j) const {
    if constexpr (core::is_complex<T>) return {*at(i, j), at(i, j)[to_imaginary_]};
    return *at(i, j);
  }

  void set(int i, int j, T value) const {
    *at(i, j) = std::real(value);
    if constexpr (core::is_complex<T>) at(i, j)[to_imaginary_] = value.imag();
  }

  [[gnu::always_inline]] void load(int top, int j, Column& column) const {
#pragma GCC unroll 16
    for (int p = 0; p < packs; ++p) column[p].load(at(top + p * Rows::lanes, j), to_imaginary_);
  }

  [[gnu::always_inline]] void store(int top, int j, const Column& column) const {
#pragma GCC unroll 16
    for (int p = 0; p < packs; ++p) column[p].store(at(top + p * Rows::lanes, j), to_imaginary_);
  }

  [[gnu::always_inline]] static void add(Column& sum, const Column& x, T factor) {
#pragma GCC unroll 16
    for (int p = 0; p < packs; ++p) sum[p].add(x[p], factor);
  }

  [[gnu::always_inline]] static T inner(const Column& x, const Column& y) {
    Rows products;
#pragma GCC unroll 16
    for (int p = 0; p < packs; ++p) products.add_inner(x[p], y[p]);
    return products.sum();
  }

  static T entry(const Column& column, int i) { return Problem::get(column.data(), i); }

  /// Returns the subdiagonal entry of column j.
  [[nodiscard, gnu::always_inline]] Real<T> sweep(int j) const {
    Reflector h = clear_column(j + 1, j);
    for (int top = j + 1; top < n_; top += bandwidth) {
      reflect_diagonal_block(top, h);
      if (top + bandwidth < n_) h = reflect_square_below(top, h);
    }
    return *at(j + 1, j);
  }

  /// Makes column j zero below row `top`.
  [[nodiscard, gnu::always_inline]] Reflector clear_column(int top, int j) const {
    std::array<T, bandwidth> x;
    for (int i = 0; i < bandwidth; ++i) x[i] = get(top + i, j);
    Reflector h{.v = {}, .tau = lapack::larfg(bandwidth, x.data())};
    store(top, j, Column{});
    set(top, j, x[0]);
    x[0] = 1;
    for (int i = 0; i < bandwidth; ++i) Problem::set(h.v.data(), i, x[i]);
    return h;
  }

  /// The square at (top, left) times v.
  [[nodiscard, gnu::always_inline]] Column product(int top, int left, const Column& v) const {
    Column y;
    for (int j = 0; j < bandwidth; ++j) {
      Column column;
      load(top, left + j, column);
      add(y, column, entry(v, j));
    }
    return y;
  }

  /// Both triangles are kept. The block lies one row lower than in the sweep before, so it lacks only its last column.
  [[gnu::always_inline]] void reflect_diagonal_block(int top, const Reflector& h) const {
    const int last = top + bandwidth - 1;
    for (int i = top; i < last; ++i) set(i, last, conjugate(get(last, i)));
    Column w = product(top, top, h.v);
    const Real<T> v_dot_y = std::real(inner(h.v, w));
    for (int p = 0; p < packs; ++p) w[p] = Problem::update_vector(h.v[p], w[p], h.tau, v_dot_y);
    for (int j = 0; j < bandwidth; ++j) {
      Column column;
      load(top, top + j, column);
      add(column, h.v, conjugate(entry(w, j)));
      add(column, w, conjugate(entry(h.v, j)));
      store(top, top + j, column);
    }
  }

  /// Applies h from the right, and from the left the reflector that then clears the first column. Returns that one.
  [[nodiscard, gnu::always_inline]] Reflector reflect_square_below(int left, const Reflector& h) const {
    const int top = left + bandwidth;
    Column y;
    add(y, product(top, left, h.v), -h.tau);
    Column column;
    load(top, left, column);
    add(column, y, 1);
    store(top, left, column);

    const Reflector next = clear_column(top, left);
    Column scaled;
    add(scaled, next.v, -conjugate(next.tau));
    for (int j = 1; j < bandwidth; ++j) {
      load(top, left + j, column);
      add(column, y, conjugate(entry(h.v, j)));
      add(column, scaled, inner(next.v, column));
      store(top, left + j, column);
    }
    return next;
  }

  int n_;
  Real<T>* reals_;
  Index to_imaginary_;  ///< From the real part of an entry.
};

}  // namespace batcheig::cpu
