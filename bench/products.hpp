// The matrix products by which a solution Z is judged.
#pragma once

#include <cstddef>

#include "batch.hpp"

namespace bench {

/// In host memory.
template <class T>
struct Products {
  explicit Products(const Slot& slot)
      : az(slot.vectors_size(), Memory::host),
        bz(slot.vectors_size(), Memory::host),
        zbz(static_cast<std::size_t>(slot.m) * slot.m, Memory::host) {}

  Array<T> az;
  Array<T> bz;
  Array<T> zbz;  ///< Z^H B Z
};

namespace cuda {

/// Through cuBLAS, from and to host memory. Threads take turns.
template <class T>
Products<T> multiply(const Batch<T>& batch, const Slot& slot, const T* z);

}  // namespace cuda
}  // namespace bench
