// The level 3 BLAS on the cores that one problem has. Each call of the BLAS runs on one thread, so the result is cut
// into parts that are computed side by side. The cuts depend on the sizes and the number of cores alone.
#pragma once

#include <algorithm>

#include "cpu/linalg/blas.hpp"
#include "cpu/threading/cores.hpp"

namespace batcheig::cpu::parallel {

/// The BLAS kernels are fastest on multiples of this many rows and columns.
inline constexpr int tile = 8;

constexpr int tiles_to_cover(int size) { return (size + tile - 1) / tile; }

/// How many parts are worth making of work with this many multiply-adds: each should outlast the handing out.
template <class T>
int part_count(double multiply_adds) {
  constexpr double least_in_a_part = core::is_complex<T> ? 1e5 : 4e5;
  return static_cast<int>(std::clamp<double>(multiply_adds / least_in_a_part, 1, shared_cores()));
}

/// Consecutive rows or columns.
struct Range {
  int begin;
  int size;

  /// One of `parts` nearly equal parts of [0, whole), in whole tiles.
  static Range part_of(int whole, int part, int parts) {
    const auto edge = [&](Index k) {
      return std::min(whole, static_cast<int>(tiles_to_cover(whole) * k / parts) * tile);
    };
    return {edge(part), edge(part + 1) - edge(part)};
  }
};

/// Calls work(range) for up to that many parts of [0, whole), none of them empty.
template <class Work>
void for_each_range(int whole, int parts, const Work& work) {
  parts = std::min(parts, tiles_to_cover(whole));
  if (parts == 1) return work(Range{0, whole});
  share_out(parts, [&](int part) { work(Range::part_of(whole, part, parts)); });
}

/// The rows of op(x) in a range, as they are stored.
template <class T>
Block<T> rows_of(CBLAS_TRANSPOSE op, Block<T> x, Range range) {
  return op == CblasNoTrans ? x.part(range.begin, 0, range.size, x.columns)
                            : x.part(0, range.begin, x.rows, range.size);
}

template <class T>
Block<T> columns_of(Block<T> x, Range range) {
  return x.part(0, range.begin, x.rows, range.size);
}

/// A square on the left of x acts on each column by itself, and one on the right on each row. Calls work(cut) for each
/// part, where cut(y) gives that part of any y of the shape of x.
template <class T, class Work>
void for_each_part(CBLAS_SIDE side, Block<T> x, const Work& work) {
  const bool left = side == CblasLeft;
  const int parts = part_count<T>(0.5 * x.rows * x.columns * (left ? x.rows : x.columns));
  for_each_range(left ? x.columns : x.rows, parts, [&](Range range) {
    work([&](Block<T> y) { return left ? columns_of(y, range) : rows_of(CblasNoTrans, y, range); });
  });
}

/// z = op(x) y.
template <class T>
void gemm(CBLAS_TRANSPOSE op, Block<T> x, Block<T> y, Block<T> z) {
  const int parts = part_count<T>(1.0 * z.rows * z.columns * y.rows);
  if (z.columns >= z.rows) {
    for_each_range(z.columns, parts, [&](Range r) { blas::gemm(1, op, x, columns_of(y, r), 0, columns_of(z, r)); });
  } else {
    for_each_range(z.rows, parts,
                   [&](Range r) { blas::gemm(1, op, rows_of(op, x, r), y, 0, rows_of(CblasNoTrans, z, r)); });
  }
}

/// As blas::hemm.
template <class T>
void hemm(Real<T> alpha, CBLAS_SIDE side, Block<T> h, Block<T> x, Block<T> y) {
  for_each_part(side, x, [&](auto cut) { blas::hemm(alpha, side, h, cut(x), cut(y)); });
}

/// y = H x, for an x with too few columns to share out. Each part takes rows of H.
template <class T>
void thin_hemm(Block<T> h, Block<T> x, Block<T> y) {
  for_each_range(h.rows, part_count<T>(1.0 * h.rows * h.rows * x.columns), [&](Range r) {
    const Range before{0, r.begin};
    const Range after{r.begin + r.size, h.rows - r.begin - r.size};
    const auto rows = [](Block<T> block, Range range) { return rows_of(CblasNoTrans, block, range); };
    blas::hemm(1, CblasLeft, columns_of(rows(h, r), r), rows(x, r), rows(y, r));
    if (before.size > 0) blas::gemm(1, CblasNoTrans, columns_of(rows(h, r), before), rows(x, before), 1, rows(y, r));
    if (after.size > 0) blas::gemm(1, CblasConjTrans, columns_of(rows(h, after), r), rows(x, after), 1, rows(y, r));
  });
}

/// As blas::trmm.
template <class T>
void trmm(CBLAS_SIDE side, CBLAS_TRANSPOSE op, Block<T> l, Block<T> x) {
  for_each_part(side, x, [&](auto cut) { blas::trmm(side, op, l, cut(x)); });
}

/// Cuts the lower triangle of order n into squares, several for each part, and calls work(rows, columns) for each.
/// Those on the diagonal have half the work, and come last.
template <class Work>
void for_each_square(int n, int parts, const Work& work) {
  if (parts == 1) return work(Range{0, n}, Range{0, n});
  // With an even side s, the work is that of s^2 / 2 whole squares.
  int side = 2;
  while (side * side < 4 * parts) side += 2;
  side = std::min(side, tiles_to_cover(n));
  share_out(side * (side + 1) / 2, [&](int square) {
    int below = side - 1;
    for (; square >= side - below; --below) square -= side - below;
    work(Range::part_of(n, square + below, side), Range::part_of(n, square, side));
  });
}

/// As blas::herk.
template <class T>
void herk(Real<T> alpha, Block<T> x, Block<T> h) {
  for_each_square(h.rows, part_count<T>(0.125 * h.rows * h.rows * x.columns), [&](Range i, Range j) {
    const Block<T> square = h.part(i.begin, j.begin, i.size, j.size);
    if (i.begin == j.begin) return blas::herk(alpha, rows_of(CblasNoTrans, x, i), square);
    blas::add_outer(alpha, CblasNoTrans, rows_of(CblasNoTrans, x, i), rows_of(CblasNoTrans, x, j), square);
  });
}

/// As blas::her2k.
template <class T>
void her2k(Real<T> alpha, CBLAS_TRANSPOSE op, Block<T> x, Block<T> y, Block<T> h) {
  for_each_square(h.rows, part_count<T>(0.25 * h.rows * x.rows * x.columns), [&](Range i, Range j) {
    const Block<T> square = h.part(i.begin, j.begin, i.size, j.size);
    if (i.begin == j.begin) return blas::her2k(alpha, op, rows_of(op, x, i), rows_of(op, y, i), square);
    blas::add_outer(alpha, op, rows_of(op, x, i), rows_of(op, y, j), square);
    blas::add_outer(alpha, op, rows_of(op, y, i), rows_of(op, x, j), square);
  });
}

}  // namespace batcheig::cpu::parallel
