// A checked problem in the one form that every backend takes.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "batcheig/types.hpp"

namespace batcheig::core {

enum class ScalarType : std::uint8_t { float32, float64, complex64, complex128 };

/// The CUDA ordinal of the device whose memory holds an array, or `on_host`.
using Location = std::int16_t;
inline constexpr Location on_host = -1;

/// The lower triangle of a Hermitian matrix, whatever triangle and layout the caller stored:
/// entry (i, j), i >= j, is data[transposed ? j + i * ld : i + j * ld], conjugated if `conjugated`.
struct HermitianInput {
  const void* data = nullptr;
  Index ld = 0;
  bool transposed = false;
  bool conjugated = false;
  Location location = on_host;
  bool pinned = false;  ///< On the host, where a GPU's copy engine can reach it.
};

/// Entry (i, j) is data[transposed ? j + i * ld : i + j * ld].
struct MatrixOutput {
  void* data = nullptr;
  Index ld = 0;
  bool transposed = false;
  Location location = on_host;
  bool pinned = false;
};

class Factor;

/// The eigenvalues w with lower < w <= upper, as in LAPACK. Either end may be infinite, and neither is NaN.
struct Interval {
  double lower = 0;
  double upper = 0;
};

struct Outcome {
  Status status = Status::ok;
  Stage stage = Stage::none;  ///< Where it failed.
  std::int32_t minor = 0;     ///< The order of the first leading minor of B that is not positive.
  /// If ok, the pairs that were written. If output_too_small, those that lie in the interval. Otherwise zero.
  std::int32_t found = 0;
  std::int32_t rank = 0;    ///< Read only if ok and there is a cutoff: the dimension that was kept.
  float residual = 0;       ///< Read only if ok and verified; see Settings::verify.
  float orthogonality = 0;  ///< Likewise.
};

/// The dispatcher's notes on a task.
struct Route {
  std::int16_t device = -1;  ///< The place, among the solver's devices, of the one on which it ended.
  bool rerouted = false;
  bool counted = false;
};

/// Asks for pairs [first, first + count), or for those in an interval. Empty problems never become tasks, so
/// n >= count >= 1.
///
/// The outputs have room for `count` pairs, and the worker writes all of that room: first the pairs that it found, then
/// NaN. It finds fewer than `count` in an interval, or where the range reaches past the rank that a cutoff leaves;
/// neither is a failure, even if it finds none. More than `count` in an interval is output_too_small, in stedc.
struct Task {
  HermitianInput a;      ///< Its data is null for Goal::factors, as is that of the outputs.
  HermitianInput b;      ///< B = I if its data and `factor` are both null.
  MatrixOutput vectors;  ///< Its data is null unless the goal is Goal::eigenpairs.
  void* values = nullptr;
  /// Stands in for B, on the device that made it. Then `b` is null, unless verification needs it, and serves only that.
  const Factor* factor = nullptr;
  /// If it is not empty, `first` is zero and the interval selects. Every value returned lies in it; an eigenvalue that
  /// is computed exactly, as those of a diagonal matrix are, falls on the correct side of an end that it equals.
  Interval interval;
  Location values_location = on_host;
  std::int32_t n = 0;
  std::int32_t first = 0;
  std::int32_t count = 0;
  std::uint32_t index = 0;  ///< The problem's place in the caller's batch.
  Outcome outcome;          ///< Set by the worker.
  Route route{};

  [[nodiscard]] bool selects_by_value() const { return interval.lower < interval.upper; }
  [[nodiscard]] bool has_b() const { return b.data != nullptr || factor != nullptr; }
};

/// The GPU that holds any of a task's arrays, or on_host.
inline Location home_of_arrays(const Task& task) {
  return std::max({task.a.location, task.b.location, task.values_location, task.vectors.location});
}

/// Whether one factorisation serves both tasks. The scheduler makes such tasks neighbours, so a worker need only
/// compare each task with the one before it. A bad A fails its own task alone, and a bad B all that share it.
inline bool share_b(const Task& x, const Task& y) {
  return x.b.data == y.b.data && x.b.data != nullptr && x.n == y.n && x.b.ld == y.b.ld &&
         x.b.transposed == y.b.transposed && x.b.conjugated == y.b.conjugated && x.factor == nullptr &&
         y.factor == nullptr;
}

}  // namespace batcheig::core
