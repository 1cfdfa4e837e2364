#include "tests/support/device_copy.hpp"

#include "cuda/runtime/runtime.hpp"

namespace batcheig::test {

namespace runtime = cuda::runtime;

std::shared_ptr<std::byte> copy_to_device(std::span<const std::byte> bytes) {
  std::shared_ptr<std::byte> memory = allocate_on_device(bytes.size());
  overwrite_on_device(memory.get(), bytes);
  return memory;
}

void overwrite_on_device(std::byte* on_device, std::span<const std::byte> bytes) {
  const runtime::DeviceGuard guard(0);
  runtime::Stream stream;
  stream.upload(on_device, bytes.data(), bytes.size());
  stream.synchronize();
}

void copy_from_device(const std::byte* on_device, std::span<std::byte> bytes) {
  const runtime::DeviceGuard guard(0);
  runtime::Stream stream;
  stream.download(bytes.data(), on_device, bytes.size());
  stream.synchronize();
}

std::shared_ptr<std::byte> allocate_on_device(std::size_t bytes) {
  const runtime::DeviceGuard guard(0);
  return runtime::allocate_device(bytes);
}

std::shared_ptr<std::byte> allocate_pinned(std::size_t bytes) {
  const runtime::DeviceGuard guard(0);
  return runtime::allocate_pinned(bytes);
}

}  // namespace batcheig::test
