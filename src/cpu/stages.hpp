// The stages of one problem on the host.
//
// With D a diagonal of powers of two, the problem that is solved is (2^-e D A D) y = mu (D B D) y, in which B's
// diagonal and A's largest entry are near one. Then lambda = 2^e mu and x = D y, without a rounding error.
#pragma once

#include <algorithm>
#include <climits>
#include <cmath>
#include <cstddef>
#include <span>

#include "core/task.hpp"
#include "cpu/arena.hpp"
#include "cpu/elements.hpp"
#include "cpu/lapack.hpp"
#include "cpu/small_hetrd.hpp"
#include "cpu/tridiagonal.hpp"

namespace batcheig::cpu {

template <class T>
struct Workspace {
  Workspace(Carver& carver, std::size_t n)
      : a(carver.take<T>(n * n)),
        b(carver.take<T>(n * n)),
        z(carver.take<T>(n * n)),
        tau(carver.take<T>(n)),
        work(carver.take<T>(lapack::blocked_work_size(n))),
        row_exponents(carver.take<int>(n)),
        tridiagonal(carver, n) {}

  T* a;  ///< A, then C, then the reflectors of Q.
  T* b;  ///< B, then L.
  T* z;  ///< The wanted vectors.
  T* tau;
  T* work;
  int* row_exponents;  ///< Of D.
  TridiagonalWorkspace<Real<T>> tridiagonal;
};

/// Each stage needs all those before it to have returned Status::ok.
template <class T>
class Stages {
 public:
  Stages(const core::Task& task, const Workspace<T>& workspace) : task_(task), w_(workspace), n_(task.n) {}

  Status load() {
    if (!copy_in(task_.a, w_.a) || (has_b() && !copy_in(task_.b, w_.b))) return Status::not_finite;
    for (int i = 0; i < n_; ++i) {
      const Real<T> diagonal = has_b() ? std::real(at(w_.b, i, i)) : 1;
      w_.row_exponents[i] = diagonal > 0 ? -(std::ilogb(diagonal) >> 1) : 0;
    }
    a_exponent_ = largest_scaled_exponent(w_.a);
    scale(w_.a, a_exponent_);
    if (has_b()) scale(w_.b, 0);
    return Status::ok;
  }

  Status potrf() {
    if (!has_b()) return Status::ok;
    minor_ = lapack::potrf(n_, w_.b);
    // An indefinite B can overflow into a NaN pivot, which OpenBLAS takes for positive.
    const int factored = minor_ == 0 ? n_ : minor_ - 1;
    for (int i = factored - 1; i >= 0; --i) {
      if (!is_finite(at(w_.b, i, i))) minor_ = i + 1;
    }
    return minor_ == 0 ? Status::ok : Status::not_positive_definite;
  }

  Status hegst() {
    if (!has_b()) return Status::ok;
    if (n_ > largest_order_for_two_solves) {
      lapack::hegst(n_, w_.a, w_.b);
    } else {
      for_each_lower([&](int i, int j) { at(w_.a, j, i) = conjugate(at(w_.a, i, j)); });
      lapack::trsm(CblasLeft, CblasNoTrans, n_, n_, w_.b, w_.a);
      lapack::trsm(CblasRight, CblasConjTrans, n_, n_, w_.b, w_.a);
    }
    return lower_is_finite(w_.a) ? Status::ok : Status::not_finite;
  }

  Status hetrd() {
    if (n_ > small_hetrd_limit) {
      lapack::hetrd(n_, w_.a, w_.tridiagonal.diagonal, w_.tridiagonal.subdiagonal, w_.tau, work());
    } else {
      small_hetrd(n_, w_.a, w_.tridiagonal.diagonal, w_.tridiagonal.subdiagonal, w_.tau, w_.work);
    }
    return Status::ok;
  }

  Status stedc() { return w_.tridiagonal.diagonalise(n_) ? Status::ok : Status::no_convergence; }

