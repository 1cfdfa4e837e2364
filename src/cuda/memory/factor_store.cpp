#include "cuda/memory/factor_store.hpp"

#include <utility>

namespace batcheig::cuda {
namespace {

/// Beyond this, allocating is a small part of factoring.
constexpr std::size_t most_spare_bytes = 128 << 20;

}  // namespace

std::shared_ptr<std::byte> FactorStore::allocate(std::size_t bytes) {
  runtime::DeviceMemory memory;
  {
    const std::lock_guard lock(mutex_);
    // A factor that lasts must not hold on to far more than it needs.
    constexpr std::size_t negligible_bytes = 4 << 20;
    if (spare_memory_ != nullptr && spare_bytes_ >= bytes && spare_bytes_ <= 4 * bytes + negligible_bytes) {
      memory = std::move(spare_memory_);
      bytes = spare_bytes_;
    }
  }
  if (memory == nullptr) memory = runtime::allocate_device(bytes);
  return {memory.release(), [store = shared_from_this(), bytes](std::byte* freed) {
            const runtime::DeviceGuard guard(store->gpu_, std::nothrow);
            store->give_back(runtime::DeviceMemory(freed), bytes);
          }};
}

void FactorStore::give_back(runtime::DeviceMemory memory, std::size_t bytes) {
  if (!keeps_memory_ || bytes > most_spare_bytes) return;
  const std::lock_guard lock(mutex_);
  spare_memory_.swap(memory);
  spare_bytes_ = bytes;
}

std::unique_ptr<FactorStore::Outlet> FactorStore::take_outlet() {
  const std::lock_guard lock(mutex_);
  return spare_outlet_ != nullptr ? std::move(spare_outlet_) : std::make_unique<Outlet>();
}

void FactorStore::give_back(std::unique_ptr<Outlet> outlet, std::size_t pinned_bytes) {
  if (pinned_bytes > most_spare_bytes) return;
  const std::lock_guard lock(mutex_);
  spare_outlet_.swap(outlet);
}

void FactorStore::release_spares() {
  const std::lock_guard lock(mutex_);
  if (spare_memory_ == nullptr && spare_outlet_ == nullptr) return;
  const runtime::DeviceGuard guard(gpu_, std::nothrow);
  spare_memory_.reset();
  spare_outlet_.reset();
}

}  // namespace batcheig::cuda
