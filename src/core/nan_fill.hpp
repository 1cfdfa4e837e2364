// The outputs of problems that have no answer.
#pragma once

#include "core/stack.hpp"

namespace batcheig::core {

void fill_host_outputs_with_nan(const Stack& stack, ScalarType scalar) noexcept;

}  // namespace batcheig::core
