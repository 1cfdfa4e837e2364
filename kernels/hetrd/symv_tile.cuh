// A 32 x 32 tile S in the registers of one warp, which forms both S v and S^H v from it.
#pragma once

#include "kernels/common/collectives.cuh"
#include "kernels/hetrd/panel_layout.cuh"

namespace batcheig::kernels {

template <class T>
struct SymvSums {
  T of_row;     ///< Of SymvTile::summed_row().
  T of_column;  ///< Of SymvTile::summed_column().
};

/// Lanes stand 8 down and 4 across; each takes 4 rows of 8 columns. That needs only ten exchanges for the 64 sums.
template <class T>
class SymvTile {
 public:
  static constexpr int entries = symv_tile_size * symv_tile_size;

  BATCHEIG_DEVICE static int summed_row() { return row(lane() / 8); }
  BATCHEIG_DEVICE static int summed_column() { return column(lane() % 8); }

  /// Reads columns [begin, end), all loads at once. The others must sync zeros of v: they repeat a column that is
  /// wanted, which costs fewer instructions than leaving them out. A tile on the diagonal must be zero above it; its
  /// diagonal is halved, since it counts in both sums.
  template <bool OnDiagonal, bool EvictFirst>
  BATCHEIG_DEVICE void read(View<T> from, int begin, int end) {
    BATCHEIG_UNROLL
    for (int c = 0; c < columns; ++c) {
      const int j = lesser(greater(column(c), begin), end - 1);
      const Pack<T>* source = reinterpret_cast<const Pack<T>*>(from.address(row(0), j));
      BATCHEIG_UNROLL
      for (int p = 0; p < packs; ++p) {
        const bool above = OnDiagonal && (p + 1) * pack_rows <= 4 * c;
        packs_[c][p] = above ? Pack<T>{} : hw::load_streaming<EvictFirst>(source + 8 * p);
      }
    }
    if constexpr (OnDiagonal) halve_diagonal();
  }

  /// A lane reads back only what it saved itself, so these need no barrier.
  BATCHEIG_DEVICE void save(T* slot) {
    for_each_pack([=](Pack<T>& pack, int index) { reinterpret_cast<Pack<T>*>(slot)[index] = pack; });
  }
  BATCHEIG_DEVICE void restore(const T* slot) {
    for_each_pack([=](Pack<T>& pack, int index) { pack = reinterpret_cast<const Pack<T>*>(slot)[index]; });
  }

  BATCHEIG_DEVICE SymvSums<T> multiply(const T* v_of_rows, const T* v_of_columns) const {
    T v[rows];
    T row_sums[rows] = {};
    T column_sums[columns] = {};
    BATCHEIG_UNROLL
    for (int r = 0; r < rows; ++r) v[r] = v_of_rows[row(r)];
    BATCHEIG_UNROLL
    for (int c = 0; c < columns; ++c) {
      const T v_column = v_of_columns[column(c)];
      BATCHEIG_UNROLL
      for (int r = 0; r < rows; ++r) {
        const T entry = packs_[c][r / pack_size].entries[r % pack_size];
        add_product(row_sums[r], entry, v_column);
        add_product(column_sums[c], conj(entry), v[r]);
      }
    }
    return {scatter_sums<rows, 8>(row_sums), scatter_sums<columns, 1>(column_sums)};
  }

 private:
  static constexpr int rows = 4;
  static constexpr int columns = 8;
  static constexpr int pack_size = 16 / sizeof(T);
  static constexpr int packs = rows / pack_size;
  static constexpr int pack_rows = 8 * pack_size;  ///< That the lanes' packs cover together.

  BATCHEIG_DEVICE static int row(int r) { return (r / pack_size * 8 + lane() % 8) * pack_size + r % pack_size; }
  BATCHEIG_DEVICE static int column(int c) { return 4 * c + lane() / 8; }

  /// Calls visit(pack, its place in a slot).
  template <class Visit>
  BATCHEIG_DEVICE void for_each_pack(Visit visit) {
    BATCHEIG_UNROLL
    for (int i = 0; i < columns * packs; ++i) visit(packs_[i / packs][i % packs], i * warp_size + lane());
  }

  BATCHEIG_DEVICE void halve_diagonal() {
    BATCHEIG_UNROLL
    for (int c = 0; c < columns; ++c) {
      const int p = 4 * c / pack_rows;
      BATCHEIG_UNROLL
      for (int r = 0; r < pack_size; ++r) {
        T& entry = packs_[c][p].entries[r];
        entry = entry * (row(p * pack_size + r) == column(c) ? Real<T>(0.5) : Real<T>(1));
      }
    }
  }

  Pack<T> packs_[columns][packs];
};

}  // namespace batcheig::kernels
