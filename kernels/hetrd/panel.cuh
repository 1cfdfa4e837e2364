// A team of blocks reduces a panel of one matrix in one launch. A column costs one pass over the trailing triangle and
// two barriers: what is only O(n), such as forming the reflector, every block does for itself.
#pragma once

#include "kernels/gemm/hermitian_update.cuh"
#include "kernels/hetrd/reflector.cuh"
#include "kernels/hetrd/square_product.cuh"

namespace batcheig::kernels {

/// The blocks of one row of the grid.
class Team {
 public:
  BATCHEIG_DEVICE explicit Team(unsigned* arrivals) : arrivals_(arrivals) {}

  BATCHEIG_DEVICE static int size() { return hw::blocks_x(); }
  BATCHEIG_DEVICE static int rank() { return hw::block_x(); }

  /// Neighbouring warps are in different blocks, which spreads a short list of work over the multiprocessors.
  BATCHEIG_DEVICE static int warp_rank() { return warp() * size() + rank(); }
  BATCHEIG_DEVICE static int warps() { return panel_warps * size(); }

  /// Rows of squares are dealt round the team. This is the block's first from `square` on.
  BATCHEIG_DEVICE static int first_owned(int square) { return square + (rank() + size() - square % size()) % size(); }

  BATCHEIG_DEVICE void meet() {
    hw::sync_block();
    if (size() == 1) return;
    expected_ += size();
    if (hw::thread() == 0) hw::arrive_and_wait(arrivals_, expected_);
    hw::sync_block();
  }

 private:
  unsigned* arrivals_;
  unsigned expected_ = 0;
};

template <class T>
class Panel {
 public:
  BATCHEIG_DEVICE Panel(Job<T>& job, int start)
      : n_(job.n),
        start_(start),
        out_(job, 0),
        scratch_(scratch_of<PanelScratch<T>>(job)),
        shared_(carve_shared<PanelShared<T>>(job.n)),
        team_(&job.arrivals) {}

  BATCHEIG_DEVICE void reduce(int width) {
    T tau{};
    for (int j = start_;; ++j) {
      sum_dots(j);
      sum_rows(j);
      team_.meet();
      const Real<T> norm_squared = update_column(j, tau);
      if (j == start_ + width) return;
      tau = form_reflector(j, norm_squared);
      multiply(j);
      team_.meet();
    }
  }

 private:
  static constexpr int lanes_per_sum = 4;
  static constexpr int sums_per_warp = warp_size / lanes_per_sum;

  [[nodiscard]] BATCHEIG_DEVICE int squares() const { return scratch_.ld / square_size; }

  /// The panel's columns before those of reflector j.
  [[nodiscard]] BATCHEIG_DEVICE int columns_before(int j) const { return 2 * (j - start_); }

  /// Calls visit(row) for this thread's rows, from the square of row j to the end of the padding.
  template <class Visit>
  BATCHEIG_DEVICE void for_each_row(int j, Visit visit) const {
    BATCHEIG_UNROLL_BY(4)
    for (int row = (j & -square_size) + hw::thread(); row < scratch_.ld; row += panel_threads) visit(row);
  }

  /// Calls visit(row) for the rows that this block writes for the team.
  template <class Visit>
  BATCHEIG_DEVICE void for_each_owned_row(int j, Visit visit) const {
    for (int s = Team::first_owned(j / square_size) + warp() * Team::size(); s < squares(); s += Team::warps()) {
      visit(s * square_size + lane());
    }
  }

  /// Collects the coefficients with which the panel corrects A v of column j - 1, and column j.
  BATCHEIG_DEVICE void sum_dots(int j) const {
    static_assert(panel_warps * sums_per_warp >= 2 * max_panel_width);
    const int k = warp() * sums_per_warp + lane() % sums_per_warp;
    const int part = lane() / sums_per_warp;
    const bool active = k < columns_before(j - 1);
    T sum{};
    T head{};
    if (active) {
      head = conj(scratch_.panel(j, k));
      BATCHEIG_UNROLL_BY(8)
      for (int s = j / square_size + part; s < squares(); s += lanes_per_sum) sum = sum + scratch_.dot_terms(k, s);
    }
    sum = sum_over_lanes<lanes_per_sum, sums_per_warp>(sum);
    if (active && part == 0) {
      shared_.dots[k] = sum;
      shared_.head[k] = head;
    }
    hw::sync_block();
  }

  /// The team forms y of column j - 1, and x of column j.
  BATCHEIG_DEVICE void sum_rows(int j) const {
    const int part = lane() / sums_per_warp;
    for (int top = (j & -sums_per_warp) + Team::warp_rank() * sums_per_warp; top < n_;
         top += Team::warps() * sums_per_warp) {
      const int row = top + lane() % sums_per_warp;
      const bool active = row >= j && row < n_;
      T y{};
      T x = active && part == 0 ? out_.reflectors(row, j) : T{};
      if (active && j > start_) {
        BATCHEIG_UNROLL_BY(8)
        for (int s = j / square_size + part; s <= squares(); s += lanes_per_sum) y = y + scratch_.terms(row, s);
        BATCHEIG_UNROLL_BY(8)
        for (int k = part; k < columns_before(j - 1); k += lanes_per_sum) {
          const T entry = scratch_.panel(row, k);
          subtract_product(y, entry, shared_.dots[k ^ 1]);
          subtract_product(x, entry, shared_.head[k ^ 1]);
        }
      }
      const T sum = sum_over_lanes<2, 2 * sums_per_warp>(fold_with_partner(y, x, sums_per_warp));
      if (active && part < 2) (part == 0 ? scratch_.y : scratch_.x)[row] = sum;
    }
  }

