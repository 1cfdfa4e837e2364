#include "tests/support/device_copy.hpp"

#include <algorithm>
#include <new>

#include "emulation/controls.h"

namespace batcheig::test {

std::shared_ptr<std::byte> copy_to_device(std::span<const std::byte> bytes) {
  auto* memory = static_cast<std::byte*>(batcheig_emulated_allocate(0, bytes.size()));
  if (memory == nullptr) throw std::bad_alloc();
  std::copy(bytes.begin(), bytes.end(), memory);
  return {memory, batcheig_emulated_free};
}

void copy_from_device(const std::byte* on_device, std::span<std::byte> bytes) {
  std::copy_n(on_device, bytes.size(), bytes.begin());
}

}  // namespace batcheig::test
