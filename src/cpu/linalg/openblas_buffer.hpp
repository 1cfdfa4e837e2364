// The address space for one of OpenBLAS's buffers, into which a call packs its operands. Little of it is ever touched.
#pragma once

#include <sys/mman.h>

#include <cstddef>

namespace batcheig::cpu::blas {

/// OpenBLAS's BUFFER_SIZE, which is in none of its installed headers. POWER has the largest.
#if defined(__x86_64__) || defined(__aarch64__)
inline constexpr std::size_t openblas_buffer_bytes = std::size_t{128} << 20U;
#else
inline constexpr std::size_t openblas_buffer_bytes = std::size_t{256} << 20U;
#endif

/// Maps `bytes`, a multiple of the page size, or returns null. It leaves some address space over, since OpenBLAS's
/// kernels and the start of a thread crash if a small allocation fails.
inline void* map_leaving_room(std::size_t bytes) {
  constexpr std::size_t room = std::size_t{8} << 20U;
  void* memory =
      mmap(nullptr, bytes + room, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) return nullptr;
  munmap(static_cast<std::byte*>(memory) + bytes, room);
  return memory;
}

}  // namespace batcheig::cpu::blas
