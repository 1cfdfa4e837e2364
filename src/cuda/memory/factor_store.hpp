// The memory of one GPU's kept factors. A caller that factors, copies and lets go in a loop, as the LAPACK drop-in
// does, meets the same buffers each time.
#pragma once

#include <cstddef>
#include <memory>
#include <mutex>

#include "cuda/memory/pinned_buffer.hpp"
#include "cuda/runtime/runtime.hpp"

namespace batcheig::cuda {

/// Lasts as long as any memory that it has handed out.
class FactorStore : public std::enable_shared_from_this<FactorStore> {
 public:
  /// What it takes to copy a factor out.
  struct Outlet {
    runtime::Stream stream;
    PinnedBuffer pinned;
  };

  /// Under a workspace limit no device memory is kept spare.
  FactorStore(core::Location gpu, bool limited) : gpu_(gpu), keeps_memory_(!limited) {}
  FactorStore(const FactorStore&) = delete;
  FactorStore& operator=(const FactorStore&) = delete;
  ~FactorStore() { release_spares(); }

  // For these three the GPU must be current.

  /// Any thread may be the last to let go of it.
  std::shared_ptr<std::byte> allocate(std::size_t bytes);
  std::unique_ptr<Outlet> take_outlet();
  void give_back(std::unique_ptr<Outlet> outlet, std::size_t pinned_bytes);

  void release_spares();

 private:
  void give_back(runtime::DeviceMemory memory, std::size_t bytes);

  core::Location gpu_;
  bool keeps_memory_;
  std::mutex mutex_;
  runtime::DeviceMemory spare_memory_;
  std::size_t spare_bytes_ = 0;
  std::unique_ptr<Outlet> spare_outlet_;
};

}  // namespace batcheig::cuda
