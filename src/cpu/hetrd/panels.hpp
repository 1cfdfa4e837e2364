// The reduction of a large triangle, on many cores, by panels (Dongarra, Hammarling and Sorensen; LAPACK's latrd).
//
// The panel U holds v and w of each of its reflectors, side by side. Their update is U U'^H, where U' has each v and w
// exchanged, and it reaches the triangle only when the panel is full. Until then, the triangle is read once for each
// reflector x, and y = C x + U (U'^H x).
//
// The work is cut into parts, one for each core. A part keeps the same micropanels of the triangle, so that they stay
// in its cache, and has a y of its own. The sums are taken in the order of the parts, so results repeat for the same
// number.
#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <utility>

#include "cpu/hetrd/packed_problem.hpp"
#include "cpu/linalg/vector_width.hpp"
#include "cpu/threading/cores.hpp"

namespace batcheig::cpu {

/// The reflectors of a panel. More would update the triangle less often, but cost each column more.
inline constexpr int hetrd_panel_width = 16;

/// The elements in which a part hands over its share of U^H x and of x^H C x: whole cache lines.
inline constexpr int hetrd_partial_sums = 2 * hetrd_panel_width + 16;

template <class T, int Bytes>
class PanelReduction {
 public:
  using Problem = PackedProblem<T, Bytes>;

  PanelReduction(const Problem& problem, int parts)
      : c_(problem),
        parts_(parts),
        x_(c_.end()),
        panel_(x_ + c_.packs()),
        products_(panel_ + Index{panel_columns} * c_.packs()),
        partial_sums_(reinterpret_cast<T*>(products_ + Index{parts} * c_.packs())) {}

  /// Copies the triangle in, and reduces that many panels, which must leave some columns. Those are then up to date.
  [[gnu::always_inline]] void reduce(int panels) {
    in_each_part<&PanelReduction::load>();
    for (int p = 0; p < c_.packs(); ++p) x_[p] = c_.column(0)[p * micro_width];
    for (k_ = 0; k_ < panels * hetrd_panel_width; ++k_) {
      tau_ = c_.make_reflector(k_, x_);
      in_each_part<&PanelReduction::multiply>();
      prepare_next_column();
      in_each_part<&PanelReduction::form_next_column>();
      if ((k_ + 1) % hetrd_panel_width == 0) in_each_part<&PanelReduction::update>();
    }
  }

 private:
  using Rows = typename Problem::Rows;
  static constexpr int lanes = Problem::lanes;
  static constexpr int micro_width = Problem::micro_width;
  static constexpr int panel_columns = 2 * hetrd_panel_width;

  template <void (PanelReduction::*Step)(int) const>
  struct Kernel {
    [[gnu::always_inline]] static void run(const PanelReduction* reduction, int part) { (reduction->*Step)(part); }
  };

  template <void (PanelReduction::*Step)(int) const>
  void in_each_part() const {
    share_out(parts_, [this](int part) { run_with_vectors<Bytes, Kernel<Step>>(this, part); });
  }

  /// The columns of U from before reflector k.
  [[nodiscard]] int filled() const { return 2 * (k_ % hetrd_panel_width); }

  /// The first pack in which reflector k is not zero.
  [[nodiscard]] int top() const { return (k_ + 1) / lanes; }

  /// A part's share of the packs from top() down.
  [[nodiscard]] std::pair<int, int> packs_of(int part) const {
    const int count = c_.packs() - top();
    return {top() + count * part / parts_, top() + count * (part + 1) / parts_};
  }

  /// The first of a part's micropanels that has a column after k. The others follow in steps of parts_.
  [[nodiscard]] int first_micropanel_of(int part) const {
    const int first = (k_ + 1) / micro_width;
    return first + (part + parts_ - first % parts_) % parts_;
  }

  [[nodiscard]] Rows* panel_row(int pack) const { return panel_ + Index{panel_columns} * pack; }
  [[nodiscard]] Rows* product_of(int part) const { return products_ + Index{part} * c_.packs(); }
  [[nodiscard]] T* partial_sums_of(int part) const { return partial_sums_ + part * hetrd_partial_sums; }

  /// Entry (l, j) of U'^H.
  [[nodiscard, gnu::always_inline]] T coefficient(int l, unsigned j) const {
    return conjugate(panel_row(j / lanes)[l ^ 1].get(j % lanes));
  }

  [[gnu::always_inline]] void load(int part) const {
    for (int s = part; s < c_.micropanels(); s += parts_) c_.load_micropanel(s * micro_width);
  }

  /// Forms a part's share of C x, x^H C x and U^H x.
  [[gnu::always_inline]] void multiply(int part) const {
    Rows* const y = product_of(part);
    std::uninitialized_fill(y + top(), y + c_.packs(), Rows{});
    // Left and right in turn, to start on the micropanels that are still in cache.
    const int first = first_micropanel_of(part);
    const int count = (c_.micropanels() - first + parts_ - 1) / parts_;
    for (int s = 0; s < count; ++s)
      multiply_micropanel(micro_width * (first + parts_ * (k_ % 2 == 0 ? s : count - 1 - s)), y);
    for (int i = top() * lanes; i <= k_; ++i) Problem::set(y, i, 0);

    T* const sums = partial_sums_of(part);
    Rows quadratic;
    for (int p = top(); p < c_.packs(); ++p) quadratic.add_inner(x_[p], y[p]);
    sums[panel_columns] = quadratic.sum();

    std::array<Rows, panel_columns> inner;
    const auto [begin, end] = packs_of(part);
    for (int p = begin; p < end; ++p) {
      for (int l = 0; l < filled(); ++l) inner[l].add_inner(panel_row(p)[l], x_[p]);
    }
    for (int l = 0; l < filled(); ++l) sums[l] = inner[l].sum();
  }

