#include "tests/support/device_copy.hpp"

#include <algorithm>
#include <new>

#include "emulation/controls.h"

namespace batcheig::test {
namespace {

std::shared_ptr<std::byte> allocate_emulated(int device, std::size_t bytes) {
  auto* memory = static_cast<std::byte*>(batcheig_emulated_allocate(device, bytes));
  if (memory == nullptr) throw std::bad_alloc();
  return {memory, batcheig_emulated_free};
}

}  // namespace

std::shared_ptr<std::byte> allocate_on_device(std::size_t bytes) { return allocate_emulated(0, bytes); }
std::shared_ptr<std::byte> allocate_pinned(std::size_t bytes) { return allocate_emulated(-1, bytes); }

void overwrite_on_device(std::byte* on_device, std::span<const std::byte> bytes) {
  std::ranges::copy(bytes, on_device);
}

std::shared_ptr<std::byte> copy_to_device(std::span<const std::byte> bytes) {
  std::shared_ptr<std::byte> memory = allocate_on_device(bytes.size());
  overwrite_on_device(memory.get(), bytes);
  return memory;
}

void copy_from_device(const std::byte* on_device, std::span<std::byte> bytes) {
  std::copy_n(on_device, bytes.size(), bytes.begin());
}

}  // namespace batcheig::test
