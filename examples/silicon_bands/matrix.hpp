// Just enough dense linear algebra for the example.
#pragma once

#include <cblas.h>

#include <complex>
#include <cstddef>
#include <span>
#include <vector>

#include "batcheig/batcheig.hpp"

namespace silicon {

using Complex = std::complex<double>;

/// Column-major, and zero at first.
class Matrix {
 public:
  Matrix() = default;
  Matrix(int rows, int columns) : rows_(rows), entries_(static_cast<std::size_t>(rows) * columns) {}

  [[nodiscard]] int rows() const { return rows_; }
  [[nodiscard]] int columns() const { return static_cast<int>(entries_.size() / rows_); }
  [[nodiscard]] Complex* data() { return entries_.data(); }
  [[nodiscard]] const Complex* data() const { return entries_.data(); }

  [[nodiscard]] Complex& operator()(int i, int j) { return column(j)[i]; }
  [[nodiscard]] std::span<Complex> column(int j) {
    return std::span(entries_).subspan(static_cast<std::size_t>(j) * rows_, rows_);
  }

  /// Adds one or more whole columns on the right.
  void append(std::span<const Complex> more) { entries_.insert(entries_.end(), more.begin(), more.end()); }
  void append(const Matrix& more) { append(more.entries_); }

  // batcheig takes a matrix as a pointer, its number of rows and its leading dimension.
  [[nodiscard]] batcheig::MatrixView<const Complex> as_input() const { return {data(), rows_, rows_}; }
  [[nodiscard]] batcheig::MatrixView<Complex> as_output() { return {data(), rows_, rows_}; }

 private:
  int rows_ = 1;
  std::vector<Complex> entries_;
};

inline Matrix multiply(CBLAS_TRANSPOSE left, const Matrix& x, const Matrix& y) {
  const Complex one = 1;
  const Complex zero = 0;
  Matrix product(left == CblasNoTrans ? x.rows() : x.columns(), y.columns());
  cblas_zgemm(CblasColMajor, left, CblasNoTrans, product.rows(), product.columns(), y.rows(), &one, x.data(), x.rows(),
              y.data(), y.rows(), &zero, product.data(), product.rows());
  return product;
}

inline Matrix operator*(const Matrix& x, const Matrix& y) { return multiply(CblasNoTrans, x, y); }

/// X^H Y
inline Matrix overlap(const Matrix& x, const Matrix& y) { return multiply(CblasConjTrans, x, y); }

/// x^H y
inline Complex dot(std::span<const Complex> x, std::span<const Complex> y) {
  Complex sum;
  cblas_zdotc_sub(static_cast<int>(x.size()), x.data(), 1, y.data(), 1, &sum);
  return sum;
}

inline double length(std::span<const Complex> x) { return cblas_dznrm2(static_cast<int>(x.size()), x.data(), 1); }

inline void normalise(std::span<Complex> x) { cblas_zdscal(static_cast<int>(x.size()), 1 / length(x), x.data(), 1); }

/// y -= factor x
inline void subtract(std::span<Complex> y, Complex factor, std::span<const Complex> x) {
  const Complex negated = -factor;
  cblas_zaxpy(static_cast<int>(x.size()), &negated, x.data(), 1, y.data(), 1);
}

}  // namespace silicon
