// The device memory that problems need, and its layout.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "kernels/problem.hpp"

namespace batcheig::cuda {

/// A region holds one kind of array for all the problems of a group, without gaps, so that one copy moves them all.
enum class Region : std::uint8_t {
  problem_table,
  basis_table,
  projection_table,
  workspaces,
  tridiagonals,
  eigenpairs,
  projection_workspaces,
  projection_tridiagonals,
  projection_eigenpairs,
  staged_inputs,
  staged_outputs,
  copies,
};
inline constexpr std::size_t region_count = 12;

template <class Value>
struct ByRegion {
  std::array<Value, region_count> values{};

  Value& operator[](Region region) { return values[static_cast<std::size_t>(region)]; }
  const Value& operator[](Region region) const { return values[static_cast<std::size_t>(region)]; }
};

/// The start of each region, or null if it is empty.
using Regions = ByRegion<std::byte*>;

/// The bytes of each region.
struct Footprint : ByRegion<std::size_t> {
  static constexpr std::size_t alignment = kernels::workspace_alignment;

  /// With room to align the regions, in memory of any alignment.
  static constexpr std::size_t padded(std::size_t bytes) { return bytes == 0 ? 0 : bytes + region_count * alignment; }

  void add(const Footprint& one, std::size_t count) {
    for (std::size_t k = 0; k < region_count; ++k) values[k] += count * one.values[k];
  }

  [[nodiscard]] std::size_t sum() const {
    std::size_t bytes = 0;
    for (const std::size_t region : values) bytes += region;
    return bytes;
  }

  [[nodiscard]] std::size_t total() const { return padded(sum()); }

  [[nodiscard]] std::size_t staged() const {
    return (*this)[Region::staged_inputs] + (*this)[Region::staged_outputs] + (*this)[Region::copies];
  }

  /// In total() bytes of memory.
  [[nodiscard]] Regions lay_out(std::byte* memory) const {
    Regions regions;
    for (std::size_t k = 0; k < region_count; ++k) {
      if (values[k] == 0) continue;
      regions.values[k] = memory + (-reinterpret_cast<std::uintptr_t>(memory) % alignment);
      memory = regions.values[k] + values[k];
    }
    return regions;
  }
};

}  // namespace batcheig::cuda
