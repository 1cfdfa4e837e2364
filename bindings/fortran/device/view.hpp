// What passes between the Fortran modules and their device layer. views.f90 has View's twin.
#pragma once

#include <cstddef>
#include <cstdint>

#include "batcheig/batcheig.h"

namespace batcheig::fortran {

/// Column-major matrices, which the Fortran side has checked. Steps are in bytes.
struct View {
  std::byte* data;
  std::int64_t element_bytes;
  std::int64_t rows, columns, planes;
  std::int64_t row_step, column_step, plane_step;

  template <class T>
  [[nodiscard]] T* plane(std::int64_t k) const {
    return reinterpret_cast<T*>(data + k * plane_step);
  }

  // In elements, for BLAS.
  [[nodiscard]] int increment() const { return static_cast<int>(row_step / element_bytes); }
  [[nodiscard]] int ld() const { return static_cast<int>(column_step / element_bytes); }
  [[nodiscard]] std::int64_t stride() const { return plane_step / element_bytes; }
};

struct Outcome {
  batcheig_error code = BATCHEIG_SUCCESS;
  const char* message = nullptr;  ///< A static string.

  [[nodiscard]] bool failed() const { return code != BATCHEIG_SUCCESS; }
};

constexpr Outcome misuse(const char* message) { return {BATCHEIG_ERROR_INVALID_ARGUMENT, message}; }

}  // namespace batcheig::fortran
