#include "tests/support/device_copy.hpp"

#include "cuda/runtime/runtime.hpp"

namespace batcheig::test {

namespace runtime = cuda::runtime;

std::shared_ptr<std::byte> copy_to_device(std::span<const std::byte> bytes) {
  const runtime::DeviceGuard guard(0);
  runtime::DeviceMemory memory = runtime::allocate_device(bytes.size());
  runtime::Stream stream;
  stream.upload(memory.get(), bytes.data(), bytes.size());
  stream.synchronize();
  return memory;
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

}  // namespace batcheig::test
