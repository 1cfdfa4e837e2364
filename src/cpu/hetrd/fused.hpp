// The reduction of a triangle that stays in one core's cache.
//
// A reflector's update C + v w^H + w v^H is put off until the next reflector, x, is known, so that one pass over the
// triangle both applies it and forms y = C x.
#pragma once

#include <array>
#include <memory>
#include <utility>

#include "cpu/hetrd/packed_problem.hpp"

namespace batcheig::cpu {

template <class T, int Bytes>
class FusedReduction {
 public:
  using Problem = PackedProblem<T, Bytes>;

  explicit FusedReduction(const Problem& problem)
      : c_(problem), v_(c_.end()), w_(v_ + c_.packs()), x_(w_ + c_.packs()), y_(x_ + c_.packs()) {}

  /// Reduces the columns from the `first` on, which must be up to date.
  [[gnu::always_inline]] void reduce(int first) {
    std::uninitialized_fill_n(v_, 4 * c_.packs(), Rows{});
    for (int k = first; k + 1 < c_.n(); ++k) {
      update_column(k);
      const T tau = c_.make_reflector(k, x_);
      c_.store_reflector(k, x_, 0, c_.packs());
      sweep(k + 1);
      prepare_update(k + 1, tau);
    }
    update_column(c_.n() - 1);
    c_.record_diagonal(c_.n() - 1, x_);
  }

 private:
  using Rows = typename Problem::Rows;
  static constexpr int lanes = Problem::lanes;
  static constexpr int micro_width = Problem::micro_width;

  /// Sets x to column k, brought up to date, and y to zero.
  [[gnu::always_inline]] void update_column(int k) {
    const T vk = conjugate(Problem::get(v_, k));
    const T wk = conjugate(Problem::get(w_, k));
    const Rows* entries = c_.column(k);
    for (int p = k / lanes; p < c_.packs(); ++p, entries += micro_width) {
      x_[p] = *entries;
      x_[p].add(v_[p], wk);
      x_[p].add(w_[p], vk);
      y_[p] = {};
    }
  }

  /// Sweeps go left and right in turn, to start on the columns that are still in cache.
  [[gnu::always_inline]] void sweep(int first) {
    const int left = first / micro_width;
    const int right = c_.micropanels() - 1;
    for (int s = left; s <= right; ++s) update_and_multiply(micro_width * (first % 2 == 0 ? s : left + right - s));
  }

  [[gnu::always_inline]] void update_and_multiply(int j) {
    std::array<T, micro_width> vj;
    std::array<T, micro_width> wj;
    std::array<T, micro_width> xj;
#pragma GCC unroll 4
    for (int s = 0; s < micro_width; ++s) {
      vj[s] = conjugate(Problem::get(v_, j + s));
      wj[s] = conjugate(Problem::get(w_, j + s));
      xj[s] = Problem::get(x_, j + s);
    }

    // What the mirror image of the micropanel, above the diagonal block, adds to y.
    std::array<Rows, micro_width> mirrored;
    Rows* entries = c_.column(j);
    const int top = j / lanes;
    for (int p = top; p < c_.packs(); ++p, entries += micro_width) {
      const Rows v = v_[p];
      const Rows w = w_[p];
      const Rows x = x_[p];
      Rows y = y_[p];
#pragma GCC unroll 4
      for (int s = 0; s < micro_width; ++s) {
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
    for (int s = 0; s < micro_width; ++s) Problem::set(y_, j + s, Problem::get(y_, j + s) + mirrored[s].sum());
  }

  /// Makes v and w of x and y, from row `first` down.
  [[gnu::always_inline]] void prepare_update(int first, T tau) {
    for (int i = first - first % lanes; i < first; ++i) Problem::set(y_, i, 0);
    Rows quadratic;
    for (int p = first / lanes; p < c_.packs(); ++p) quadratic.add_inner(x_[p], y_[p]);
    const Real<T> x_dot_y = std::real(quadratic.sum());
    for (int p = first / lanes; p < c_.packs(); ++p) w_[p] = Problem::update_vector(x_[p], y_[p], tau, x_dot_y);
    std::swap(v_, x_);
  }

  Problem c_;
  Rows* v_;
  Rows* w_;
  Rows* x_;
  Rows* y_;
};

}  // namespace batcheig::cpu
