#include "cuda/kept_factor.hpp"

#include <cstring>

#include "cuda/lines.hpp"
#include "kernels/stages.hpp"

namespace batcheig::cuda {

std::shared_ptr<std::byte> allocate_shared(core::Location gpu, std::size_t bytes) {
  return {runtime::allocate_device(bytes).release(), [gpu](std::byte* memory) {
            const runtime::DeviceGuard guard(gpu, std::nothrow);
            runtime::FreeDeviceMemory{}(memory);
          }};
}

void KeptFactor::copy_to(const core::MatrixOutput& out, bool conjugated) const {
  const runtime::DeviceGuard guard(description().location);
  if (out.location != core::on_host) return copy_on_device(out, conjugated);

  const auto n = static_cast<std::size_t>(description().n);
  const Lines<std::byte> lines{.data = static_cast<std::byte*>(out.data),
                               .count = n,
                               .length = n,
                               .ld = static_cast<std::size_t>(out.ld),
                               .entry_bytes = size_of(description().scalar).entry,
                               .part = out.transposed ? Part::up_to_diagonal : Part::from_diagonal};
  const runtime::PinnedMemory pinned = runtime::allocate_pinned(n * lines.line_bytes());
  copy_on_device({.data = pinned.get(), .ld = description().n, .transposed = out.transposed}, conjugated);
  for (std::size_t j = 0; j < n; ++j) {
    const std::size_t begin = lines.part_begin(j);
    std::memcpy(lines.line(j) + begin, pinned.get() + j * lines.line_bytes() + begin, lines.part_end(j) - begin);
  }
}

void KeptFactor::copy_on_device(const core::MatrixOutput& out, bool conjugated) const {
  runtime::Stream stream;
  core::with_scalar_type(description().scalar, [&]<class T>(T /*type*/) {
    kernels::copy_factor<KernelScalar<T>>(
        workspace(), description().n,
        {.data = static_cast<Real<T>*>(out.data), .ld = out.ld, .transposed = out.transposed}, conjugated,
        {.stream = stream.handle(), .limits = {}});
  });
  stream.synchronize();
}

}  // namespace batcheig::cuda
