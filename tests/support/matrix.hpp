// The tests' own dense algebra. It is always complex and double, whatever type is under test.
#pragma once

#include <complex>
#include <cstddef>
#include <vector>

#include "batcheig/types.hpp"

namespace batcheig::test {

using Complex = std::complex<double>;

class Matrix {
 public:
  Matrix() = default;
  Matrix(Index rows, Index columns) : rows_(rows), columns_(columns), entries_(rows * columns) {}

  [[nodiscard]] Index rows() const { return rows_; }
  [[nodiscard]] Index columns() const { return columns_; }
  [[nodiscard]] Complex* data() { return entries_.data(); }
  [[nodiscard]] const Complex* data() const { return entries_.data(); }
  Complex& operator()(Index i, Index j) { return entries_[i + j * rows_]; }
  Complex operator()(Index i, Index j) const { return entries_[i + j * rows_]; }

 private:
  Index rows_ = 0;
  Index columns_ = 0;
  std::vector<Complex> entries_;
};

/// The matrix whose entries are entry(i, j).
template <class Entry>
Matrix tabulate(Index rows, Index columns, Entry entry) {
  Matrix matrix(rows, columns);
  for (Index j = 0; j < columns; ++j) {
    for (Index i = 0; i < rows; ++i) matrix(i, j) = entry(i, j);
  }
  return matrix;
}

/// The Hermitian matrix whose lower triangle is entry(i, j), with the diagonal made real.
template <class Entry>
Matrix hermitian(Index n, Entry entry) {
  Matrix matrix(n, n);
  for (Index j = 0; j < n; ++j) {
    matrix(j, j) = std::real(entry(j, j));
    for (Index i = j + 1; i < n; ++i) {
      matrix(i, j) = entry(i, j);
      matrix(j, i) = std::conj(matrix(i, j));
    }
  }
  return matrix;
}

Matrix identity(Index n);
Matrix diagonal(const std::vector<double>& entries);
Matrix adjoint(const Matrix& matrix);
Matrix operator*(const Matrix& left, const Matrix& right);
Matrix operator-(const Matrix& left, const Matrix& right);

/// NaN if any entry is.
double one_norm(const Matrix& matrix);

/// The Q of a square matrix's QR factorisation.
Matrix orthonormalised(Matrix matrix);

/// The inverse of a positive definite matrix.
Matrix inverse(Matrix matrix);

/// Ascending, by LAPACK's QR iteration: another method than the library's.
std::vector<double> eigenvalues(Matrix a, Matrix b, ProblemType type = ProblemType::ax_bx);

}  // namespace batcheig::test
