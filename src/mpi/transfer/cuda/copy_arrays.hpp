// Packs many arrays or their triangles into one buffer, or unpacks them, in one launch.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/queue.hpp"

namespace batcheig::mpi {

/// Every scalar type is a whole number of these, and is aligned for them.
using Word = std::uint32_t;

/// Line j holds the words [j * skip, length + j * growth) of the array, and is followed in the buffer by line j + 1.
struct PackedArray {
  Word* data;
  Word* packed;
  std::int64_t pitch;
  std::int32_t lines;
  std::int32_t length;
  std::int32_t skip;
  std::int32_t growth;
};

/// The GPU must be able to read `arrays`.
void copy_arrays(const PackedArray* arrays, int count, int most_lines, bool pack, const kernels::Queue& queue);

}  // namespace batcheig::mpi
