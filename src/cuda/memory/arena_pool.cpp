#include "cuda/memory/arena_pool.hpp"

#include <algorithm>
#include <limits>
#include <string>

namespace batcheig::cuda {
namespace {

/// Davidson bases grow from call to call, and cudaMalloc costs more than a small batch.
constexpr std::size_t most_headroom = 8 << 20;

std::size_t most_of_the_free_memory(int ordinal, std::size_t already_held) {
  try {
    const runtime::DeviceGuard guard(ordinal);
    return (runtime::free_memory() + already_held) / 5 * 4;
  } catch (const std::exception&) {
    // A worker will meet the same failure, and has problems to report it with.
    return std::numeric_limits<std::size_t>::max();
  }
}

}  // namespace

ArenaPool::~ArenaPool() {
  if (arenas_.empty()) return;
  const runtime::DeviceGuard guard(ordinal_, std::nothrow);
  arenas_.clear();
}

void ArenaPool::release_idle() {
  const std::lock_guard lock(mutex_);
  if (arenas_.empty()) return;
  const runtime::DeviceGuard guard(ordinal_, std::nothrow);
  arenas_.remove_if([](const Arena& arena) { return arena.in_use == 0; });
}

std::size_t ArenaPool::budget() {
  std::call_once(budget_chosen_, [this] {
    if (!has_limit_) budget_ = most_of_the_free_memory(ordinal_, 0);
  });
  return budget_;
}

std::size_t ArenaPool::worker_share() { return budget() / workers_per_device; }

void ArenaPool::refuse(std::size_t bytes) const {
  throw runtime::OutOfMemory("GPU " + std::to_string(ordinal_) + " is out of memory: " + std::to_string(bytes) +
                             " bytes of workspace are not free");
}

ArenaPool::Arena& ArenaPool::acquire(std::size_t bytes) {
  std::unique_lock lock(mutex_);
  // Whoever held the memory when the budget was chosen may have let go of it.
  if (bytes > budget() && !has_limit_) budget_ = std::max(budget(), most_of_the_free_memory(ordinal_, held()));
  if (bytes > budget()) refuse(bytes);
  for (;; released_.wait(lock)) {
    Arena* arena = smallest_idle(bytes);
    if (arena == nullptr) {
      arenas_.remove_if([](const Arena& outgrown) { return outgrown.in_use == 0; });
      const std::size_t roomy = std::min(bytes + std::min(bytes, most_headroom), worker_share());
      if (roomy > bytes) arena = try_to_add(roomy);
      if (arena == nullptr) arena = try_to_add(bytes);
    }
    if (arena != nullptr) {
      arena->in_use = bytes;
      arena->pool_in_use = 0;
      for (const Arena& any : arenas_) arena->pool_in_use += any.in_use;
      return *arena;
    }
    if (arenas_.empty()) refuse(bytes);
  }
}

void ArenaPool::release(Arena& arena) {
  const std::lock_guard lock(mutex_);
  arena.in_use = 0;
  released_.notify_all();
}

std::size_t ArenaPool::held() const {
  std::size_t bytes = 0;
  for (const Arena& arena : arenas_) bytes += arena.bytes;
  return bytes;
}

ArenaPool::Arena* ArenaPool::smallest_idle(std::size_t bytes) {
  Arena* best = nullptr;
  for (Arena& arena : arenas_) {
    if (arena.in_use == 0 && arena.bytes >= bytes && (best == nullptr || arena.bytes < best->bytes)) best = &arena;
  }
  return best;
}

ArenaPool::Arena* ArenaPool::try_to_add(std::size_t bytes) {
  if (bytes > budget_ - held()) return nullptr;
  try {
    return &arenas_.emplace_back(Arena{.memory = runtime::allocate_device(bytes), .bytes = bytes});
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}

}  // namespace batcheig::cuda
