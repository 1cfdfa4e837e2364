// With their vectors as the columns of V, a block of reflectors is I - V G^-1 V^H, where G is the strict upper triangle
// of V^H V with 1 / tau on its diagonal.
#pragma once

#include "kernels/gemm/gemm.cuh"
#include "kernels/gemm/triangular_solve.cuh"

namespace batcheig::kernels {

/// How the reflectors of a group are cut into blocks. A small problem has narrower ones.
struct ReflectorBlocking {
  int offset;  ///< Reflector k starts in row k + offset.
  int widest;

  [[nodiscard]] BATCHEIG_HOST_DEVICE int width(int n) const { return lesser(widest, widest_reflector_block(n)); }

  /// The most rows that a block's first reflector has in any problem up to order n. Widths change only at multiples of
  /// the least one.
  [[nodiscard]] int most_rows(int n, int index) const {
    int most = 0;
    for (int order = n; order > most; order = round_up(order, reflector_block) - reflector_block)
      most = greater(most, order - offset - index * width(order));
    return most;
  }

  [[nodiscard]] int most_blocks(int n) const {
    int blocks = 0;
    while (most_rows(n, blocks) > 0) ++blocks;
    return blocks;
  }
};

/// Reflectors [start, start + count), on the rows from `top` on. The count is not positive if there are none.
template <class T>
struct ReflectorBlock {
  int start;
  int count;
  Trapezoid shape;  ///< The part of V that is stored. The rest is zero.
  int top;          ///< A little above the first reflector, so that chunks are aligned.
  int rows;
  View<T> vectors;
  View<T> couplings;  ///< G, but with tau itself on the diagonal: it may be zero.

  BATCHEIG_DEVICE ReflectorBlock(const ProblemDescriptor<T>& problem, ReflectorBlocking blocking, int index)
      : start(index * blocking.width(problem.n)),
        count(lesser(blocking.width(problem.n), problem.n - blocking.offset - start)),
        shape{blocking.offset % chunk_depth},
        top(start + blocking.offset - shape.first_row),
        rows(problem.n - top),
        vectors(workspace_of(problem).matrix.from(top, start)),
        couplings(scratch_of<BackTransform<T>>(problem).couplings.from(0, start)) {}

  /// G with its rows and columns in reverse order.
  [[nodiscard]] BATCHEIG_DEVICE LowerTriangle<T, Along::outer, false> reversed_couplings() const {
    return {couplings.upside_down(count).transposed().upside_down(count).transposed(), count};
  }
};

/// The inverse of an entry on the diagonal of G, from what is stored in its place.
struct StoredInverse {
  template <class T>
  BATCHEIG_DEVICE T operator()(T tau) const {
    return tau;
  }
};

}  // namespace batcheig::kernels
