// The Cholesky factor of one B, kept for later calls.
#pragma once

#include <cstdint>

#include "batcheig/types.hpp"
#include "core/stack.hpp"

namespace batcheig::core {

/// Each backend derives its own, holding L and the scaling in the form that its pipeline wants. A factor owns its
/// memory, which counts against no workspace limit, and may outlive the device that made it. It never changes, so any
/// number of threads may use it at once. A worker is given only factors of its own backend, location and scalar type.
class Factor {
 public:
  struct Description {
    ScalarType scalar = ScalarType::float64;
    Backend backend = Backend::cpu;
    Location location = on_host;
    std::int32_t n = 0;
  };

  explicit Factor(const Description& description) : description_(description) {}
  Factor(const Factor&) = delete;
  Factor& operator=(const Factor&) = delete;
  virtual ~Factor() = default;

  [[nodiscard]] const Description& description() const { return description_; }

  /// Writes the L of the caller's B = L L^H, with the scaling undone: entry (i, j), i >= j, goes to entry (i, j) of
  /// `out`, conjugated if `conjugated`, and nothing else is touched. So U = L^H is a transposed and conjugated copy.
  /// `out` is on the host or at this factor's location. Returns when the copy is complete.
  /// Throws std::bad_alloc, or std::runtime_error if the device fails.
  virtual void copy_to(const MatrixOutput& out, bool conjugated) const = 0;

 private:
  Description description_;
};

}  // namespace batcheig::core
