// The last steps of a merge: the order of the eigenvalues, and the eigenvectors of D + rho z z^T.
// Each subwarp works on the row that has its index, and on the eigenpair at that row's position.
#pragma once

#include "kernels/common/subwarp.cuh"
#include "kernels/stedc/merge.cuh"

namespace batcheig::kernels {

/// Gu and Eisenstat: the eigenvectors are orthogonal if they are built from the z for which the computed roots are
/// exact. The subwarp finds that entry for its row. The whole warp must call this.
template <class R>
BATCHEIG_DEVICE void correct_row(const Merge<R>& merge, Subwarp subwarp) {
  const int position = merge.position[lesser(subwarp.index, merge.size - 1)];
  const int chain = merge.chain[position];
  const bool is_coupled = subwarp.index < merge.size && chain != merge.no_chain;
  const Pole<R> pole = is_coupled ? merge.poles[chain] : Pole<R>{Limits<R>::largest / 4, 1};
  R product = subwarp.is_first() ? reciprocal(pole.weight) : 1;
  subwarp.for_each(is_coupled ? *merge.chains : 0, [&](int i, bool counts) {
    const Root<R> root = merge.roots[i];
    const R to_pole = pole.value - merge.poles[i].value;
    const R factor = root.distance_to(pole.value) * reciprocal(i == chain ? R(-1) : to_pole);
    product *= counts ? factor : 1;
  });
  subwarp.multiply(product);
  if (subwarp.index >= merge.size || !subwarp.is_first()) return;
  merge.rows[subwarp.index] = {pole.value, merge.z[position] * (product * inverse_root(product))};
}

/// Puts the subwarp's eigenvalue in its place, and returns that. The whole warp must call this.
template <class R>
BATCHEIG_DEVICE int rank_eigenvalue(const Merge<R>& merge, Subwarp subwarp) {
  const int position = merge.position[lesser(subwarp.index, merge.size - 1)];
  const R value = merge.value[position];
  const bool has_only_roots = *merge.chains == merge.size;  // Which ascend as they are.
  int rank = has_only_roots && subwarp.is_first() ? position : 0;
  subwarp.for_each(has_only_roots ? 0 : merge.size, [&](int i, bool counts) {
    const R other = merge.value[i];
    rank += counts && (other < value || (other == value && i < position)) ? 1 : 0;
  });
  subwarp.sum(rank);
  if (subwarp.index < merge.size && subwarp.is_first()) merge.eigenvalues[rank] = value;
  return rank;
}

/// The eigenvector at a row's position, but for the scale of a root's. A position without a chain keeps its unit
/// vector. One that joined a chain gets the vector on the chain so far that is orthogonal to z.
template <class R>
BATCHEIG_DEVICE Column<R> column_at(const Merge<R>& merge, int row) {
  const int position = merge.position[row];
  const int chain = merge.chain[position];
  if (chain == merge.no_chain) return {.own_entry = 1, .position = position, .first = position};
  const R before = merge.before[position];
  if (before == 0) return {.root = merge.roots[chain], .position = Column<R>::of_root};
  const R z = merge.rows[row].z;
  const R own_entry = -z * before * reciprocal(merge.z[position] * merge.z[position]);
  return {.own_entry = own_entry,
          .scale = inverse_root(own_entry * (own_entry - z)),
          .position = position,
          .first = merge.head[chain]};
}

template <class R>
BATCHEIG_DEVICE R entry_of(Root<R> root, Row<R> row) {
  return row.z * reciprocal(root.distance_to(row.d));
}

/// A column's entries, not normalised, in the rows 0, Step, 2 Step and so on.
template <int Step, class R, int Count>
BATCHEIG_DEVICE void compute_entries(const Column<R>& column, const Row<R>* rows, const int* positions,
                                     R (&entries)[Count]) {
  BATCHEIG_UNROLL
  for (int i = 0; i < Count; ++i) entries[i] = entry_of(column.root, rows[i * Step]);
  if (column.position == column.of_root) return;
  BATCHEIG_UNROLL
  for (int i = 0; i < Count; ++i) {
    const int position = positions[i * Step];
    const R in_chain = position >= column.first && position < column.position ? rows[i * Step].z : 0;
    entries[i] = position == column.position ? column.own_entry : in_chain;
  }
}

/// Ranks the subwarp's eigenvalue, and describes its vector if it is wanted. The whole warp must call this.
template <class R>
BATCHEIG_DEVICE void describe_column(const Merge<R>& merge, Subwarp subwarp, Wanted<R> wanted, Column<R>* columns) {
  const int index = rank_eigenvalue(merge, subwarp) - wanted.first;
  const bool is_wanted = subwarp.index < merge.size && index >= 0 && index < wanted.count;
  Column<R> column = is_wanted ? column_at(merge, subwarp.index) : Column<R>{};
  const bool is_of_root = column.position == column.of_root;
  R norm_squared = 0;
  subwarp.for_each(is_of_root ? merge.size : 0, [&](int row, bool counts) {
    const R entry = entry_of(column.root, merge.rows[row]);
    norm_squared += counts ? entry * entry : 0;
  });
  subwarp.sum(norm_squared);
  if (is_of_root) column.scale = inverse_root(norm_squared);
  if (is_wanted && subwarp.is_first()) columns[index] = column;
}

}  // namespace batcheig::kernels
