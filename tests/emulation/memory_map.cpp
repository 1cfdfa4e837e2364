#include "memory_map.hpp"

#include "emulation/configuration.hpp"

namespace batcheig::emulation {

MemoryMap& MemoryMap::of_process() {
  static auto* const map = new MemoryMap;
  return *map;
}

std::byte* MemoryMap::allocate(core::Location location, std::size_t bytes) {
  const std::lock_guard lock(mutex_);
  if (location != core::on_host && bytes > configuration().memory_bytes - used_bytes_[location]) throw std::bad_alloc();
  auto memory = std::make_unique<GuardedMemory>(bytes, 256);
  poison(memory->bytes());
  std::byte* start = memory->bytes().data();
  entries_[start] = {.memory = std::move(memory), .location = location};
  used_bytes_[location] += bytes;
  return start;
}

void MemoryMap::free(const void* memory) {
  const std::lock_guard lock(mutex_);
  const Entry& entry = entries_.at(memory);
  used_bytes_[entry.location] -= entry.memory->bytes().size();
  entries_.erase(memory);
}

cuda::runtime::Allocation MemoryMap::find(const void* address) {
  const std::lock_guard lock(mutex_);
  const auto below = entries_.lower_bound(address);
  if (below == entries_.end() || !below->second.memory->contains(address, 1)) return {};
  return {.start = reinterpret_cast<std::uintptr_t>(below->first),
          .size = below->second.memory->bytes().size(),
          .location = below->second.location};
}

std::size_t MemoryMap::free_bytes(core::Location device) {
  const std::lock_guard lock(mutex_);
  return configuration().memory_bytes - used_bytes_[device];
}

}  // namespace batcheig::emulation
