// A stack of problems as the kernels take it: one descriptor, whatever the count.
#pragma once

#include <cstdint>

#include "kernels/problem.hpp"

namespace batcheig::kernels {

/// The arrays are those of the first problem. Strides count entries, and every pointer is to device memory.
template <class T>
struct StackDescriptor {
  InputTriangle<T> a;
  InputTriangle<T> b;
  OutputMatrix<T> vectors;
  Real<T>* values = nullptr;
  std::int64_t a_stride = 0;
  std::int64_t b_stride = 0;
  std::int64_t vectors_stride = 0;
  std::int64_t values_stride = 0;

  const std::int32_t* sizes = nullptr;        ///< If not null, each problem's order, of which `n` is the bound.
  const std::int32_t* pair_counts = nullptr;  ///< If not null, each problem's pairs, of which `pairs` is the bound.

  std::int32_t count = 0;
  std::int32_t n = 0;
  std::int32_t first = 0;
  std::int32_t pairs = 0;
};

/// Where the last kernel of a solve says how each problem ended. Either part may be null.
struct InfoOutput {
  Status* statuses = nullptr;  ///< Receives every problem's status.

  // Mapped host memory, which starts as ok and zero. Only failures are written, so success costs no traffic.
  Info* failures = nullptr;  ///< A place for each problem.
  std::int32_t* any_failed = nullptr;
};

}  // namespace batcheig::kernels
