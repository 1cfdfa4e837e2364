// Problems in the memory of an emulated GPU.
#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "batcheig/batcheig.hpp"
#include "cuda/runtime/runtime.hpp"
#include "emulation/controls.h"

namespace batcheig {

using DeviceArray = std::shared_ptr<double[]>;  // NOLINT(*-avoid-c-arrays)

inline DeviceArray device_array(int device, Index entries) {
  auto* memory = static_cast<double*>(batcheig_emulated_allocate(device, entries * sizeof(double)));
  std::fill_n(memory, entries, 0);
  return {memory, batcheig_emulated_free};
}

/// Problem k is diag(k + 1, ..., k + n), in three strided arrays on a device, or pinned on the host.
struct DeviceBatch {
  DeviceBatch(Index count, Index n, int device = 0)
      : a(device_array(device, count * n * n)),
        values(device_array(device, count * n)),
        vectors(device_array(device, count * n * n)) {
    for (Index k = 0; k < count; ++k) {
      for (Index i = 0; i < n; ++i) a[k * n * n + i * (n + 1)] = static_cast<double>(k + i + 1);
      problems.push_back(
          {.a = {&a[k * n * n], n, n}, .values = &values[k * n], .vectors = {&vectors[k * n * n], n, n}});
    }
  }

  /// Gives each run of `sharers` problems the A of its first as their B.
  void add_b(std::size_t sharers) {
    for (std::size_t k = 0; k < problems.size(); ++k) problems[k].b = problems[k - k % sharers].a;
  }

  DeviceArray a;
  DeviceArray values;
  DeviceArray vectors;
  std::vector<Problem<double>> problems;
};

inline std::size_t free_memory() {
  const cuda::runtime::DeviceGuard guard(0);
  return cuda::runtime::free_memory();
}

}  // namespace batcheig
