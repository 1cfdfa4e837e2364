#include "tests/support/matrix.hpp"

#include <cblas.h>

#include <cmath>
#include <stdexcept>

#define lapack_complex_float std::complex<float>
#define lapack_complex_double std::complex<double>
#include <lapacke.h>

namespace batcheig::test {
namespace {

void expect_success(lapack_int info) {
  if (info != 0) throw std::runtime_error("LAPACK failed on a test's own matrix");
}

}  // namespace

Matrix identity(Index n) { return diagonal(std::vector<double>(n, 1)); }

Matrix diagonal(const std::vector<double>& entries) {
  return hermitian(std::ssize(entries), [&](Index i, Index j) { return i == j ? entries[i] : 0; });
}

Matrix adjoint(const Matrix& matrix) {
  return tabulate(matrix.columns(), matrix.rows(), [&](Index i, Index j) { return std::conj(matrix(j, i)); });
}

Matrix operator*(const Matrix& left, const Matrix& right) {
  Matrix product(left.rows(), right.columns());
  const auto m = static_cast<int>(left.rows());
  const auto k = static_cast<int>(left.columns());
  const auto n = static_cast<int>(right.columns());
  const Complex one = 1;
  const Complex zero = 0;
  cblas_zgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, m, n, k, &one, left.data(), m, right.data(), k, &zero,
              product.data(), m);
  return product;
}

Matrix operator-(const Matrix& left, const Matrix& right) {
  return tabulate(left.rows(), left.columns(), [&](Index i, Index j) { return left(i, j) - right(i, j); });
}

double one_norm(const Matrix& matrix) {
  double norm = 0;
  for (Index j = 0; j < matrix.columns(); ++j) {
    double sum = 0;
    for (Index i = 0; i < matrix.rows(); ++i) sum += std::abs(matrix(i, j));
    if (sum > norm || std::isnan(sum)) norm = sum;
  }
  return norm;
}

Matrix orthonormalised(Matrix matrix) {
  const auto n = static_cast<lapack_int>(matrix.rows());
  std::vector<Complex> tau(n);
  expect_success(LAPACKE_zgeqrf(LAPACK_COL_MAJOR, n, n, matrix.data(), n, tau.data()));
  expect_success(LAPACKE_zungqr(LAPACK_COL_MAJOR, n, n, n, matrix.data(), n, tau.data()));
  return matrix;
}

Matrix inverse(Matrix matrix) {
  const auto n = static_cast<lapack_int>(matrix.rows());
  expect_success(LAPACKE_zpotrf(LAPACK_COL_MAJOR, 'L', n, matrix.data(), n));
  expect_success(LAPACKE_zpotri(LAPACK_COL_MAJOR, 'L', n, matrix.data(), n));
  return hermitian(n, matrix);
}

std::vector<double> eigenvalues(Matrix a, Matrix b, ProblemType type) {
  const auto n = static_cast<lapack_int>(a.rows());
  std::vector<double> values(n);
  std::vector<double> subdiagonal(n);
  std::vector<Complex> tau(n);
  expect_success(LAPACKE_zpotrf(LAPACK_COL_MAJOR, 'L', n, b.data(), n));
  expect_success(LAPACKE_zhegst(LAPACK_COL_MAJOR, static_cast<lapack_int>(type), 'L', n, a.data(), n, b.data(), n));
  expect_success(LAPACKE_zhetrd(LAPACK_COL_MAJOR, 'L', n, a.data(), n, values.data(), subdiagonal.data(), tau.data()));
  // The drivers would call sterf, which is wrong where squares underflow.
  expect_success(LAPACKE_dsteqr(LAPACK_COL_MAJOR, 'N', n, values.data(), subdiagonal.data(), nullptr, 1));
  return values;
}

}  // namespace batcheig::test