  /// Adds to y the products with x of the micropanel that starts at column j, and of its mirror image above the
  /// diagonal.
  [[gnu::always_inline]] void multiply_micropanel(int j, Rows* y) const {
    std::array<T, micro_width> xj;
    std::array<Rows, micro_width> mirrored;
    const Rows* entries = c_.column(j);
#pragma GCC unroll 4
    for (int s = 0; s < micro_width; ++s) {
      xj[s] = Problem::get(x_, j + s);
      y[j / lanes].add(entries[s], xj[s]);
    }
    const Rows* const vector = x_;
    for (int p = j / lanes + 1, end = c_.packs(); p < end; ++p) {
      entries += micro_width;
      const Rows x = vector[p];
      Rows sum = y[p];
#pragma GCC unroll 4
      for (int s = 0; s < micro_width; ++s) {
        const Rows entry = entries[s];
        sum.add(entry, xj[s]);
        mirrored[s].add_inner(entry, x);
      }
      y[p] = sum;
    }
#pragma GCC unroll 4
    for (int s = 0; s < micro_width; ++s) Problem::set(y, j + s, Problem::get(y, j + s) + mirrored[s].sum());
  }

  /// Adds up the partial sums, and finds the row of U that the next column needs in all its rows.
  [[gnu::always_inline]] void prepare_next_column() {
    inner_ = {};
    x_dot_y_ = 0;
    for (int part = 0; part < parts_; ++part) {
      const T* const sums = partial_sums_of(part);
      for (int l = 0; l < filled(); ++l) inner_[l ^ 1] += sums[l];
      x_dot_y_ += std::real(sums[panel_columns]);
    }
    for (int l = 0; l < filled(); ++l) x_dot_y_ += std::real(conjugate(inner_[l]) * inner_[l ^ 1]);
    extend_panel(top());
    for (int l = 0; l < filled() + 2; ++l) next_column_[l] = coefficient(l, k_ + 1);
  }

  /// Appends one pack of v = x and of w to U.
  [[gnu::always_inline]] void extend_panel(int p) const {
    Rows y;
    for (int l = 0; l < filled(); ++l) y.add(panel_row(p)[l], inner_[l]);
    for (int i = p * lanes; i <= k_; ++i) y.set(i % lanes, 0);
    for (int part = 0; part < parts_; ++part) y += product_of(part)[p];
    panel_row(p)[filled()] = x_[p];
    panel_row(p)[filled() + 1] = Problem::update_vector(x_[p], y, tau_, x_dot_y_);
  }

  /// In a part's rows, moves x to C and to U, and replaces it by column k + 1, brought up to date.
  [[gnu::always_inline]] void form_next_column(int part) const {
    const auto [begin, end] = packs_of(part);
    c_.store_reflector(k_, x_, begin, end);
    const Rows* const entries = c_.column(k_ + 1);
    for (int p = begin; p < end; ++p) {
      if (p != top()) extend_panel(p);
      Rows sum = entries[(p - top()) * micro_width];
      for (int l = 0; l < filled() + 2; ++l) sum.add(panel_row(p)[l], next_column_[l]);
      x_[p] = sum;
    }
  }

  /// Adds U U'^H to a part's micropanels, by bands of rows whose share of U stays in the second cache.
  [[gnu::always_inline]] void update(int part) const {
    constexpr int band = (256 << 10) / (panel_columns * sizeof(Rows));
    // The sums take three quarters of the registers.
    constexpr int tile = (Bytes == 64 ? 24 : 12) / (micro_width * sizeof(Rows) / Bytes);
    for (int begin = top(); begin < c_.packs(); begin += band) {
      const int end = std::min(begin + band, c_.packs());
      for (int j = micro_width * first_micropanel_of(part); j < std::min(end * lanes, c_.n());
           j += micro_width * parts_) {
        std::array<T, panel_columns * micro_width> coefficients;
        for (int l = 0; l < panel_columns; ++l) {
          for (int s = 0; s < micro_width; ++s) coefficients[l * micro_width + s] = coefficient(l, j + s);
        }
        int p = std::max(begin, j / lanes);
        for (; p + tile <= end; p += tile) update_tile<tile>(j, p, coefficients.data());
        for (; p < end; ++p) update_tile<1>(j, p, coefficients.data());
      }
    }
  }

  /// That many packs of the micropanel at column j, from pack p down.
  template <int Packs>
  [[gnu::always_inline]] void update_tile(int j, int p, const T* coefficients) const {
    const Rows* const rows = panel_row(p);
    Rows* const entries = c_.column(j) + (p - j / lanes) * micro_width;
    std::array<Rows, Packs * micro_width> sums;
#pragma GCC unroll 24
    for (int i = 0; i < Packs * micro_width; ++i) entries[i].prefetch();
    for (int l = 0; l < panel_columns; ++l) {
#pragma GCC unroll 24
      for (int i = 0; i < Packs * micro_width; ++i) {
        sums[i].add(rows[i / micro_width * panel_columns + l], coefficients[l * micro_width + i % micro_width]);
      }
    }
#pragma GCC unroll 24
    for (int i = 0; i < Packs * micro_width; ++i) entries[i] += sums[i];
  }

  Problem c_;
  int parts_;
  Rows* x_;
  Rows* panel_;     ///< U, with the packs of each row of packs side by side.
  Rows* products_;  ///< Each part's y.
  T* partial_sums_;

  // Of the reflector in hand.
  int k_ = 0;
  T tau_{};
  Real<T> x_dot_y_ = 0;
  std::array<T, panel_columns> inner_;        ///< U'^H x.
  std::array<T, panel_columns> next_column_;  ///< Column k + 1 of U'^H.
};

}  // namespace batcheig::cpu
