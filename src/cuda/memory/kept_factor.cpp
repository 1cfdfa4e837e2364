#include "cuda/memory/kept_factor.hpp"

#include <cstring>

#include "cuda/memory/lines.hpp"
#include "cuda/scalar.hpp"
#include "kernels/stages.hpp"

namespace batcheig::cuda {

void KeptFactor::copy_to(const core::MatrixOutput& out, bool conjugated) const {
  const runtime::DeviceGuard guard(description().location);
  std::unique_ptr<FactorStore::Outlet> outlet = store_.take_outlet();
  if (out.location != core::on_host) {
    copy_on_device(out, conjugated, outlet->stream);
    return store_.give_back(std::move(outlet), 0);
  }

  const auto n = static_cast<std::size_t>(description().n);
  const Lines<std::byte> lines{.data = static_cast<std::byte*>(out.data),
                               .count = n,
                               .length = n,
                               .ld = static_cast<std::size_t>(out.ld),
                               .entry_bytes = core::size_of(description().scalar).entry,
                               .part = out.transposed ? Part::up_to_diagonal : Part::from_diagonal};
  const std::span pinned = outlet->pinned.room_for<std::byte>(lines.whole_bytes());
  copy_on_device({.data = pinned.data(), .ld = description().n, .transposed = out.transposed}, conjugated,
                 outlet->stream);
  for (std::size_t j = 0; j < n; ++j) {
    const std::size_t begin = lines.part_begin(j);
    std::memcpy(lines.line(j) + begin, pinned.data() + j * lines.line_bytes() + begin, lines.part_end(j) - begin);
  }
  store_.give_back(std::move(outlet), pinned.size());
}

void KeptFactor::copy_on_device(const core::MatrixOutput& out, bool conjugated, runtime::Stream& stream) const {
  core::with_scalar_type(description().scalar, [&]<class T>(T /*type*/) {
    kernels::copy_factor<KernelScalar<T>>(
        workspace(), description().n,
        {.data = static_cast<Real<T>*>(out.data), .ld = out.ld, .transposed = out.transposed}, conjugated,
        {.stream = stream.handle(), .limits = {}});
  });
  stream.synchronize();
}

}  // namespace batcheig::cuda
