// All that depends on B alone: its scaling D, and the change of basis that makes the problem a standard one.
#pragma once

#include <algorithm>
#include <cmath>
#include <memory>
#include <numeric>
#include <optional>
#include <utility>

#include "core/device.hpp"
#include "cpu/factor.hpp"
#include "cpu/hegst.hpp"
#include "cpu/linalg/parallel.hpp"
#include "cpu/potrf.hpp"
#include "cpu/trsm.hpp"
#include "cpu/workspace.hpp"

namespace batcheig::cpu {

/// Serves all the problems that share one B: the first to need a step does it, and the others get its status.
/// The basis is given by the L of D B D = L L^H or, if a cutoff drops something, by an X with X^H D B D X = I.
template <class T>
class Basis {
 public:
  Basis(const core::Stack& problem, const core::Settings& settings, const Workspace<T>& workspace)
      : problem_(problem), settings_(settings), w_(workspace), n_(problem.n), rank_(problem.n) {}

  Status load() {
    if (!loaded_) loaded_ = load_once();
    return *loaded_;
  }

  Status factorise() {
    if (!problem_.has_b() || problem_.factor != nullptr) return Status::ok;
    if (!factorised_) factorised_ = settings_.cutoff > 0 ? factorise_with_cutoff() : potrf();
    return *factorised_;
  }

  /// Replaces A by the matrix of the standard problem, whose order is the rank.
  [[nodiscard]] Matrix<T> reduce() const {
    if (!problem_.has_b()) return w_.a;
    if (canonical_) {
      parallel::hemm(1, CblasLeft, w_.a.whole(), w_.b.columns(rank_), w_.z.columns(rank_));
      parallel::gemm(CblasConjTrans, w_.b.columns(rank_), w_.z.columns(rank_), Block<T>{w_.a.data, rank_, rank_});
      sort_by_diagonal({w_.a.data, rank_});
    } else {
      hegst(settings_.type, w_.a.whole(), w_.b.whole(), w_.scratch);
    }
    return {w_.a.data, rank_};
  }

  /// Replaces the first `count` eigenvectors of the standard problem by those of the generalized one. Uses up A.
  void expand(int count) const {
    if (!problem_.has_b()) return;
    if (canonical_) {
      const Matrix<T> sorted{w_.z.data, rank_};
      const Matrix<T> y{w_.a.data, rank_};
      for (int j = 0; j < count; ++j) {
        for (int i = 0; i < rank_; ++i) y(w_.permutation[i], j) = sorted(i, j);
      }
      parallel::gemm(CblasNoTrans, w_.b.columns(rank_), y.columns(count), w_.z.columns(count));
    } else if (settings_.type == ProblemType::bax_x) {
      parallel::trmm(CblasLeft, CblasNoTrans, w_.b.whole(), w_.z.columns(count));
    } else {
      trsm(Quotient::left_adjoint, w_.b.whole(), w_.z.columns(count), w_.scratch);
    }
  }

  /// Throws std::bad_alloc.
  std::shared_ptr<const core::Factor> keep() {
    if (!kept_) kept_ = std::make_shared<Factor<T>>(w_.b, w_.row_exponents);
    return kept_;
  }

  [[nodiscard]] int rank() const { return rank_; }

  /// The order of the leading minor of B at which factorise() failed, or zero.
  [[nodiscard]] int failed_minor() const { return minor_; }

 private:
  Status load_once() {
    if (problem_.factor != nullptr) {
      static_cast<const Factor<T>*>(problem_.factor)->restore(w_.b, w_.row_exponents);
      return Status::ok;
    }
    std::fill_n(w_.row_exponents, n_, 0);
    if (!problem_.has_b()) return Status::ok;

    copy_in(problem_.b, w_.b);
    if (!lower_is_finite(w_.b)) return Status::not_finite;
    for (int i = 0; i < n_; ++i) {
      if (const Real<T> diagonal = std::real(w_.b(i, i)); diagonal > 0)
        w_.row_exponents[i] = -(std::ilogb(diagonal) >> 1);
    }
    Scaling{w_.row_exponents}.apply(w_.b);
    return Status::ok;
  }

