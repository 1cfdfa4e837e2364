#include "cpu/hetrd.hpp"

#include <algorithm>
#include <array>
#include <complex>
#include <memory>
#include <utility>

#include "cpu/linalg/lapack.hpp"
#include "cpu/linalg/pack.hpp"

namespace batcheig::cpu {
namespace {

/// A reflector I - tau v v^H takes C to C + v w^H + w v^H. That update is put off until the next reflector, x, is
/// known, so that one pass over the triangle both applies it and forms y = C x.
///
/// The triangle is copied into packs, and padded with zeros. Its square blocks on the diagonal are held in full, and
/// the vectors are zero in the rows that are finished, so no loop has a remainder or a mask.
template <class T, int Bytes>
class Reduction {
 public:
  [[gnu::always_inline]] static void run(Matrix<T> c, Real<T>* diagonal, Real<T>* subdiagonal, T* tau, T* work) {
    Reduction(c, work).reduce(diagonal, subdiagonal, tau);
  }

 private:
  Reduction(Matrix<T> c, T* work)
      : c_(c),
        packs_((c.n + lanes - 1) / lanes),
        v_(reinterpret_cast<Rows*>(work)),
        w_(v_ + packs_),
        x_(w_ + packs_),
        y_(x_ + packs_),
        triangle_(y_ + packs_) {}

  [[gnu::always_inline]] void reduce(Real<T>* diagonal, Real<T>* subdiagonal, T* tau) {
    load();
    for (int k = 0; k < c_.n; ++k) {
      finish_column(k);
      diagonal[k] = std::real(c_(k, k));
      if (k + 1 == c_.n) break;
      tau[k] = lapack::larfg(c_.n - k - 1, &c_(k + 1, k));
      subdiagonal[k] = std::real(c_(k + 1, k));
      load_reflector(k);
      sweep(k + 1);
      prepare_update(k + 1, tau[k]);
    }
  }

  using Rows = Pack<T, Bytes>;
  static constexpr int lanes = Rows::lanes;

  /// The columns that go through a pass together, sharing its loads of the vectors. Only AVX-512 has registers for 4.
  static constexpr int strip = Bytes == 64 ? 4 : 2;

  static T get(const Rows* vector, unsigned i) { return vector[i / lanes].get(i % lanes); }
  static void set(Rows* vector, unsigned i, T value) { vector[i / lanes].set(i % lanes, value); }

  /// The pack of column j that holds its diagonal. The columns of a strip are interleaved, pack by pack.
  [[nodiscard]] Rows* column(unsigned j) const {
    const unsigned block = j / lanes;
    const unsigned before_block = lanes * block * (2 * packs_ - block + 1) / 2;
    return triangle_ + before_block + (j % lanes - j % strip) * (packs_ - block) + j % strip;
  }

  [[gnu::always_inline]] void load() {
    std::uninitialized_fill_n(v_, 4 * packs_ + lanes * packs_ * (packs_ + 1) / 2, Rows{});
    for (int j = 0; j < c_.n; ++j) {
      Rows* const packs = column(j);
      const int top = j - j % lanes;
      for (int i = top; i < j; ++i) packs->set(i - top, conjugate(c_(j, i)));
      packs->set(j - top, std::real(c_(j, j)));
      for (int i = j + 1; i < c_.n; ++i) set(packs + (i - top) / lanes * strip, i % lanes, c_(i, j));
    }
  }

  /// Brings column k up to date, and back into C.
  [[gnu::always_inline]] void finish_column(int k) {
    const T vk = conjugate(get(v_, k));
    const T wk = conjugate(get(w_, k));
    const Rows* entries = column(k);
    for (int p = k / lanes; p < packs_; ++p, entries += strip) {
      x_[p] = *entries;
      x_[p].add(v_[p], wk);
      x_[p].add(w_[p], vk);
    }
    for (int i = k; i < c_.n; ++i) c_(i, k) = get(x_, i);
  }

  [[gnu::always_inline]] void load_reflector(int k) {
    for (int p = k / lanes; p < packs_; ++p) x_[p] = y_[p] = {};
    set(x_, k + 1, 1);
    for (int i = k + 2; i < c_.n; ++i) set(x_, i, c_(i, k));
  }

  /// Sweeps go left and right in turn, to start on the columns that are still in cache.
  [[gnu::always_inline]] void sweep(int first) {
    const int left = first / strip;
    const int right = (c_.n - 1) / strip;
    for (int s = left; s <= right; ++s) update_and_multiply(strip * (first % 2 == 0 ? s : left + right - s));
  }

  [[gnu::always_inline]] void update_and_multiply(int j) {
    std::array<T, strip> vj;
    std::array<T, strip> wj;
    std::array<T, strip> xj;
#pragma GCC unroll 4
    for (int s = 0; s < strip; ++s) {
      vj[s] = conjugate(get(v_, j + s));
      wj[s] = conjugate(get(w_, j + s));
      xj[s] = get(x_, j + s);
    }

    // What the mirror image of the strip, above the diagonal block, adds to y.
    std::array<Rows, strip> mirrored;
    Rows* entries = column(j);
    const int top = j / lanes;
    for (int p = top; p < packs_; ++p, entries += strip) {
      const Rows v = v_[p];
      const Rows w = w_[p];
      const Rows x = x_[p];
      Rows y = y_[p];
#pragma GCC unroll 4
      for (int s = 0; s < strip; ++s) {
        Rows entry = entries[s];
        entry.add(v, wj[s]);
        entry.add(w, vj[s]);
        entries[s] = entry;
        y.add(entry, xj[s]);
        if (p != top) mirrored[s].add_inner(entry, x);
      }
      y_[p] = y;
    }
#pragma GCC unroll 4
    for (int s = 0; s < strip; ++s) set(y_, j + s, get(y_, j + s) + mirrored[s].sum());
  }

  /// v = x and w = |tau|^2 (x^H y) x / 2 - tau y, from row `first` down.
  [[gnu::always_inline]] void prepare_update(int first, T tau) {
    for (int i = first - first % lanes; i < first; ++i) set(y_, i, 0);
    Rows quadratic;
    for (int p = first / lanes; p < packs_; ++p) quadratic.add_inner(x_[p], y_[p]);
    const T shift = std::norm(tau) * std::real(quadratic.sum()) / 2;
    for (int p = first / lanes; p < packs_; ++p) {
      w_[p] = {};
      w_[p].add(y_[p], -tau);
      w_[p].add(x_[p], shift);
    }
    std::swap(v_, x_);
  }

  Matrix<T> c_;
  int packs_;  ///< In a whole column.
  Rows* v_;
  Rows* w_;
  Rows* x_;
  Rows* y_;
  Rows* triangle_;
};

}  // namespace

template <class T>
void fused_hetrd(Matrix<T> c, Real<T>* diagonal, Real<T>* subdiagonal, T* tau, T* work, int vector_bytes) {
  run_with_vectors_of<Reduction, T>(vector_bytes, c, diagonal, subdiagonal, tau, work);
}

template void fused_hetrd(Matrix<float>, float*, float*, float*, float*, int);
template void fused_hetrd(Matrix<double>, double*, double*, double*, double*, int);
template void fused_hetrd(Matrix<std::complex<float>>, float*, float*, std::complex<float>*, std::complex<float>*, int);
template void fused_hetrd(Matrix<std::complex<double>>, double*, double*, std::complex<double>*, std::complex<double>*,
                          int);

}  // namespace batcheig::cpu
