// The matrix that hetrd works on, copied into the processor's vectors, and the making of one reflector.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>

#include "cpu/linalg/lapack.hpp"
#include "cpu/linalg/matrix.hpp"
#include "cpu/linalg/pack.hpp"

namespace batcheig::cpu {

/// C, which receives the reflectors, and the other results of hetrd.
template <class T>
struct Tridiagonalisation {
  Matrix<T> c;
  Real<T>* diagonal;
  Real<T>* subdiagonal;
  T* tau;
};

/// The triangle is padded with zeros to whole packs, and its square blocks on the diagonal are held in full. Vectors
/// are zero in the rows that are finished, so no loop has a remainder or a mask.
template <class T, int Bytes>
class PackedProblem {
 public:
  using Rows = Pack<T, Bytes>;
  static constexpr int lanes = Rows::lanes;

  /// The columns that go through a pass together, sharing its loads of the vectors. Four complex ones need the
  /// registers of AVX-512.
  static constexpr int micro_width = Bytes == 64 || (Bytes == 32 && !core::is_complex<T>) ? 4 : 2;

  PackedProblem(const Tridiagonalisation<T>& out, T* work)
      : out_(out), packs_((out.c.n + lanes - 1) / lanes), triangle_(reinterpret_cast<Rows*>(work)) {}

  [[nodiscard]] int n() const { return out_.c.n; }
  [[nodiscard]] int packs() const { return packs_; }  ///< In a whole column.
  [[nodiscard]] int micropanels() const { return (n() + micro_width - 1) / micro_width; }

  /// The work that the triangle leaves free.
  [[nodiscard]] Rows* end() const { return column(packs_ * lanes); }

  static T get(const Rows* vector, unsigned i) { return vector[i / lanes].get(i % lanes); }
  static void set(Rows* vector, unsigned i, T value) { vector[i / lanes].set(i % lanes, value); }

  /// The pack of column j that holds its diagonal. The columns of a micropanel are interleaved, pack by pack.
  [[nodiscard]] Rows* column(unsigned j) const {
    const Index block = j / lanes;
    const Index before_block = lanes * block * (2 * packs_ - block + 1) / 2;
    return triangle_ + before_block + (j % lanes - j % micro_width) * (packs_ - block) + j % micro_width;
  }

  /// Copies in the micropanel that starts at column `left`.
  [[gnu::always_inline]] void load_micropanel(int left) const {
    const Matrix<T> c = out_.c;
    const int top = left - left % lanes;
    std::uninitialized_fill_n(column(left), micro_width * (packs_ - top / lanes), Rows{});
    for (int j = left; j < std::min(left + micro_width, c.n); ++j) {
      Rows* const packs = column(j);
      for (int i = top; i < j; ++i) packs->set(i - top, conjugate(c(j, i)));
      packs->set(j - top, std::real(c(j, j)));
      for (int i = j + 1; i < c.n; ++i) set(packs + (i - top) / lanes * micro_width, i % lanes, c(i, j));
    }
  }

  /// Takes column k, up to date, in x. Records its entries of the tridiagonal matrix, and replaces it by the vector of
  /// the reflector that zeroes the rest. Returns that reflector's tau, in LAPACK's convention.
  [[gnu::always_inline]] T make_reflector(int k, Rows* x) const {
    using Limits = std::numeric_limits<Real<T>>;
    record_diagonal(k, x);
    const T head = get(x, k + 1);
    for (int i = k - k % lanes; i <= k + 1; ++i) set(x, i, 0);
    Rows squares;
    for (int p = k / lanes; p < packs_; ++p) squares.add_inner(x[p], x[p]);
    const Real<T> tail_squared = std::real(squares.sum());
    const Real<T> norm_squared = tail_squared + std::norm(head);

    if (tail_squared > Limits::min() / Limits::epsilon() && norm_squared < Limits::max() * Limits::epsilon()) {
      const Real<T> beta = -std::copysign(std::sqrt(norm_squared), std::real(head));
      const T pivot = head - beta;
      const T scale = conjugate(pivot) / std::norm(pivot);
      for (int p = k / lanes; p < packs_; ++p) {
        Rows scaled;
        scaled.add(x[p], scale);
        x[p] = scaled;
      }
      out_.subdiagonal[k] = beta;
      out_.tau[k] = pivot / -beta;
    } else {
      make_reflector_with_scaling(k, head, x);
    }
    set(x, k + 1, 1);
    return out_.tau[k];
  }

  void record_diagonal(int k, const Rows* x) const { out_.diagonal[k] = std::real(get(x, k)); }

  /// Writes the packs [begin, end) of reflector k into C.
  [[gnu::always_inline]] void store_reflector(int k, const Rows* x, int begin, int end) const {
    T* const to = &out_.c(0, k);
    const int last = std::min(end * lanes, n());
    for (int i = std::max(begin * lanes, k + 2); i < last; ++i) to[i] = get(x, i);
  }

  /// A reflector I - tau v v^H takes C to C + v w^H + w v^H. This gives w from v, y = C v and v^H y.
  [[gnu::always_inline]] static Rows update_vector(const Rows& v, const Rows& y, T tau, Real<T> v_dot_y) {
    Rows w;
    w.add(y, -tau);
    w.add(v, std::norm(tau) * v_dot_y / 2);
    return w;
  }

 private:
  /// For a column that is zero, or whose squares are out of range.
  void make_reflector_with_scaling(int k, T head, Rows* x) const {
    T* const entries = &out_.c(0, k);
    entries[k + 1] = head;
    store_reflector(k, x, 0, packs_);
    out_.tau[k] = lapack::larfg(n() - k - 1, entries + k + 1);
    out_.subdiagonal[k] = std::real(entries[k + 1]);
    for (int i = k + 2; i < n(); ++i) set(x, i, entries[i]);
  }

  Tridiagonalisation<T> out_;
  int packs_;
  Rows* triangle_;
};

}  // namespace batcheig::cpu
