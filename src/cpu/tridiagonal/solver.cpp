#include "cpu/tridiagonal/solver.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <limits>

#include "cpu/linalg/lapack.hpp"
#include "cpu/threading/cores.hpp"
#include "cpu/tridiagonal/deflate.hpp"
#include "cpu/tridiagonal/secular.hpp"
#include "cpu/tridiagonal/vectors.hpp"

namespace batcheig::cpu {
namespace {

/// The roots, or columns, that a thread takes at once.
constexpr int run_length = 32;

/// The side of the tiles in which eigenvectors are multiplied out. Each product packs its operands anew, so tiles are
/// as large as still leaves one for each of many cores.
constexpr int tile_size(int n) { return n <= 2048 ? 256 : 512; }

constexpr int pieces_to_cover(int size, int piece) { return (size + piece - 1) / piece; }

/// Calls work(node, piece) for that many pieces of each node.
template <class Work>
void for_each_piece(Level level, int pieces, Work work) {
  share_out(level.node_count() * pieces, [&](int item) { work(level.node(item / pieces), item % pieces); });
}

template <class R>
R largest_magnitude(const R* entries, int count) {
  R largest = 0;
  for (int i = 0; i < count; ++i) largest = std::max(largest, std::abs(entries[i]));
  return largest;
}

/// That of the largest entry of a tridiagonal matrix, or the least that a normal number has.
template <class R>
int exponent_of(const R* diagonal, const R* subdiagonal, int n) {
  return binary_exponent(
      std::max({largest_magnitude(diagonal, n), largest_magnitude(subdiagonal, n - 1), std::numeric_limits<R>::min()}));
}

template <class R>
void scale(R* entries, int count, int exponent) {
  for (int i = 0; i < count; ++i) entries[i] = times_power_of_two(entries[i], exponent);
}

}  // namespace

template <class R>
bool TridiagonalSolver<R>::find_values(int n, bool prepare_vectors) const {
  // Given a NaN, LAPACK prints a message or ends the process.
  if (!all_finite(diagonal, n) || !all_finite(subdiagonal, n - 1)) return false;
  if (!prepare_vectors) return lapack::sterf(n, diagonal, subdiagonal);

  const int exponent = exponent_of(diagonal, subdiagonal, n);
  scale(diagonal, n, -exponent);
  scale(subdiagonal, n - 1, -exponent);
  measure_blocks(n);
  if (!solve_leaves(n)) return false;
  for (int depth = leaf_depth(n) - 1; depth >= 0; --depth) {
    if (!merge_values({n, depth})) return false;
    if (depth > 0) merge_vectors({n, depth}, [&](Node node) { return Wanted{0, storage_.vectors(node)}; });
  }
  scale(diagonal, n, exponent);
  return true;
}

template <class R>
void TridiagonalSolver<R>::write_vectors(int first, Block<R> vectors) const {
  const Level root{vectors.rows, 0};
  if (leaf_depth(root.n) > 0) return merge_vectors(root, [&](Node) { return Wanted{first, vectors}; });
  const Block<R> all = storage_.vectors(root.node(0));
  for (int j = 0; j < vectors.columns; ++j) std::copy_n(&all(0, first + j), root.n, &vectors(0, j));
}

/// Parts the matrix at its negligible couplings. A merge mixes the columns of one block only, and neglects what is
/// small beside that block, so huge entries elsewhere cost it no accuracy.
template <class R>
void TridiagonalSolver<R>::measure_blocks(int n) const {
  const auto root_of = [&](int i) { return std::sqrt(std::abs(diagonal[i])); };
  subdiagonal[n - 1] = 0;
  for (int begin = 0, i = 0; i < n; ++i) {
    if (i + 1 < n && std::abs(subdiagonal[i]) > std::numeric_limits<R>::epsilon() / 2 * root_of(i) * root_of(i + 1))
      continue;
    subdiagonal[i] = 0;
    const int exponent = exponent_of(diagonal + begin, subdiagonal + begin, i + 1 - begin);
    std::fill(units_ + begin, units_ + i + 1, times_power_of_two(R{1}, exponent));
    begin = i + 1;
  }
}

/// Tears the leaves apart: each coupling e between two of them becomes a term |e| u u^T with u = (1, sign e).
template <class R>
bool TridiagonalSolver<R>::solve_leaves(int n) const {
  std::atomic<bool> converged = true;
  for_each_piece({n, leaf_depth(n)}, 1, [&](Node leaf, int) {
    const int begin = leaf.begin();
    if (begin > 0) diagonal[begin] -= std::abs(subdiagonal[begin - 1]);
    diagonal[leaf.end() - 1] -= std::abs(subdiagonal[leaf.end() - 1]);
    std::array<R, 2 * largest_leaf_order> work;
    if (!lapack::steqr(leaf.size(), diagonal + begin, subdiagonal + begin, storage_.vectors(leaf).data, work.data())) {
      converged = false;
    }
  });
  return converged;
}

template <class R>
bool TridiagonalSolver<R>::merge_values(Level level) const {
  for_each_piece(level, 1, [&](Node node, int) { Deflation(merge_at(node)).run(); });

  const int runs = pieces_to_cover(level.largest().size(), run_length);
  std::atomic<bool> converged = true;
  for_each_piece(level, runs, [&](Node node, int run) {
    const Merge<R> merge = merge_at(node);
    const int begin = run * run_length;
    for (int j = begin; j < std::min(begin + run_length, merge.size); ++j) {
      trade_places(merge, j);
      if (j < merge.counts->poles && !find_root(merge, j, &merge.mixing(0, begin))) converged = false;
    }
  });
  if (!converged) return false;

  // The sort needs nothing from the other pieces, so it is one of them.
  for_each_piece(level, 1 + runs, [&](Node node, int piece) {
    const Merge<R> merge = merge_at(node);
    if (piece == 0) return sort_pairs(merge);
    const int end = std::min(piece * run_length, merge.counts->poles);
    for (int chain = (piece - 1) * run_length; chain < end; ++chain) correct_z(merge, chain);
  });
  return true;
}

template <class R>
template <class WantedOf>
void TridiagonalSolver<R>::merge_vectors(Level level, WantedOf wanted_of) const {
  const int most_columns = wanted_of(level.largest()).vectors.columns;
  for_each_piece(level, pieces_to_cover(most_columns, run_length), [&](Node node, int run) {
    const Merge<R> merge = merge_at(node);
    const auto [first, vectors] = wanted_of(node);
    const int end = std::min((run + 1) * run_length, vectors.columns);
    for (int j = run * run_length; j < end; ++j) write_mixing_column(merge, first + j);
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
  const int cut = node.half(0).end() - 1;
  return {arrays_.from(node.begin()),
          node.size(),
          {storage_.vectors(node.half(0)), storage_.vectors(node.half(1))},
          storage_.mixing(node),
          diagonal + node.begin(),
          units_[cut],
          subdiagonal[cut] / units_[cut]};
}

template class TridiagonalSolver<float>;
template class TridiagonalSolver<double>;

}  // namespace batcheig::cpu
