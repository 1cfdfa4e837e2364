// Makes the library plan for a smaller GPU than it has, so that small problems take the paths of large ones.
#pragma once

#include <optional>

namespace batcheig::test {

/// Applies to the solvers that are made from now on. Nothing stands for the GPU as it is.
void plan_for(std::optional<int> multiprocessors);

}  // namespace batcheig::test
