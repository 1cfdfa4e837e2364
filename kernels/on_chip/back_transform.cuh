// unmtr and trsm on vectors that stay in registers, eight to a warp, while the reflectors and then L stream past them
// through shared memory. Both go through their columns of tiles from the last to the first.
#pragma once

#include "kernels/on_chip/shared_tiles.cuh"

namespace batcheig::kernels {

/// Row i of a Fragment is part of vector i. Here, as in a panel, tiles are counted from the bottom.
template <class T, int Tiles>
struct WarpVectors {
  Fragment<T> from_bottom[Tiles];

  [[nodiscard]] BATCHEIG_DEVICE Fragment<T> get(int tile) const {
    Fragment<T> fragment;
    static_switch<0, Tiles>(tile, [&](auto t) { fragment = from_bottom[decltype(t)::value]; });
    return fragment;
  }

  BATCHEIG_DEVICE void set(int tile, const Fragment<T>& fragment) {
    static_switch<0, Tiles>(tile, [&](auto t) { from_bottom[decltype(t)::value] = fragment; });
  }

  /// Calls visit(fragment, t) for the tiles t from First up to `count`. Several share a branch, and so overlap.
  template <int First = 0, int Width = Tiles, class Visit>
  BATCHEIG_DEVICE void for_each_tile(int count, Visit visit) {
    constexpr int most_at_once = 4;
    if (Width <= most_at_once && First + Width <= count) {
      BATCHEIG_UNROLL
      for (int t = First; t < First + Width; ++t) visit(from_bottom[t], t);
    } else if constexpr (Width > 1) {
      for_each_tile<First, Width / 2>(count, visit);
      if (First + Width / 2 < count) for_each_tile<First + Width / 2, Width / 2>(count, visit);
    }
  }

  /// Z^T conj(P), for the last `count` tiles of a panel P.
  BATCHEIG_DEVICE Fragment<T> project(const SharedTiles<T>& panel, int count) {
    SumOfProducts<T> sum;
    for_each_tile(count, [&](const Fragment<T>& z, int t) { sum.add(z, panel[t].load_transposed()); });
    return sum.total();
  }
};

template <class T, int Tiles>
struct BackTransformShared {
  int* basis_exponents;
  Real<T>* inverse_diagonal;  ///< Of L.
  SharedTiles<T> couplings;   ///< For each block of reflectors.
  SharedTiles<T> panels;      ///< One in use, one arriving.

  template <class Memory>
  BATCHEIG_HOST_DEVICE explicit BackTransformShared(Memory& memory)
      : basis_exponents(memory.template take<int>(Tiles * fragment_order)),
        inverse_diagonal(memory.template take<Real<T>>(Tiles * fragment_order)),
        couplings(memory, Tiles),
        panels(memory, 2 * Tiles) {}

  [[nodiscard]] BATCHEIG_DEVICE SharedTiles<T> panel(int j) const {
    SharedTiles<T> one = panels;
    one.entries = panels[j % 2 * Tiles].entries;
    return one;
  }

