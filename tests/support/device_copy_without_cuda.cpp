#include <stdexcept>

#include "tests/support/device_copy.hpp"

namespace batcheig::test {

std::shared_ptr<std::byte> copy_to_device(std::span<const std::byte> /*bytes*/) {
  throw std::logic_error("a build without CUDA has no device memory");
}

void copy_from_device(const std::byte* /*on_device*/, std::span<std::byte> /*bytes*/) {
  throw std::logic_error("a build without CUDA has no device memory");
}

std::shared_ptr<std::byte> allocate_on_device(std::size_t /*bytes*/) {
  throw std::logic_error("a build without CUDA has no device memory");
}

void overwrite_on_device(std::byte* /*on_device*/, std::span<const std::byte> /*bytes*/) {
  throw std::logic_error("a build without CUDA has no device memory");
}

std::shared_ptr<std::byte> allocate_pinned(std::size_t /*bytes*/) {
  throw std::logic_error("a build without CUDA has no pinned memory");
}

}  // namespace batcheig::test
