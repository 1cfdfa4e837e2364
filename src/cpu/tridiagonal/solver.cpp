#include "cpu/tridiagonal/solver.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <span>

#include "cpu/linalg/lapack.hpp"
#include "cpu/threading/cores.hpp"
#include "cpu/tiny/tiny.hpp"
#include "cpu/tridiagonal/bisection.hpp"
#include "cpu/tridiagonal/deflate.hpp"
#include "cpu/tridiagonal/root_free_qr.hpp"
#include "cpu/tridiagonal/secular.hpp"
#include "cpu/tridiagonal/vectors.hpp"

namespace batcheig::cpu {
namespace {

/// The roots, or columns, that a thread takes at once.
constexpr int run_length = 32;

/// They fill the widest vectors.
constexpr int leaves_at_once = 16;
static_assert(largest_leaf_order <= tiny_limit);

/// The side of the tiles in which eigenvectors are multiplied out. Each product packs its operands anew, so tiles are
/// as large as still leaves one for each of many cores.
constexpr int tile_size(int n) { return n <= 1024 ? 256 : n <= 2048 ? 384 : 512; }

constexpr int pieces_to_cover(int size, int piece) { return (size + piece - 1) / piece; }

/// Calls work(node, piece) for that many pieces of each node.
template <class Work>
void for_each_piece(Level level, int pieces, Work work) {
  share_out(level.node_count() * pieces, [&](int item) { work(level.node(item / pieces), item % pieces); });
}

}  // namespace

template <class R>
bool TridiagonalSolver<R>::find_values(int n, bool prepare_vectors) const {
  // Given a NaN, LAPACK prints a message or ends the process.
  if (!all_finite(diagonal, n) || !all_finite(subdiagonal, n - 1)) return false;
  subdiagonal[n - 1] = 0;
  const TridiagonalMatrix<R> matrix{n, diagonal, subdiagonal};
  matrix.drop_negligible_couplings();
  if (prepare_vectors) {
    matrix.solve_scaled([&] { divide_and_conquer(matrix); });
  } else {
    matrix.for_each_block([&](auto block) { block.solve_scaled([&] { find_values_alone(block); }); });
    std::sort(diagonal, diagonal + n);
  }
  return true;
}

template <class R>
void TridiagonalSolver<R>::find_values_alone(TridiagonalMatrix<R> block) const {
  const TridiagonalMatrix<R> copy{block.n, copy_, copy_ + block.n};
  block.copy_to(copy);
  if (!block.suits_qr_iteration() || !RootFreeQr(block).run()) Bisection(copy).run(block.diagonal);
}

template <class R>
void TridiagonalSolver<R>::divide_and_conquer(TridiagonalMatrix<R> matrix) const {
  const int n = matrix.n;
  const TridiagonalMatrix<R> copy{n, copy_, copy_ + n};
  matrix.copy_to(copy);
  bool suits_qr = true;
  matrix.for_each_block([&](auto block) { suits_qr &= block.suits_qr_iteration(); });
  // QR iteration can also stall beside tiny couplings, where its bulge underflows. Leaves of order 2 need no iteration.
  if (!suits_qr || !solve_leaves(n, largest_leaf_order)) {
    copy.copy_to(matrix);
    static_cast<void>(solve_leaves(n, 2));
  }
  for (int depth = *leaf_depth_ - 1; depth >= 0; --depth) {
    merge_values({n, depth});
    if (depth > 0) merge_vectors({n, depth}, [&](Node node) { return Wanted{0, storage_.vectors(node)}; });
  }
}

template <class R>
void TridiagonalSolver<R>::write_vectors(int first, Block<R> vectors) const {
  const Level root{vectors.rows, 0};
  if (*leaf_depth_ > 0) return merge_vectors(root, [&](Node) { return Wanted{first, vectors}; });
  const Block<R> all = storage_.vectors(root.node(0));
  for (int j = 0; j < vectors.columns; ++j) std::copy_n(&all(0, first + j), root.n, &vectors(0, j));
}

template <class R>
bool TridiagonalSolver<R>::solve_leaves(int n, int largest_order) const {
  *leaf_depth_ = leaf_depth(n, largest_order);
  const Level level{n, *leaf_depth_};
  std::atomic<bool> converged = true;
  share_out(pieces_to_cover(level.node_count(), leaves_at_once), [&](int piece) {
    std::array<TinyTridiagonal<R>, leaves_at_once> ungraded;
    std::size_t count = 0;
    for (int k = piece * leaves_at_once; k < std::min((piece + 1) * leaves_at_once, level.node_count()); ++k) {
      const TridiagonalMatrix<R> leaf = tear_off(level.node(k));
      R* const vectors = storage_.vectors(level.node(k)).data;
      // LAPACK is several times slower, but sweeps each block in the direction that keeps small eigenvalues accurate.
      std::array<R, 2 * largest_leaf_order> work;
      if (!leaf.is_graded()) {
        ungraded[count++] = {leaf.n, leaf.diagonal, leaf.subdiagonal, vectors};
      } else if (!lapack::steqr(leaf.n, leaf.diagonal, leaf.subdiagonal, vectors, work.data())) {
        converged = false;
      }
    }
    if (!solve_tiny_tridiagonals(std::span(ungraded.data(), count))) converged = false;
  });
  return converged;
}

/// Each coupling e between two leaves becomes a term |e| u u^T with u = (1, sign e).
template <class R>
TridiagonalMatrix<R> TridiagonalSolver<R>::tear_off(Node leaf) const {
  const int begin = leaf.begin();
  if (begin > 0) diagonal[begin] -= std::abs(subdiagonal[begin - 1]);
  diagonal[leaf.end() - 1] -= std::abs(subdiagonal[leaf.end() - 1]);
  return {leaf.size(), diagonal + begin, subdiagonal + begin};
}

template <class R>
void TridiagonalSolver<R>::merge_values(Level level) const {
  for_each_piece(level, 1, [&](Node node, int) { Deflation(merge_at(node)).run(); });

  const int runs = pieces_to_cover(level.largest().size(), run_length);
  for_each_piece(level, runs, [&](Node node, int run) {
    const Merge<R> merge = merge_at(node);
    const int begin = run * run_length;
    for (int j = begin; j < std::min(begin + run_length, merge.size); ++j) trade_places(merge, j);
    find_roots<run_length>(merge, begin);
  });

  // The sort needs nothing from the other pieces, so it is one of them.
  for_each_piece(level, 1 + runs, [&](Node node, int piece) {
    const Merge<R> merge = merge_at(node);
    if (piece == 0) return sort_pairs(merge);
    const int end = std::min(piece * run_length, merge.counts->poles);
    run_with_vectors_of<CorrectionOfZ, R>(widest_vector_bytes(), &merge, (piece - 1) * run_length, end);
  });
}

template <class R>
template <class WantedOf>
void TridiagonalSolver<R>::merge_vectors(Level level, WantedOf wanted_of) const {
  const int most_columns = wanted_of(level.largest()).vectors.columns;
  for_each_piece(level, pieces_to_cover(most_columns, run_length), [&](Node node, int run) {
    const Merge<R> merge = merge_at(node);
    const auto [first, vectors] = wanted_of(node);
    const int end = std::min((run + 1) * run_length, vectors.columns);
    run_with_vectors_of<MixingColumns, R>(widest_vector_bytes(), &merge, first + run * run_length, first + end);
  });

  const int tile = tile_size(level.n);
  const int down = pieces_to_cover(level.largest().half(1).size(), tile);
  const int across = pieces_to_cover(most_columns, tile);
  for_each_piece(level, 2 * down * across, [&](Node node, int piece) {
    const Merge<R> merge = merge_at(node);
    const auto [first, vectors] = wanted_of(node);
    const int side = piece / (down * across);
    const int top = piece % down * tile;
    const int left = piece / down % across * tile;
    const int rows = std::min(tile, merge.halves[side].rows - top);
    const int columns = std::min(tile, vectors.columns - left);
    if (rows <= 0 || columns <= 0) return;
    write_tile(merge, side, top, first + left, vectors.part(side * merge.left_size() + top, left, rows, columns));
  });
}

template <class R>
Merge<R> TridiagonalSolver<R>::merge_at(Node node) const {
  const R coupling = subdiagonal[node.half(0).end() - 1];
  const R unit = coupling == 0 ? 1 : times_power_of_two(R{1}, binary_exponent(std::abs(coupling)));
  return {arrays_.from(node.begin()),
          node.size(),
          {storage_.vectors(node.half(0)), storage_.vectors(node.half(1))},
          storage_.mixing(node),
          diagonal + node.begin(),
          unit,
          coupling / unit};
}

template class TridiagonalSolver<float>;
template class TridiagonalSolver<double>;

}  // namespace batcheig::cpu