  Status potrf() {
    minor_ = cpu::potrf(w_.b.whole(), w_.scratch);
    return minor_ == 0 ? Status::ok : Status::not_positive_definite;
  }

  /// The cutoff drops nothing if B - cutoff diag(B) is positive definite.
  Status factorise_with_cutoff() {
    const auto has_factor_in_z = [&](double diagonal_weight) {
      for_each_lower(n_, [&](int i, int j) { w_.z(i, j) = w_.b(i, j); });
      for (int i = 0; i < n_; ++i) w_.z(i, i) *= static_cast<Real<T>>(diagonal_weight);
      return cpu::potrf(w_.z.whole(), w_.scratch) == 0;
    };
    // A cutoff near epsilon may let the first pass by its rounding errors alone.
    canonical_ = !has_factor_in_z(1 - settings_.cutoff) || !has_factor_in_z(1);
    if (canonical_) return orthogonalise();
    for_each_lower(n_, [&](int i, int j) { w_.b(i, j) = w_.z(i, j); });
    return Status::ok;
  }

  /// Canonical orthogonalisation, as core::Settings::cutoff defines it.
  Status orthogonalise() {
    for (int i = 0; i < n_; ++i) {
      const Real<T> diagonal = std::real(w_.b(i, i));
      if (diagonal < 0) {
        minor_ = i + 1;
        return Status::not_positive_definite;
      }
      w_.row_scales[i] = diagonal > 0 ? 1 / std::sqrt(diagonal) : 0;
    }
    for_each_lower(n_, [&](int i, int j) { w_.b(i, j) *= w_.row_scales[i] * w_.row_scales[j]; });
    if (!lower_is_finite(w_.b)) return Status::not_positive_definite;

    w_.standard.hetrd(w_.b, true);
    if (!w_.standard.stedc(w_.b, true)) return Status::no_convergence;
    const std::span spectrum = w_.standard.spectrum(w_.b);
    rank_ = static_cast<int>(std::ranges::count_if(spectrum, [&](double s) { return s >= settings_.cutoff; }));
    const int dropped = n_ - rank_;
    w_.standard.select(w_.b, dropped, rank_, w_.z.data);
    w_.standard.unmtr(w_.b, rank_, w_.z.data);

    for (int j = 0; j < rank_; ++j) {
      const Real<T> length = std::sqrt(spectrum[dropped + j]);
      for (int i = 0; i < n_; ++i) w_.b(i, j) = w_.z(i, j) * (w_.row_scales[i] / length);
    }
    return Status::ok;
  }

  /// Permutes C so that its diagonal falls in size. Huge entries, from padding or from nearly dependent directions,
  /// then come first, where hetrd does not mix them into the rest. Uses up Z.
  void sort_by_diagonal(Matrix<T> c) const {
    if (!lower_is_finite(c)) return;
    int* const from = w_.permutation;
    std::iota(from, from + c.n, 0);
    std::ranges::sort(from, from + c.n, {}, [&](int i) { return std::pair{-std::abs(std::real(c(i, i))), i}; });
    for_each_lower(c.n, [&](int i, int j) {
      w_.z(i, j) = from[i] >= from[j] ? c(from[i], from[j]) : conjugate(c(from[j], from[i]));
    });
    for_each_lower(c.n, [&](int i, int j) { c(i, j) = w_.z(i, j); });
  }

  core::Stack problem_;  ///< The first that has this B.
  const core::Settings& settings_;
  const Workspace<T>& w_;
  int n_;
  int rank_;
  int minor_ = 0;
  bool canonical_ = false;  ///< Whether the basis is X.
  std::optional<Status> loaded_;
  std::optional<Status> factorised_;
  std::shared_ptr<const core::Factor> kept_;
};

}  // namespace batcheig::cpu