  /// Finishes w of column j - 1, and replaces its v in shared memory by column j. Returns the square of that column's
  /// norm below the diagonal.
  [[nodiscard]] BATCHEIG_DEVICE Real<T> update_column(int j, T previous_tau) const {
    const bool first = j == start_;
    const auto live = [&](int row) { return row >= j && row < n_; };
    const auto v = [&](int row) { return first ? T{} : shared_.v[row]; };
    const T y_top = scratch_.y[j];
    Real<T> v_dot_y = 0;
    for_each_row(j, [&](int row) { v_dot_y += live(row) ? real_dot(v(row), scratch_.y[row]) : 0; });
    const UpdateVector<T> update(previous_tau, sum_over_block<panel_warps>(v_dot_y, shared_.dot_slots));
    const auto w = [&](int row) { return live(row) ? update(v(row), scratch_.y[row]) : T{}; };
    if (!first) {
      for_each_owned_row(j, [&](int row) { scratch_.panel(row, columns_before(j) - 1) = w(row); });
      hw::sync_block();
    }

    const T w_top = conj(update(from_real<T>(1), y_top));
    Real<T> norm_squared = 0;
    for_each_row(j, [&](int row) {
      const T x = live(row) ? scratch_.x[row] - w(row) - v(row) * w_top : T{};
      if (row == j || row == j + 1) shared_.column_top[row - j] = x;
      if (row > j) norm_squared += abs_squared(x);
      shared_.v[row] = row > j ? x : T{};
    });
    return sum_over_block<panel_warps>(norm_squared, shared_.norm_slots);
  }

  /// Turns the column in shared memory into v. Returns tau.
  [[nodiscard]] BATCHEIG_DEVICE T form_reflector(int j, Real<T> norm_squared) const {
    const auto reflector = make_reflector(shared_.column_top[1], norm_squared);
    for_each_row(j,
                 [&](int row) { shared_.v[row] = row == j + 1 ? from_real<T>(1) : shared_.v[row] * reflector.scale; });
    hw::sync_block();
    for_each_owned_row(j, [&](int row) {
      scratch_.panel(row, columns_before(j)) = shared_.v[row];
      if (row > j) out_.reflectors(row, j) = shared_.v[row];
    });
    if (Team::rank() == 0 && hw::thread() == 0) out_.record(j, real(shared_.column_top[0]), reflector);
    return reflector.tau;
  }

  BATCHEIG_DEVICE void multiply(int j) const {
    multiply_panel(j);
    const int count = triangular(squares() - (j + 1) / square_size);
    for (int item = Team::warp_rank(); item < count; item += Team::warps()) {
      // Sweeping to and fro starts each column on what the last one left in the L2 cache.
      const TrianglePlace from_corner = triangle_place(j % 2 == 0 ? item : count - 1 - item);
      const int column = squares() - 1 - from_corner.row;
      multiply_matrix_square(j, column + from_corner.column, column);
    }
  }

  BATCHEIG_DEVICE void multiply_matrix_square(int j, int square_row, int square_column) const {
    const int top = square_row * square_size;
    const int left = square_column * square_size;
    const View<T> square = out_.reflectors.from(top, left);
    const T* v = shared_.v;
    const SquareSums<T> sums = top == left ? multiply_square<true>(square, j + 1 - left, n_ - left, v + top, v + left)
                                           : multiply_square<false>(square, j + 1 - left, n_ - left, v + top, v + left);
    scratch_.terms(top + SquareLane<T>::summed_row(), square_column) = sums.of_row;
    scratch_.terms(left + SquareLane<T>::summed_column(), square_row + 1) = sums.of_column;
  }

  /// A block takes the rows that it wrote itself, and gives them to the warps that get the fewest matrix squares.
  BATCHEIG_DEVICE void multiply_panel(int j) const {
    const int first = Team::first_owned((j + 1) / square_size) + (panel_warps - 1 - warp()) * Team::size();
    for (int s = first; s < squares(); s += Team::warps()) {
      const T* v = shared_.v + s * square_size;
      for (int left = 0; left < columns_before(j); left += square_size) {
        scratch_.dot_terms(left + SquareLane<T>::summed_column(), s) =
            multiply_square<false>(scratch_.panel.from(s * square_size, left), 0, columns_before(j) - left, v, v)
                .of_column;
      }
    }
  }

  int n_;
  int start_;
  Reduction<T> out_;
  PanelScratch<T> scratch_;
  PanelShared<T> shared_;
  Team team_;
};

}  // namespace batcheig::kernels
