// The residual and orthogonality ratios of a solved problem, as core::Settings::verify defines them.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>

#include "core/stack.hpp"
#include "cpu/linalg/parallel.hpp"
#include "cpu/trsm.hpp"
#include "cpu/workspace.hpp"

namespace batcheig::cpu {

/// Reads A and B again from the caller, and takes the vectors and the factor from the workspace. Uses up its A.
template <class T>
class Verifier {
 public:
  /// `values` are those of the scaled problem, and belong to the first vectors in the workspace.
  Verifier(const core::Stack& problem, const Workspace<T>& workspace, const Scaling& a_scaling,
           std::span<const Real<T>> values)
      : problem_(problem),
        w_(workspace),
        a_scaling_(a_scaling),
        values_(values),
        n_(problem.n),
        m_(static_cast<int>(values.size())) {}

  [[nodiscard]] float residual(ProblemType type, double largest_eigenvalue) const {
    const Matrix<T> first = w_.product;
    const Matrix<T> second = w_.second_product;
    const bool b_comes_last = type == ProblemType::bax_x;
    const double first_norm = b_comes_last ? multiply_by_a(w_.z, first) : multiply_by_b(w_.z, first);
    const Matrix<T> operand = type == ProblemType::ax_bx ? w_.z : first;
    const double second_norm = b_comes_last ? multiply_by_b(operand, second) : multiply_by_a(operand, second);

    const Matrix<T> right_side = type == ProblemType::ax_bx ? first : w_.z;
    const double error = one_norm(n_, m_, [&](int i, int j) { return second(i, j) - right_side(i, j) * values_[j]; });
    const double size = type == ProblemType::ax_bx ? second_norm + largest_eigenvalue * first_norm
                                                   : first_norm * second_norm + largest_eigenvalue;
    return ratio(error, size * one_norm(n_, m_, w_.z));
  }

  [[nodiscard]] float orthogonality(ProblemType type) const {
    const Matrix<T> gram{w_.second_product.data, m_};
    if (type == ProblemType::bax_x && problem_.has_b()) {
      std::copy_n(w_.z.data, Index{n_} * m_, w_.product.data);
      trsm(Quotient::left, w_.b.whole(), w_.product.columns(m_), w_.scratch);
      parallel::gemm(CblasConjTrans, w_.product.columns(m_), w_.product.columns(m_), gram.whole());
    } else {
      multiply_by_b(w_.z, w_.product);
      parallel::gemm(CblasConjTrans, w_.z.columns(m_), w_.product.columns(m_), gram.whole());
    }
    return ratio(one_norm(m_, m_, [&](int i, int j) { return i == j ? gram(i, j) - T{1} : gram(i, j); }), 1);
  }

 private:
  /// NaN if any entry is.
  template <class Entry>
  static double one_norm(int rows, int columns, const Entry& entry) {
    double norm = 0;
    for (int j = 0; j < columns; ++j) {
      double sum = 0;
      for (int i = 0; i < rows; ++i) sum += std::abs(entry(i, j));
      if (sum > norm || std::isnan(sum)) norm = sum;
    }
    return norm;
  }

  [[nodiscard]] float ratio(double error, double size) const {
    return error == 0 ? 0 : static_cast<float>(error / (size * n_ * std::numeric_limits<Real<T>>::epsilon()));
  }

  // These set y = M x, and return the norm of M.

  double multiply(const core::HermitianInput& input, const Scaling& scaling, Matrix<T> x, Matrix<T> y) const {
    copy_in(input, w_.a);
    scaling.apply(w_.a);
    parallel::hemm(1, CblasLeft, w_.a.whole(), x.columns(m_), y.columns(m_));
    return one_norm(n_, n_, [&](int i, int j) { return w_.a(std::max(i, j), std::min(i, j)); });
  }

  double multiply_by_a(Matrix<T> x, Matrix<T> y) const { return multiply(problem_.a, a_scaling_, x, y); }

  double multiply_by_b(Matrix<T> x, Matrix<T> y) const {
    if (problem_.has_b()) return multiply(problem_.b, {w_.row_exponents}, x, y);
    std::copy_n(x.data, Index{n_} * m_, y.data);
    return 1;
  }

  const core::Stack& problem_;
  const Workspace<T>& w_;
  Scaling a_scaling_;
  std::span<const Real<T>> values_;
  int n_;
  int m_;
};

}  // namespace batcheig::cpu
