// How a task ends when it has no answer.
#pragma once

#include "core/task.hpp"

namespace batcheig::core {

void fill_host_outputs_with_nan(const Task& task, ScalarType scalar) noexcept;

/// Sets the outcome, and fills those outputs that are in host memory with NaN.
void fail(Task& task, ScalarType scalar, Outcome outcome) noexcept;

}  // namespace batcheig::core
