// A block group of blocks reduces a panel of one matrix in one launch. A column costs one pass over the trailing
// triangle and two barriers: what is small, such as forming the reflector, every block does for itself.
#pragma once

#include "kernels/hetrd/panel_product.cuh"
#include "kernels/hetrd/reflector.cuh"
#include "kernels/hetrd/strided_loads.cuh"

namespace batcheig::kernels {

template <class T>
class Panel {
 public:
  BATCHEIG_DEVICE Panel(ProblemDescriptor<T>& problem, int start)
      : n_(problem.n),
        start_(start),
        out_(problem, 0),
        scratch_(scratch_of<PanelScratch<T>>(problem)),
        shared_(lay_out_shared<PanelShared<T>>(problem.n)),
        block_group_(&problem.arrivals) {}

  BATCHEIG_DEVICE void reduce(int width, TileCaching caching) {
    const PanelProduct<T> product{out_.reflectors, n_, scratch_, shared_, caching};
    for (int row = first_row(start_) + hw::thread(); row < scratch_.ld; row += panel_threads) shared_.v[row] = T{};
    T tau{};
    for (int j = start_;; ++j) {
      update_rows(j, tau);
      if (j == start_ + width) return;
      block_group_.sync();
      tau = form_reflector(j);
      share_form(product.multiply(j, columns_before(j)));
    }
  }

 private:
  using R = Real<T>;

  /// Divides the panel's columns for any number of lanes to a row, so no batch reaches past `dots` and `head`.
  static constexpr int panel_batch = 8;

  /// What every row needs to finish reflector j - 1.
  struct Coefficients {
    UpdateVector<T> update;
    T conj_w_top;
  };

  [[nodiscard]] BATCHEIG_DEVICE int tiles() const { return scratch_.ld / symv_tile_size; }

  /// Vectors are written from here to the end of the padding, with zeros where they have no entries.
  BATCHEIG_DEVICE static int first_row(int j) { return j & -symv_tile_size; }

  /// The panel's columns before those of reflector j.
  [[nodiscard]] BATCHEIG_DEVICE int columns_before(int j) const { return 2 * (j - start_); }

  /// The end of the terms that reflector j - 1 has left in a row.
  [[nodiscard]] BATCHEIG_DEVICE int terms_end(int j) const { return j > start_ ? tiles() + 1 : 0; }

  /// Also leaves `dots` and `head` in shared memory. The whole block must call this.
  [[nodiscard]] BATCHEIG_DEVICE Coefficients gather_coefficients(int j, T tau) const {
    constexpr int lanes = panel_threads / (2 * max_panel_width);
    const int k = warp() * (warp_size / lanes) + lane() % (warp_size / lanes);
    const int part = lane() / (warp_size / lanes);
    const bool active = k < columns_before(j - 1);
    StridedLoads<T, 5> dot(scratch_.dot_terms.from(k, 0), j / symv_tile_size + part, active ? tiles() : 0, lanes);
    StridedLoads<T, 1> top(scratch_.terms.from(j, 0), j / symv_tile_size + lane(), terms_end(j), warp_size);
    StridedLoads<R, max_block_group_size / warp_size> form(as_row(scratch_.form_terms), lane(),
                                                           j > start_ ? BlockGroup::size() : 0, warp_size);
    const T head = active ? conj(scratch_.panel(j, k)) : T{};
    const T dot_sum = sum_over_lanes<lanes, warp_size / lanes>(dot.sum());
    if (part == 0) {
      shared_.dots[k] = dot_sum;
      shared_.head[k] = head;
    }
    T y_top = top.sum();
    R v_dot_y = form.sum();
    hw::sync_block();

    BATCHEIG_UNROLL
    for (int first = 0; first < 2 * max_panel_width; first += warp_size) {
      const int c = first + lane();
      subtract_product(y_top, conj(shared_.head[c]), shared_.dots[c ^ 1]);
      v_dot_y -= real_dot(shared_.dots[c], shared_.dots[c ^ 1]);
    }
    const UpdateVector<T> update(tau, sum_over_lanes(v_dot_y));
    return {update, conj(update(from_real<T>(1), sum_over_lanes(y_top)))};
  }

