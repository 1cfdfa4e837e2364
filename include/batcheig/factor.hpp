// The Cholesky factor of a B that many calls share, as the overlap of a k-point is shared by the steps of an SCF loop.
#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "batcheig/export.h"
#include "batcheig/problem.hpp"
#include "batcheig/report.hpp"
#include "batcheig/types.hpp"

namespace batcheig {

namespace core {
class Factor;
}

/// The Cholesky factor of one B, from Solver::factorise. It stays on the device that made it, and its problems run
/// there. It may outlive its solver, and works with any solver of that backend, on any thread. Copies share its memory.
class BATCHEIG_EXPORT Factor {
 public:
  /// An empty factor, which no problem accepts.
  Factor() noexcept = default;
  explicit Factor(std::shared_ptr<const core::Factor> contents) noexcept : contents_(std::move(contents)) {}

  [[nodiscard]] bool empty() const noexcept { return contents_ == nullptr; }

  /// The order of B, or zero if the factor is empty.
  [[nodiscard]] Index n() const noexcept;

  /// Writes the L of B = L L^H to the lower triangle of `out`, or the U of B = U^H U to its upper one, as potrf would.
  /// The other triangle is left alone. `out` is in host memory, or in that of the factor's GPU.
  /// Throws std::invalid_argument for a misuse, and std::runtime_error if the device fails.
  template <class T>
  void copy_to(const MatrixView<T>& out, Triangle triangle = Triangle::lower) const;

  /// For the library's own use.
  [[nodiscard]] const core::Factor* contents() const noexcept { return contents_.get(); }

 private:
  std::shared_ptr<const core::Factor> contents_;
};

struct Factorisation {
  std::vector<Factor> factors;  ///< One for each problem. A factor is empty if its problem failed, or has no B.
  Report report;
};

}  // namespace batcheig
