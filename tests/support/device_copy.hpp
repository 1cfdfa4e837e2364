// A copy of host bytes in the memory of the first GPU, real or emulated.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

namespace batcheig::test {

enum class Memory : std::uint8_t { pageable, pinned, device };

std::shared_ptr<std::byte> copy_to_device(std::span<const std::byte> bytes);
void overwrite_on_device(std::byte* on_device, std::span<const std::byte> bytes);
void copy_from_device(const std::byte* on_device, std::span<std::byte> bytes);

// These two leave it uninitialised.
std::shared_ptr<std::byte> allocate_on_device(std::size_t bytes);
std::shared_ptr<std::byte> allocate_pinned(std::size_t bytes);

}  // namespace batcheig::test