  /// As many lanes to a row as let the block group take all rows at once, while a warp's loads still fill whole
  /// sectors.
  [[nodiscard]] BATCHEIG_DEVICE int rows_per_warp(int j) const {
    int rows = 4;
    while (rows < warp_size && rows * BlockGroup::warps() < scratch_.ld - first_row(j)) rows *= 2;
    return rows;
  }

  /// The block group finishes w of reflector j - 1, and brings column j up to date with the panel.
  BATCHEIG_DEVICE void update_rows(int j, T tau) const {
    const int rows = rows_per_warp(j);
    const int lanes = warp_size / rows;
    const int part = lane() / rows;
    const int own_top = first_row(j) + BlockGroup::warp_rank() * rows;
    Coefficients known{{T{}, 0}, T{}};
    for (int top = own_top; top == own_top || top < scratch_.ld; top += BlockGroup::warps() * rows) {
      const int row = top + (lane() & (rows - 1));
      const bool live = row >= j && row < n_;
      StridedLoads<T, 5> terms(scratch_.terms.from(row, 0), j / symv_tile_size + part, live ? terms_end(j) : 0, lanes);
      StridedLoads<T, panel_batch> panel(scratch_.panel.from(row, 0), part, live ? columns_before(j - 1) : 0, lanes);
      T x = live && part == 0 ? out_.reflectors(row, j) : T{};
      if (top == own_top) known = gather_coefficients(j, tau);
      if (top >= scratch_.ld) return;

      T y = terms.sum();
      panel.consume([&](T entry, int k) {
        subtract_product(y, entry, shared_.dots[k ^ 1]);
        subtract_product(x, entry, shared_.head[k ^ 1]);
      });
      BATCHEIG_UNROLL_BY(1)
      for (int mask = rows; mask < warp_size; mask *= 2) {
        y = y + from_partner(y, mask);
        x = x + from_partner(x, mask);
      }
      if (part != 0) continue;
      const T v = shared_.v[row];
      const T w = known.update(v, y);
      if (j > start_) scratch_.panel(row, columns_before(j) - 1) = w;
      scratch_.column[row] = x - w - v * known.conj_w_top;
    }
  }

  /// Leaves v in shared memory, and returns tau.
  [[nodiscard]] BATCHEIG_DEVICE T form_reflector(int j) const {
    const int own_row = first_row(j) + hw::thread();
    R norm_squared = 0;
    StridedLoads<T, 4>(as_row(scratch_.column), own_row, scratch_.ld, panel_threads).consume([&](T x, int row) {
      if (row >= scratch_.ld) return;
      if (row == j || row == j + 1) shared_.column_top[row - j] = x;
      if (row <= j) x = T{};
      norm_squared += abs_squared(x);
      shared_.v[row] = x;
    });
    norm_squared = sum_over_block<panel_warps>(norm_squared, shared_.norm_slots);
    const auto reflector = make_reflector(shared_.column_top[1], norm_squared);
    BATCHEIG_UNROLL_BY(1)
    for (int row = own_row; row < scratch_.ld; row += panel_threads) {
      shared_.v[row] = row == j + 1 ? from_real<T>(1) : shared_.v[row] * reflector.scale;
    }
    hw::sync_block();

    const int own_top = first_row(j) + (BlockGroup::warps() - 1 - BlockGroup::warp_rank()) * warp_size;
    BATCHEIG_UNROLL_BY(1)
    for (int row = own_top + lane(); row < scratch_.ld; row += BlockGroup::warps() * warp_size) {
      scratch_.panel(row, columns_before(j)) = shared_.v[row];
      if (row > j) out_.reflectors(row, j) = shared_.v[row];
      if (row == j) out_.record(j, real(shared_.column_top[0]), reflector);
    }
    return reflector.tau;
  }

  /// Hands the block's part of v^H A v to the block group, and waits for all the terms.
  BATCHEIG_DEVICE void share_form(R part_of_warp) {
    if (lane() == 0) shared_.form_slots[warp()] = part_of_warp;
    block_group_.sync([&] { scratch_.form_terms[BlockGroup::rank()] = sum_of_slots<panel_warps>(shared_.form_slots); });
  }

  int n_;
  int start_;
  Reduction<T> out_;
  PanelScratch<T> scratch_;
  PanelShared<T> shared_;
  BlockGroup block_group_;
};

}  // namespace batcheig::kernels
