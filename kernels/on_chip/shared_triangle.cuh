// A Hermitian matrix in shared memory, as tiles that the tensor cores update.
#pragma once

#include "kernels/on_chip/shared_tiles.cuh"

namespace batcheig::kernels {

/// Its real parts, then its imaginary parts. A Fragment is then read straight into the registers of an accumulator.
template <class T>
class AccumulatorTile {
 public:
  BATCHEIG_DEVICE explicit AccumulatorTile(SharedTile<T> tile) : parts_(reinterpret_cast<Real<T>*>(tile.entries)) {}

  /// Of an entry. Pairs of columns are permuted, so that a column spreads over the banks.
  BATCHEIG_DEVICE static int place(int row, int column) { return (row * fragment_order + (row & 6)) ^ column; }

  [[nodiscard]] BATCHEIG_DEVICE T get(int place) const {
    if constexpr (is_complex<T>)
      return {parts_[place], parts_[imaginary + place]};
    else
      return parts_[place];
  }

  BATCHEIG_DEVICE void set(int place, T x) const {
    parts_[place] = real(x);
    if constexpr (is_complex<T>) parts_[imaginary + place] = imag(x);
  }

  [[nodiscard]] BATCHEIG_DEVICE Fragment<T> load() const {
    const Pair re = own_pair(0);
    if constexpr (is_complex<T>) {
      const Pair im = own_pair(imaginary);
      return {{{re.entries[0], im.entries[0]}, {re.entries[1], im.entries[1]}}};
    } else {
      return {{re.entries[0], re.entries[1]}};
    }
  }

  BATCHEIG_DEVICE void store(const Fragment<T>& fragment) const {
    const auto& [left, right] = fragment.entries;
    own_pair(0) = {{real(left), real(right)}};
    if constexpr (is_complex<T>) own_pair(imaginary) = {{left.im, right.im}};
  }

 private:
  using Pair = Pack<Real<T>, 2>;
  static constexpr int imaginary = SharedTile<T>::size;

  [[nodiscard]] BATCHEIG_DEVICE Pair& own_pair(int start) const {
    return Pair::at(parts_ + start + place(Fragment<T>::row(), Fragment<T>::column(0)));
  }

  Real<T>* parts_;
};

/// The upper triangle of a matrix of order n, padded to whole tiles. Those on the diagonal have both their triangles.
template <class T>
struct SharedTriangle {
  int n;
  int tiles;  ///< Along one side.
  SharedTiles<T> by_columns;

  template <class Memory>
  BATCHEIG_HOST_DEVICE SharedTriangle(Memory& memory, int order)
      : n(order), tiles(tiles_of(order)), by_columns(memory, triangular(tiles)) {}

  [[nodiscard]] BATCHEIG_DEVICE AccumulatorTile<T> tile(int i, int j) const { return numbered(triangular(j) + i); }

  /// Takes read_lower(row, column), row >= column, with `padding` on the rest of the diagonal. Each entry first goes
  /// through visit(entry, row, column).
  template <class Read, class Visit>
  BATCHEIG_DEVICE void load(Read read_lower, Real<T> padding, Visit visit) const {
    constexpr int in_flight = 3;
    const int last = triangular(tiles) - 1;
    for (int first = warp(); first <= last; first += in_flight * warps()) {
      // Without branches, all the loads are under way at once.
      Fragment<T> loaded[in_flight];
      BATCHEIG_UNROLL
      for (int k = 0; k < in_flight; ++k) {
        for_each_entry(loaded[k], lesser(first + k * warps(), last), [&](T& x, int i, int j) {
          x = read_lower(lesser(greater(i, j), n - 1), lesser(lesser(i, j), n - 1));
        });
      }
      BATCHEIG_UNROLL
      for (int k = 0; k < in_flight; ++k) {
        const int number = first + k * warps();
        if (number > last) break;
        for_each_entry(loaded[k], number, [&](T& x, int i, int j) {
          x = greater(i, j) < n ? conj_if(i < j, x) : from_real<T>(i == j ? padding : 0);
          visit(x, i, j);
        });
        numbered(number).store(loaded[k]);
      }
    }
  }

  /// Calls visit(entry, row, column) in the thread that loaded the entry.
  template <class Visit>
  BATCHEIG_DEVICE void for_each(Visit visit) const {
    for (int number = warp(); number < triangular(tiles); number += warps()) {
      Fragment<T> fragment = numbered(number).load();
      for_each_entry(fragment, number, visit);
      numbered(number).store(fragment);
    }
  }

  /// Writes transform(entry, row, column) for the lower triangle. The block must have met since its last change.
  template <class Transform>
  BATCHEIG_DEVICE void store(View<T> lower, Transform transform) const {
    for (int number = warp(); number < triangular(tiles); number += warps()) {
      const Corner corner = corner_of(number);
      const AccumulatorTile<T> upper = numbered(number);
      const int i = lane() % fragment_order;
      BATCHEIG_UNROLL
      for (int half = 0; half < 2; ++half) {
        const int j = (half * warp_size + lane()) / fragment_order;
        const int row = corner.left + i;
        const int column = corner.top + j;
        const T entry = transform(conj(upper.get(upper.place(j, i))), row, column);
        if (column <= row && row < n) lower(row, column) = entry;
      }
    }
  }

  /// A warp calls update(fragment, j) on tile (i, j), from j = first on. Two at a time hide each other's latency.
  template <class Update>
  BATCHEIG_DEVICE void update_row(int i, int first, Update update) const {
    int j = first;
    int number = triangular(j) + i;
    BATCHEIG_UNROLL_BY(1)
    for (; j + 1 < tiles; number += 2 * j + 3, j += 2) {
      Fragment<T> left = numbered(number).load();
      Fragment<T> right = numbered(number + j + 1).load();
      update(left, j);
      update(right, j + 1);
      numbered(number).store(left);
      numbered(number + j + 1).store(right);
    }
    if (j == tiles) return;
    Fragment<T> last = numbered(number).load();
    update(last, j);
    numbered(number).store(last);
  }

 private:
  [[nodiscard]] BATCHEIG_DEVICE AccumulatorTile<T> numbered(int number) const {
    return AccumulatorTile<T>(by_columns[number]);
  }

  struct Corner {
    int top;
    int left;
  };

  BATCHEIG_DEVICE static Corner corner_of(int number) {
    const TrianglePlace mirrored = triangle_place(number);
    return {mirrored.column * fragment_order, mirrored.row * fragment_order};
  }

  template <class Visit>
  BATCHEIG_DEVICE static void for_each_entry(Fragment<T>& fragment, int number, Visit visit) {
    const Corner corner = corner_of(number);
    fragment.for_each([&](T& x, int i, int j) { visit(x, corner.top + i, corner.left + j); });
  }
};

}  // namespace batcheig::kernels
