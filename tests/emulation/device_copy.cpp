#include "tests/support/device_copy.hpp"

#include <algorithm>
#include <new>

#include "emulation/controls.h"

namespace batcheig::test {

std::shared_ptr<std::byte> allocate_on_device(std::size_t bytes) {
  auto* memory = static_cast<std::byte*>(batcheig_emulated_allocate(0, bytes));
  if (memory == nullptr) throw std::bad_alloc();
  return {memory, batcheig_emulated_free};
}

std::shared_ptr<std::byte> copy_to_device(std::span<const std::byte> bytes) {
  std::shared_ptr<std::byte> memory = allocate_on_device(bytes.size());
  std::copy(bytes.begin(), bytes.end(), memory.get());
  return memory;
}

void copy_from_device(const std::byte* on_device, std::span<std::byte> bytes) {
  std::copy_n(on_device, bytes.size(), bytes.begin());
}

}  // namespace batcheig::test
