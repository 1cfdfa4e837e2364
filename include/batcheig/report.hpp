// What became of a batch.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>

#include "batcheig/export.h"
#include "batcheig/types.hpp"

namespace batcheig {

/// What became of one problem.
struct ProblemReport {
  Status status = Status::ok;
  Stage stage = Stage::none;  ///< Where it failed.
  std::int32_t minor = 0;     ///< If not_positive_definite, the order of B's first leading minor that is not positive.
  Backend backend = Backend::cpu;
  std::int32_t device = -1;  ///< The CUDA ordinal of the GPU that solved it, or -1.
  /// The number of pairs written. After output_too_small, the number in the interval. After other failures, zero.
  std::int32_t found = 0;
  /// The dimension in which it was solved: n, unless a cutoff dropped some. Zero if it failed or asked for nothing.
  std::int32_t rank = 0;
  /// With Request::verify, and otherwise NaN. Both are in units of n eps; docs/accuracy.md says what to expect.
  float residual = std::numeric_limits<float>::quiet_NaN();
  float orthogonality = std::numeric_limits<float>::quiet_NaN();
  bool rerouted = false;                   ///< Whether it was moved because its GPU was lost, failing or full.
  InputMatrix matrix = InputMatrix::none;  ///< The input that made it fail. If both hold NaN or Inf, it is A.
};

/// What one device did for a batch.
struct DeviceLoad {
  Backend backend = Backend::cpu;
  std::int32_t device = -1;  ///< The CUDA ordinal, or -1.
  std::size_t problems = 0;
  double seconds = 0;  ///< Summed over workers that may have overlapped.
  bool lost = false;   ///< Whether it has failed, during this batch or before, so that the solver no longer uses it.
};

class BATCHEIG_EXPORT Report {
 public:
  struct Contents;

  /// The report of an empty batch.
  Report() noexcept;
  explicit Report(std::shared_ptr<const Contents> contents) noexcept;

  /// Whether every problem has Status::ok.
  [[nodiscard]] bool ok() const noexcept { return failures() == 0; }
  [[nodiscard]] std::size_t failures() const noexcept;

  /// The text of the call's first device failure, such as CUDA's error message, or "" if there was none. It is set even
  /// if every problem was then solved elsewhere, and is valid as long as the report.
  [[nodiscard]] const char* cause() const noexcept;

  [[nodiscard]] std::size_t size() const noexcept;

  /// How one problem ended. Throws std::out_of_range unless problem < size().
  [[nodiscard]] const ProblemReport& operator[](std::size_t problem) const;

  /// The time in one stage, summed over workers that may have overlapped. Zero without Options::time_stages.
  [[nodiscard]] double seconds(Stage stage) const noexcept;

  /// The most workspace that the call used on any one device, in bytes.
  [[nodiscard]] std::size_t peak_workspace() const noexcept;

  /// The number of the solver's devices. They are its GPUs in the order of Options::devices, and then the CPU.
  [[nodiscard]] std::size_t device_count() const noexcept;

  /// What one device did. Throws std::out_of_range unless device < device_count().
  [[nodiscard]] const DeviceLoad& load(std::size_t device) const;

 private:
  std::shared_ptr<const Contents> contents_;
};

/// The name of an enumerator as a string literal; `automatic` is "auto", and a value out of range "unknown".
BATCHEIG_EXPORT const char* to_string(Status status) noexcept;
BATCHEIG_EXPORT const char* to_string(Stage stage) noexcept;
BATCHEIG_EXPORT const char* to_string(Backend backend) noexcept;
BATCHEIG_EXPORT const char* to_string(Tridiagonal tridiagonal) noexcept;

}  // namespace batcheig
