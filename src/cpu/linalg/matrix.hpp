// A matrix in the workspace, and the ways in which a caller's Hermitian matrix gets there.
#pragma once

#include <algorithm>
#include <atomic>
#include <climits>
#include <cmath>

#include "core/stack.hpp"
#include "cpu/linalg/elements.hpp"
#include "cpu/threading/cores.hpp"

namespace batcheig::cpu {

/// A rectangle within a matrix.
template <class T>
struct Block {
  T* data;
  int rows;
  int columns;
  int ld = rows;

  T& operator()(Index i, Index j) const { return data[i + j * ld]; }

  [[nodiscard]] Block part(int top, int left, int height, int width) const {
    return {&(*this)(top, left), height, width, ld};
  }
};

/// The three blocks of a lower triangle that has been cut in two.
template <class T>
struct Halves {
  Block<T> first;
  Block<T> below;
  Block<T> second;
};

/// Cuts at a multiple of 8, where the BLAS kernels are fastest.
template <class T>
Halves<T> halve(Block<T> square) {
  const int n1 = (square.rows + 8) / 16 * 8;
  const int n2 = square.rows - n1;
  return {square.part(0, 0, n1, n1), square.part(n1, 0, n2, n1), square.part(n1, n1, n2, n2)};
}

/// Columns of n rows, without gaps.
template <class T>
struct Matrix {
  T* data = nullptr;
  int n = 0;

  T& operator()(Index i, Index j) const { return data[i + j * n]; }

  [[nodiscard]] Block<T> columns(int count) const { return {data, n, count}; }
  [[nodiscard]] Block<T> whole() const { return columns(n); }
};

/// Where a HermitianInput or a MatrixOutput keeps an entry.
template <class Array>
Index offset_in(const Array& array, Index i, Index j) {
  return array.transposed ? j + i * array.ld : i + j * array.ld;
}

/// Columns [begin, end) of a lower triangle of order n.
struct LowerColumns {
  int n;
  int begin;
  int end;

  template <class Function>
  void for_each(Function function) const {
    for (int j = begin; j < end; ++j) {
      for (int i = j; i < n; ++i) function(i, j);
    }
  }

  template <class Function>
  void for_each_by_rows(Function function) const {
    for (int i = begin; i < n; ++i) {
      for (int j = begin; j < std::min(i + 1, end); ++j) function(i, j);
    }
  }
};

template <class Function>
void for_each_lower(int n, Function function) {
  LowerColumns{n, 0, n}.for_each(function);
}

/// Calls work(begin, end) for the first `count` rows or columns of a matrix of order n, on many cores if it is large.
template <class Work>
void share_out_lines(int count, int n, const Work& work) {
  constexpr int largest_order_for_one_core = 128;
  constexpr int width = 8;  // When they are read across, each line may need its own way of one set of the cache.
  if (n <= largest_order_for_one_core) return work(0, count);
  share_out((count + width - 1) / width, [&](int k) { work(k * width, std::min(count, (k + 1) * width)); });
}

/// Calls work(columns) for all of a lower triangle.
template <class Work>
void share_out_lower(int n, const Work& work) {
  share_out_lines(n, n, [&](int begin, int end) { work(LowerColumns{n, begin, end}); });
}

template <class T>
bool lower_is_finite(Matrix<T> matrix) {
  std::atomic<bool> all = true;
  share_out_lower(matrix.n, [&](LowerColumns columns) {
    for (int j = columns.begin; j < columns.end; ++j) {
      if (!all_finite(&matrix(j, j), matrix.n - j)) all = false;
    }
  });
  return all;
}

/// Fills the lower triangle.
template <class T>
void copy_in(const core::HermitianInput& input, Matrix<T> matrix) {
  const auto copy = [=](int i, int j) {
    const T entry = static_cast<const T*>(input.data)[offset_in(input, i, j)];
    matrix(i, j) = input.conjugated ? conjugate(entry) : entry;
  };
  share_out_lower(matrix.n, [&](LowerColumns columns) {
    // A large transposed matrix would leave the cache between one column and the next.
    if (input.transposed && columns.end - columns.begin < columns.n) {
      columns.for_each_by_rows(copy);
    } else {
      columns.for_each(copy);
    }
    for (int j = columns.begin; j < columns.end; ++j) matrix(j, j) = std::real(matrix(j, j));
  });
}

/// Takes a Hermitian M to 2^-shift S M S, where S is a diagonal of powers of two.
struct Scaling {
  const int* rows = nullptr;  ///< Entry i of S is 2^(sign rows[i]).
  int sign = 1;
  int shift = 0;

  [[nodiscard]] int exponent(int i, int j) const { return sign * (rows[i] + rows[j]) - shift; }

  /// Chooses the shift that brings the largest entry near one. S M S itself might overflow.
  template <class T>
  void normalise(Matrix<T> matrix) {
    std::atomic<int> largest = INT_MIN;
    share_out_lower(matrix.n, [&](LowerColumns columns) {
      int own = INT_MIN;
      columns.for_each([&](int i, int j) {
        const Real<T> size = largest_part(matrix(i, j));
        if (size > 0) own = std::max(own, binary_exponent(size) + exponent(i, j));
      });
      for (int seen = largest; seen < own && !largest.compare_exchange_weak(seen, own);) continue;
    });
    if (largest != INT_MIN) shift += largest;
  }

  template <class T>
  void apply(Matrix<T> matrix) const {
    int widest = 0;
    for (int i = 0; i < matrix.n; ++i) widest = std::max(widest, std::abs(rows[i]));
    const bool vectorises = is_normal_exponent<Real<T>>(-2 * widest - std::abs(shift));
    share_out_lower(matrix.n, [&](LowerColumns columns) {
      if (vectorises)
        return columns.for_each([&](int i, int j) { matrix(i, j) *= power_of_two<Real<T>>(exponent(i, j)); });
      columns.for_each([&](int i, int j) { matrix(i, j) = times_power_of_two(matrix(i, j), exponent(i, j)); });
    });
  }
};

}  // namespace batcheig::cpu
