// Makes the library plan for a smaller GPU than it has, so that small problems take the paths of large ones.
#pragma once

#include <optional>

namespace batcheig::test {

struct SmallerGpu {
  int multiprocessors = 0;
  bool has_fast_double = true;
};

/// Applies to the solvers that are made from now on. Nothing stands for the GPU as it is.
void plan_for(std::optional<SmallerGpu> gpu);

}  // namespace batcheig::test