  Status unmtr() {
    std::copy_n(&at(w_.tridiagonal.vectors, 0, task_.first), Index{n_} * task_.count, w_.z);
    lapack::unmtr(n_, task_.count, w_.a, w_.tau, w_.z, work());
    return Status::ok;
  }

  Status trsm() {
    if (has_b()) lapack::trsm(CblasLeft, CblasConjTrans, n_, task_.count, w_.b, w_.z);
    return Status::ok;
  }

  Status store() {
    auto* const values = static_cast<Real<T>*>(task_.values);
    bool finite = true;
    for (int j = 0; j < task_.count; ++j) {
      values[j] = times_power_of_two(w_.tridiagonal.diagonal[task_.first + j], a_exponent_);
      finite &= is_finite(values[j]);
      for (int i = 0; i < n_; ++i) {
        const T entry = times_power_of_two(at(w_.z, i, j), w_.row_exponents[i]);
        static_cast<T*>(task_.vectors.data)[offset_in(task_.vectors, i, j)] = entry;
        finite &= is_finite(entry);
      }
    }
    return finite ? Status::ok : Status::not_finite;
  }

  /// The order of the leading minor of B at which potrf failed, or zero.
  [[nodiscard]] int failed_minor() const { return minor_; }

 private:
  /// LAPACK's hegst does half the flops of two triangular solves, but its diagonal blocks go column by column, and
  /// OpenBLAS takes a process-wide lock in each of those small calls.
  static constexpr int largest_order_for_two_solves = 256;

  template <class Matrix>
  static Index offset_in(const Matrix& matrix, Index i, Index j) {
    return matrix.transposed ? j + i * matrix.ld : i + j * matrix.ld;
  }

  template <class Element>
  Element& at(Element* matrix, Index i, Index j) const {
    return matrix[i + j * n_];
  }

  template <class Function>
  void for_each_lower(Function function) const {
    for (int j = 0; j < n_; ++j) {
      for (int i = j; i < n_; ++i) function(i, j);
    }
  }

  [[nodiscard]] bool has_b() const { return task_.b.data != nullptr; }
  [[nodiscard]] std::span<T> work() const { return {w_.work, lapack::blocked_work_size(n_)}; }

  [[nodiscard]] bool lower_is_finite(const T* matrix) const {
    bool finite = true;
    for_each_lower([&](int i, int j) { finite &= is_finite(at(matrix, i, j)); });
    return finite;
  }

  /// Returns whether all that it copied is finite.
  bool copy_in(const core::HermitianInput& input, T* matrix) const {
    for_each_lower([&](int i, int j) {
      const T entry = static_cast<const T*>(input.data)[offset_in(input, i, j)];
      at(matrix, i, j) = i == j ? std::real(entry) : input.conjugated ? conjugate(entry) : entry;
    });
    return lower_is_finite(matrix);
  }

  /// The exponent of the largest entry of D M D, a product that might itself overflow; zero if M = 0.
  [[nodiscard]] int largest_scaled_exponent(const T* matrix) const {
    int largest = INT_MIN;
    for_each_lower([&](int i, int j) {
      const Real<T> size = largest_part(at(matrix, i, j));
      if (size > 0) largest = std::max(largest, std::ilogb(size) + w_.row_exponents[i] + w_.row_exponents[j]);
    });
    return largest == INT_MIN ? 0 : largest;
  }

  /// M = 2^-exponent D M D.
  void scale(T* matrix, int exponent) const {
    for_each_lower([&](int i, int j) {
      at(matrix, i, j) = times_power_of_two(at(matrix, i, j), w_.row_exponents[i] + w_.row_exponents[j] - exponent);
    });
  }

  const core::Task& task_;
  const Workspace<T>& w_;
  int n_;
  int a_exponent_ = 0;
  int minor_ = 0;
};

}  // namespace batcheig::cpu
