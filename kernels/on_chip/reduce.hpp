// The part of the on-chip reduction that also ends the reduction of larger problems.
#pragma once

#include "kernels/group.hpp"

namespace batcheig::kernels {

/// hetrd on the last columns of each problem's workspace matrix, up to tail_order of them.
template <class T>
void tridiagonalise_on_chip(const Group<T>& group);

}  // namespace batcheig::kernels
