// All that is left of a stream-ordered call that selects no pair.
#pragma once

#include <cstdint>

#include "batcheig/types.hpp"
#include "kernels/queue.hpp"

namespace batcheig::kernels {

/// Gives each problem the status ok, or invalid_size if it is larger than n or asks for pairs. Either array may be
/// null.
void check_sizes(int count, int n, const std::int32_t* sizes, const std::int32_t* pair_counts, Status* statuses,
                 const Queue& queue);

}  // namespace batcheig::kernels
