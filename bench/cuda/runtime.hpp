// The little of the CUDA runtime that code without CUDA's headers needs.
#pragma once

#include <cstddef>
#include <string>

namespace bench::cuda {

/// Nothing in this namespace is defined unless this is true, so callers ask with `if constexpr`.
inline constexpr bool is_built = BENCH_WITH_CUDA;

[[nodiscard]] std::string device_name();

[[nodiscard]] void* allocate(std::size_t bytes);
void release(void* data);

// These two return when the whole device is idle.
void copy_bytes(void* to, const void* from, std::size_t bytes);
void fill_bytes(void* data, int byte, std::size_t bytes);

}  // namespace bench::cuda
