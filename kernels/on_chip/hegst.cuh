// A = L^-1 A L^-H in shared memory, as one congruence for each column k of L's tiles, which stream in from global
// memory. With W = A(:, k) L(k, k)^-H and C = L(k, k)^-1 W(k), that column becomes W above the diagonal, C on it, and
// F = W - L(:, k) C below it. The tiles (i, j) of the columns to its right lose
//
//   W(i) L(j, k)^H                    above row k,
//   F(i) L(j, k)^H + L(i, k) W(j)^H   below it.
//
// As a true congruence, this is backward stable however ill-conditioned B is.
#pragma once

#include "kernels/on_chip/shared_triangle.cuh"

namespace batcheig::kernels {

template <class T>
struct HegstPanels {
  Real<T>* inverse_diagonal;  ///< Of L.
  SharedTiles<T> w;           ///< C takes the place of W(k).
  SharedTiles<T> factor;

  template <class Memory>
  BATCHEIG_HOST_DEVICE HegstPanels(Memory& memory, int n)
      : inverse_diagonal(memory.template take<Real<T>>(round_up(n, fragment_order))),
        w(memory, tiles_of(n)),
        factor(memory, tiles_of(n) + 1) {}

  /// L(k, k) is needed before the tiles below it, so it arrives a step earlier.
  [[nodiscard]] BATCHEIG_DEVICE SharedTile<T> l_diagonal(int k) const { return factor[k % 2]; }
  [[nodiscard]] BATCHEIG_DEVICE SharedTile<T> l_below(int i) const { return factor[i + 1]; }
};

/// row = row L(k, k)^-H.
template <class T>
BATCHEIG_DEVICE void solve_row(T (&row)[fragment_order], const HegstPanels<T>& panels, int k) {
  const SharedTile<T> l = panels.l_diagonal(k);
  BATCHEIG_UNROLL
  for (int j = 0; j < fragment_order; ++j) {
    row[j] = row[j] * panels.inverse_diagonal[k * fragment_order + j];
    BATCHEIG_UNROLL
    for (int i = j + 1; i < fragment_order; ++i) subtract_product(row[i], row[j], conj(l(i, j)));
  }
}

/// Forms W and C, a row in each thread.
template <class T>
BATCHEIG_DEVICE void solve_panel_rows(const SharedTriangle<T>& a, const HegstPanels<T>& panels, int k) {
  constexpr int tiles_per_warp = warp_size / fragment_order;
  const int i = hw::thread() / fragment_order;
  const int row = lane() % fragment_order;
  const auto for_each_column = [](auto visit) {
    BATCHEIG_UNROLL
    for (int j = 0; j < fragment_order; ++j) visit(j);
  };
  T x[fragment_order] = {};
  if (i < a.tiles) {
    const AccumulatorTile<T> tile = a.tile(lesser(i, k), greater(i, k));
    const auto place = [&](int j) { return i < k ? tile.place(row, j) : tile.place(j, row); };
    for_each_column([&](int j) { x[j] = conj_if(i >= k, tile.get(place(j))); });
    solve_row(x, panels, k);
    for_each_column([&](int j) { panels.w[i](row, j) = x[j]; });
  }
  if (warp() != k / tiles_per_warp) return;
  hw::sync_warp();
  for_each_column([&](int j) { x[j] = conj(panels.w[k](j, row)); });
  solve_row(x, panels, k);
  hw::sync_warp();
  if (i == k) for_each_column([&](int j) { panels.w[k](row, j) = x[j]; });
}

/// Two triangular solves are stable only with both triangles of their result, and so with the mean of these.
template <class T>
BATCHEIG_DEVICE Fragment<T> hermitian_part(SharedTile<T> tile) {
  return Fragment<T>::of([=](int i, int j) { return (tile(i, j) + conj(tile(j, i))) * Real<T>(0.5); });
}

/// A warp takes row i of A's tiles through step k.
template <class T>
BATCHEIG_DEVICE void apply_congruence(const SharedTriangle<T>& a, const HegstPanels<T>& panels, int k, int i) {
  if (i == k) return a.tile(k, k).store(hermitian_part(panels.w[k]));
  Fragment<T> w = panels.w[i].load();
  if (i < k) {
    a.tile(i, k).store(w);
    const Fragment<T> minus_w = -w;
    return a.update_row(i, k + 1,
                        [&](Fragment<T>& x, int j) { add_product_with_adjoint(x, minus_w, panels.l_below(j).load()); });
  }
  const Fragment<T> minus_l = -panels.l_below(i).load();
  add_product_with_adjoint(w, minus_l, hermitian_part(panels.w[k]));
  const AccumulatorTile<T> adjoint_of_f = a.tile(k, i);
  w.for_each([&](T x, int row, int column) { adjoint_of_f.set(adjoint_of_f.place(column, row), conj(x)); });
  const Fragment<T> minus_f = -w;
  a.update_row(i, i, [&](Fragment<T>& x, int j) {
    add_product_with_adjoint(x, minus_l, panels.w[j].load());
    add_product_with_adjoint(x, minus_f, panels.l_below(j).load());
  });
}

/// Needs a thread for each row of the padded matrix. The block meets at the start and at the end.
template <class T>
BATCHEIG_DEVICE void reduce_to_standard(const SharedTriangle<T>& a, View<T> l, const HegstPanels<T>& panels) {
  if (warp() == 0) panels.l_diagonal(0).fetch(l, a.n, 0, 0);
  if (const int i = hw::thread(); i < a.tiles * fragment_order) {
    panels.inverse_diagonal[i] = i < a.n ? reciprocal(real(l(i, i))) : 0;
  }
  hw::await_copies();
  hw::sync_block();
  for (int k = 0; k < a.tiles; ++k) {
    // The last warps fetch, since the first have rows to solve.
    for (int i = k + warps() - warp(); i < a.tiles; i += warps()) {
      panels.l_below(i).fetch(l, a.n, i, k);
      if (i == k + 1) panels.l_diagonal(i).fetch(l, a.n, i, i);
    }
    solve_panel_rows(a, panels, k);
    hw::await_copies();
    hw::sync_block();
    for (int i = warp(); i < a.tiles; i += warps()) apply_congruence(a, panels, k, i);
    hw::sync_block();
  }
}

}  // namespace batcheig::kernels
