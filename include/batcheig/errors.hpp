// What a call throws. Bad numbers never throw: they become the Status of their problem.
#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>

#include "batcheig/export.h"

namespace batcheig {

/// A problem is described wrongly, or is too large.
/// The message reads "problem 3: a.ld is 4, but must be at least 5".
class BATCHEIG_EXPORT InvalidProblem : public std::invalid_argument {
 public:
  /// `field` must be a string literal.
  InvalidProblem(std::size_t problem, const char* field, const std::string& complaint)
      : std::invalid_argument("problem " + std::to_string(problem) + ": " + field + " " + complaint),
        problem_(problem),
        field_(field) {}

  /// The problem's index in the batch, counted from zero.
  [[nodiscard]] std::size_t problem() const noexcept { return problem_; }

  /// The member of Problem at fault, such as "a.ld", "b.data", "select" or "values".
  [[nodiscard]] const char* field() const noexcept { return field_; }

 private:
  std::size_t problem_;
  const char* field_;
};

/// The CUDA backend was asked for, but there is no GPU or the library was built without CUDA.
class BATCHEIG_EXPORT BackendUnavailable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// CUDA refused the work of a stream-ordered call, or has no memory for it. The message has CUDA's own text. Part of
/// the work may have been enqueued.
class BATCHEIG_EXPORT DeviceError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace batcheig
