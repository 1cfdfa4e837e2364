// The stages of one problem on the host.
//
// With D a diagonal of powers of two, the problem that is solved is (2^-e D A D) y = mu (D B D) y, in which B's
// diagonal and A's largest entry are near one. Then lambda = 2^e mu and x = D y, without a rounding error.
// Types 2 and 3 scale A by D^-1 instead, and type 3 has x = D^-1 y.
#pragma once

#include <algorithm>
#include <atomic>
#include <cmath>
#include <new>
#include <span>

#include "core/device.hpp"
#include "core/nan_fill.hpp"
#include "cpu/basis.hpp"
#include "cpu/verifier.hpp"
#include "cpu/workspace.hpp"

namespace batcheig::cpu {

/// Each stage needs all those before it to have returned Status::ok. They fill in the report as they go.
template <class T>
class Stages {
 public:
  Stages(const core::Stack& problem, const core::Settings& settings, const Workspace<T>& workspace, Basis<T>& basis)
      : problem_(problem),
        settings_(settings),
        w_(workspace),
        basis_(basis),
        a_scaling_{.rows = w_.row_exponents, .sign = settings.type == ProblemType::ax_bx ? 1 : -1} {}

  Status load() {
    copy_in(problem_.a, w_.a);
    if (!lower_is_finite(w_.a)) return blame(InputMatrix::a, Status::not_finite);
    if (load_b() != Status::ok) return Status::not_finite;
    a_scaling_.normalise(w_.a);
    a_scaling_.apply(w_.a);
    return Status::ok;
  }

  Status load_b() { return blame(InputMatrix::b, basis_.load()); }

  Status potrf() {
    const Status status = basis_.factorise();
    report_.minor = basis_.failed_minor();
    report_.rank = basis_.rank();
    return status == Status::not_positive_definite ? blame(InputMatrix::b, status) : status;
  }

  Status keep_factor() {
    try {
      settings_.factors[problem_.index] = basis_.keep();
      return Status::ok;
    } catch (const std::bad_alloc&) {
      return Status::out_of_memory;
    }
  }

  Status hegst() {
    if (basis_.rank() > 0) c_ = basis_.reduce();
    return lower_is_finite(c_) ? Status::ok : Status::not_finite;
  }

  Status hetrd() {
    w_.standard.hetrd(c_, wants_vectors());
    return Status::ok;
  }

  Status stedc() {
    if (c_.n > 0 && !w_.standard.stedc(c_, wants_vectors())) return Status::no_convergence;
    const bool by_value = problem_.selects_by_value();
    first_ = by_value ? count_up_to(problem_.interval.lower) : std::min(problem_.first, c_.n);
    const int last = by_value ? count_up_to(problem_.interval.upper) : std::min(problem_.first + problem_.pairs, c_.n);
    report_.found = last - first_;
    if (found() > problem_.pairs) return Status::output_too_small;
    if (has_vectors()) w_.standard.select(c_, first_, found(), w_.z.data);
    return Status::ok;
  }

  Status unmtr() {
    if (has_vectors()) w_.standard.unmtr(c_, found(), w_.z.data);
    return Status::ok;
  }

  Status trsm() {
    if (has_vectors()) basis_.expand(found());
    return Status::ok;
  }

  Status store() {
    if (found() < problem_.pairs) core::fill_host_outputs_with_nan(problem_, settings_.scalar);
    if (!store_values() || (has_vectors() && !store_vectors())) {
      report_.found = 0;
      return Status::not_finite;
    }
    if (settings_.verify) verify();
    return Status::ok;
  }

  [[nodiscard]] const ProblemReport& report() const { return report_; }

 private:
  Status blame(InputMatrix matrix, Status status) {
    if (status != Status::ok) report_.matrix = matrix;
    return status;
  }

  [[nodiscard]] int found() const { return report_.found; }
  [[nodiscard]] bool wants_vectors() const { return settings_.goal == core::Goal::eigenpairs; }
  [[nodiscard]] bool has_vectors() const { return wants_vectors() && found() > 0; }
  [[nodiscard]] std::span<const Real<T>> spectrum() const { return w_.standard.spectrum(c_); }
  [[nodiscard]] Real<T> unscaled(Real<T> value) const { return times_power_of_two(value, a_scaling_.shift); }

  /// Of the eigenvalues as the caller will see them. One that overflows is still above minus infinity.
  [[nodiscard]] int count_up_to(double end) const {
    if (std::isinf(end) && end < 0) return 0;
    return static_cast<int>(std::ranges::count_if(spectrum(), [&](Real<T> value) { return unscaled(value) <= end; }));
  }

  // These return whether all that they wrote is finite.

  [[nodiscard]] bool store_values() const {
    auto* const values = static_cast<Real<T>*>(problem_.values.data);
    for (int j = 0; j < found(); ++j) values[j] = unscaled(spectrum()[first_ + j]);
    return all_finite(values, found());
  }

  [[nodiscard]] bool store_vectors() const {
    const int sign = settings_.type == ProblemType::bax_x ? -1 : 1;
    const core::MatrixOutput& vectors = problem_.vectors;
    std::atomic<bool> all = true;
    const auto store_rectangle = [&](int top, int bottom, int left, int right) {
      bool finite = true;
      for (int j = left; j < right; ++j) {
        for (int i = top; i < bottom; ++i) {
          const T entry = times_power_of_two(w_.z(i, j), sign * w_.row_exponents[i]);
          static_cast<T*>(vectors.data)[offset_in(vectors, i, j)] = entry;
          finite &= is_finite(entry);
        }
      }
      if (!finite) all = false;
    };
    // Each core writes memory that is contiguous.
    const int n = problem_.n;
    if (vectors.transposed) {
      share_out_lines(n, n, [&](int begin, int end) { store_rectangle(begin, end, 0, found()); });
    } else {
      share_out_lines(found(), n, [&](int begin, int end) { store_rectangle(0, n, begin, end); });
    }
    return all;
  }

  void verify() {
    report_.residual = report_.orthogonality = 0;
    if (!has_vectors()) return;
    const Verifier<T> verifier(problem_, w_, a_scaling_, spectrum().subspan(first_, found()));
    report_.residual = verifier.residual(settings_.type, std::max(-spectrum().front(), spectrum().back()));
    report_.orthogonality = verifier.orthogonality(settings_.type);
  }

  const core::Stack& problem_;  ///< A stack of one.
  const core::Settings& settings_;
  const Workspace<T>& w_;
  Basis<T>& basis_;
  ProblemReport report_;
  Scaling a_scaling_;
  Matrix<T> c_;    ///< The standard problem. It stays empty if a cutoff leaves nothing.
  int first_ = 0;  ///< The place in the spectrum of the first pair found.
};

}  // namespace batcheig::cpu
