// One device's workspace: arenas that its workers reuse, and that together stay within a budget.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <list>
#include <mutex>

#include "cuda/runtime/runtime.hpp"

namespace batcheig::cuda {

/// Enough for one group to upload, one to compute, one to download and one to be on the host's cores.
inline constexpr int workers_per_device = 4;

/// Arenas belong to the device rather than to a worker, so that a warm call allocates nothing whichever workers take
/// its groups, and one large problem can have the memory that idle workers last used.
class ArenaPool {
  struct Arena {
    runtime::DeviceMemory memory;
    std::size_t bytes = 0;
    std::size_t in_use = 0;  ///< What its lease asked for, or 0 while it is idle.
    std::size_t pool_in_use = 0;
  };

 public:
  /// The use of an arena. Making one waits while other leases hold the memory, and throws std::bad_alloc if it cannot
  /// be had even without them. The pool's device must be current.
  class Lease {
   public:
    Lease(ArenaPool& pool, std::size_t bytes) : pool_(pool), arena_(pool.acquire(bytes)) {}
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;
    ~Lease() { pool_.release(arena_); }

    [[nodiscard]] std::byte* data() const { return arena_.memory.get(); }

    /// What this lease and those that existed when it began have asked for.
    [[nodiscard]] std::size_t pool_in_use() const { return arena_.pool_in_use; }

   private:
    ArenaPool& pool_;
    Arena& arena_;
  };

  /// A limit of 0 stands for most of the memory that is free when the budget is first needed, or found too small.
  ArenaPool(int ordinal, std::size_t limit) : ordinal_(ordinal), has_limit_(limit > 0), budget_(limit) {}
  ArenaPool(const ArenaPool&) = delete;
  ArenaPool& operator=(const ArenaPool&) = delete;
  ~ArenaPool();

  [[nodiscard]] std::size_t budget();

  /// What each worker can have while all the others have as much.
  [[nodiscard]] std::size_t worker_share();

  /// Frees the arenas that no lease holds.
  void release_idle();

 private:
  [[noreturn]] void refuse(std::size_t bytes) const;
  Arena& acquire(std::size_t bytes);
  void release(Arena& arena);
  [[nodiscard]] std::size_t held() const;
  Arena* smallest_idle(std::size_t bytes);
  Arena* try_to_add(std::size_t bytes);

  int ordinal_;
  bool has_limit_;
  std::atomic<std::size_t> budget_;
  std::once_flag budget_chosen_;
  std::mutex mutex_;
  std::condition_variable released_;
  std::list<Arena> arenas_;
};

}  // namespace batcheig::cuda
