// The one place where exceptions become the C interface's error codes, and the checks that raise them.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

#include "batcheig/batcheig.h"

namespace batcheig::c {

/// A batch ran, but not every problem in it was solved.
class ProblemFailed : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Keeps the message of the exception being handled for batcheig_last_error(), and returns its code. Exported for the
/// MPI front end.
BATCHEIG_EXPORT batcheig_error record_current_exception() noexcept;

/// Runs the body of a C function.
template <class Body>
batcheig_error guard(const Body& body) noexcept {
  try {
    body();
    return BATCHEIG_SUCCESS;
  } catch (...) {
    return record_current_exception();
  }
}

template <class T>
T& required(T* pointer, const char* name) {
  if (pointer == nullptr) throw std::invalid_argument(std::string(name) + " is null");
  return *pointer;
}

/// For an output that the caller may leave out.
template <class T, class Value>
void give(T* output, Value value) {
  if (output != nullptr) *output = static_cast<T>(value);
}

/// Empty arrays may be null, as malloc(0) and a Fortran array of size zero can be.
template <class T>
void require_array(const T* array, std::int64_t count, const char* name) {
  if (count > 0) required(array, name);
}

inline void require_not_negative(std::int64_t value, const char* name) {
  if (value < 0) {
    throw std::invalid_argument(std::string(name) + " is " + std::to_string(value) + ", but must not be negative");
  }
}

/// The enumerator with this number, in an enumeration that counts from zero to `last`.
template <class Enum>
Enum decode(std::int32_t code, Enum last, const char* name) {
  const auto limit = static_cast<std::int32_t>(last);
  if (code < 0 || code > limit) {
    throw std::invalid_argument(std::string(name) + " is " + std::to_string(code) + ", but must be from 0 to " +
                                std::to_string(limit));
  }
  return static_cast<Enum>(code);
}

}  // namespace batcheig::c
