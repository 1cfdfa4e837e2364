// A checked problem in the one form that every backend takes.
#pragma once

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
};

/// Entry (i, j) is data[transposed ? j + i * ld : i + j * ld].
struct MatrixOutput {
  void* data = nullptr;
  Index ld = 0;
  bool transposed = false;
  Location location = on_host;
};

struct Outcome {
  Status status = Status::ok;
  Stage stage = Stage::none;  ///< Where it failed.
  std::int32_t minor = 0;     ///< The order of the first leading minor of B that is not positive.
};

/// Asks for pairs [first, first + count). Empty problems never become tasks, so n >= count >= 1.
struct Task {
  HermitianInput a;
  HermitianInput b;  ///< B = I if its data is null.
  MatrixOutput vectors;
  void* values = nullptr;
  Location values_location = on_host;
  std::int32_t n = 0;
  std::int32_t first = 0;
  std::int32_t count = 0;
  std::size_t index = 0;  ///< The problem's place in the caller's batch.
  Outcome outcome;        ///< Set by the worker.
};

}  // namespace batcheig::core