  /// Starts to copy column j of the tiles of a strictly lower triangle.
  BATCHEIG_DEVICE void fetch(View<T> matrix, int n, int j) const {
    const int last = tiles_of(n) - 1;
    for (int t = warps() - 1 - warp(); t <= last - j; t += warps()) panel(j)[t].fetch(matrix, n, last - t, j);
  }
};

/// Solves (D^-1 + S)^H x = y for each row y of the Fragment, where S is strictly lower triangular. `scales` has the
/// entries of conj(D) for this lane's columns.
template <class T, class Scale>
BATCHEIG_DEVICE Fragment<T> substitute(Fragment<T> y, SharedTile<T> s, const Scale (&scales)[2]) {
  BATCHEIG_UNROLL
  for (int k = fragment_order - 1; k > 0; --k) {
    const T x = from_lane(y.entries[k % 2] * scales[k % 2], y.row() * lanes_per_row + k / 2);
    y.for_each([&](T& entry, int, int j) { subtract_product(entry, conj(s(k, j)), x); });
  }
  return {{y.entries[0] * scales[0], y.entries[1] * scales[1]}};
}

/// The reflectors V of column j of tiles make up I - V K V^H, where K^-1 is the strict upper triangle of V^H V with
/// 1 / tau on the diagonal. A warp leaves conj(K) in `coupling`.
template <class T>
BATCHEIG_DEVICE void form_coupling(const Workspace<T>& workspace, int n, int j, SharedTile<T> coupling) {
  constexpr int in_flight = 4;
  const int left = j * fragment_order;
  const auto tau_at = [&](int k) { return left + k < n ? workspace.tau[left + k] : T{}; };
  const T tau[] = {tau_at(Fragment<T>::column(0)), tau_at(Fragment<T>::column(1))};
  SumOfProducts<T> gram;
  for (int top = left; top < n; top += in_flight * fragment_order) {
    Fragment<T> transposed[in_flight];
    BATCHEIG_UNROLL
    for (int t = 0; t < in_flight; ++t) {
      transposed[t] = Fragment<T>::of([&](int k, int i) {
        const int row = top + t * fragment_order + i;
        return left + k < row && row < n ? workspace.matrix(row, left + k) : T{};
      });
    }
    BATCHEIG_UNROLL
    for (const Fragment<T>& v : transposed) gram.add(v, v);
  }
  gram.total().for_each([&](T x, int k, int i) { coupling(i, k) = i > k ? x : T{}; });
  hw::sync_warp();
  const auto identity = Fragment<T>::of([](int i, int k) { return from_real<T>(i == k ? 1 : 0); });
  Fragment<T> k_transposed = substitute(identity, coupling, tau);
  hw::sync_warp();
  k_transposed.for_each([&](T x, int i, int k) { coupling(k, i) = conj(x); });
}

/// Z = (I - V K V^H) Z, for a panel V of `height` tiles.
template <class T, int Tiles>
BATCHEIG_DEVICE void reflect(WarpVectors<T, Tiles>& z, const SharedTiles<T>& v, int height, SharedTile<T> coupling) {
  Fragment<T> weights{};
  add_product_with_adjoint(weights, z.project(v, height), -coupling.load());
  z.for_each_tile(height, [&](Fragment<T>& tile, int t) { add_product_with_transpose(tile, weights, v[t].load()); });
}

/// Solves L^H X = Z for the rows of the top tile of a panel of L, given those below.
template <class T, int Tiles>
BATCHEIG_DEVICE void solve_tile(WarpVectors<T, Tiles>& z, const SharedTiles<T>& l, int height,
                                const Real<T>* inverse_diagonal) {
  const int top = height - 1;
  const Real<T> scales[] = {inverse_diagonal[Fragment<T>::column(0)], inverse_diagonal[Fragment<T>::column(1)]};
  const Fragment<T> known = z.project(l, top);
  const Fragment<T> y = z.get(top);
  z.set(top, substitute<T>({{y.entries[0] - known.entries[0], y.entries[1] - known.entries[1]}}, l[top], scales));
}

/// Calls step(j, its panel, the panel's height) for each column j of tiles, last first. That one is on its way already.
template <class T, int Tiles, class Step>
BATCHEIG_DEVICE void sweep(View<T> matrix, int n, const BackTransformShared<T, Tiles>& shared, Step step) {
  for (int j = tiles_of(n) - 1; j >= 0; --j) {
    hw::await_copies();
    hw::sync_block();
    if (j > 0) shared.fetch(matrix, n, j - 1);
    step(j, shared.panel(j), tiles_of(n) - j);
  }
}

/// Z = L^-H Q Z. Warps without vectors only help to fetch, and to form the couplings.
template <class T, int Tiles>
BATCHEIG_DEVICE void back_transform(const ProblemDescriptor<T>& problem, const BackTransformShared<T, Tiles>& shared,
                                    bool has_vectors, WarpVectors<T, Tiles>& z) {
  const int n = problem.n;
  const auto workspace = workspace_of(problem);
  shared.fetch(workspace.matrix, n, tiles_of(n) - 1);
  if (const int i = hw::threads() - 1 - hw::thread(); i < round_up(n, fragment_order)) {
    shared.basis_exponents[i] = i < n ? workspace.basis_exponents[i] : 0;
    shared.inverse_diagonal[i] = i < n && has_b(problem) ? reciprocal(real(workspace.factor(i, i))) : 0;
  }
  for (int j = warp(); j < tiles_of(n); j += warps()) form_coupling(workspace, n, j, shared.couplings[j]);

  sweep(workspace.matrix, n, shared, [&](int j, const SharedTiles<T>& v, int height) {
    if (has_vectors) reflect(z, v, height, shared.couplings[j]);
  });
  if (!has_b(problem)) return;
  hw::sync_block();
  shared.fetch(workspace.factor, n, tiles_of(n) - 1);
  sweep(workspace.factor, n, shared, [&](int j, const SharedTiles<T>& l, int height) {
    if (has_vectors) solve_tile(z, l, height, shared.inverse_diagonal + j * fragment_order);
  });
}

}  // namespace batcheig::kernels
