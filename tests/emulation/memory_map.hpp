// The device and pinned memory that the emulated CUDA has handed out.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <mutex>

#include "cuda/runtime/runtime.hpp"
#include "emulation/guarded_memory.hpp"

namespace batcheig::emulation {

class MemoryMap {
 public:
  /// Never destroyed, so that static solvers may outlive it.
  static MemoryMap& of_process();

  /// Poisoned memory, pinned if `location` is the host. Throws std::bad_alloc if the device is full.
  std::byte* allocate(core::Location location, std::size_t bytes);
  void free(const void* memory);

  cuda::runtime::Allocation find(const void* address);
  std::size_t free_bytes(core::Location device);

 private:
  struct Entry {
    std::unique_ptr<GuardedMemory> memory;
    core::Location location = core::on_host;
  };

  std::mutex mutex_;
  std::map<const void*, Entry, std::greater<>> entries_;
  std::map<core::Location, std::size_t> used_bytes_;
};

}  // namespace batcheig::emulation
