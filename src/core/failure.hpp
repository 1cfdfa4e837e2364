// How a task ends when it has no answer.
#pragma once

#include "core/task.hpp"

namespace batcheig::core {

/// Sets the outcome, and fills those outputs that are in host memory with NaN.
void fail(Task& task, ScalarType scalar, Outcome outcome) noexcept;

}  // namespace batcheig::core
