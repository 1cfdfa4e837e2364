#include "cuda/memory/arena_pool.hpp"

#include <gtest/gtest.h>

#include <thread>
#include <vector>

#include "emulation/configuration.hpp"

namespace batcheig::cuda {
namespace {

constexpr std::size_t budget = 1 << 20;

class Arenas : public testing::Test {
 protected:
  [[nodiscard]] std::size_t allocated() const { return free_at_first_ - runtime::free_memory(); }

  runtime::DeviceGuard guard_{0};
  std::size_t free_at_first_ = runtime::free_memory();
  ArenaPool pool_{0, budget};
};

TEST_F(Arenas, AreReusedForSomewhatLargerGroups) {
  const std::byte* first = ArenaPool::Lease(pool_, 10000).data();
  const std::size_t allocated_at_first = allocated();
  EXPECT_EQ(ArenaPool::Lease(pool_, 15000).data(), first);
  EXPECT_EQ(allocated(), allocated_at_first);
}

TEST_F(Arenas, MakeWayForOneThatNeedsTheWholeBudget) {
  {
    const ArenaPool::Lease one(pool_, budget / 4);
    const ArenaPool::Lease another(pool_, budget / 4);
    EXPECT_NE(one.data(), another.data());
    EXPECT_EQ(another.pool_in_use(), budget / 2);
  }
  const ArenaPool::Lease whole(pool_, budget);
  EXPECT_EQ(allocated(), budget);
}

TEST_F(Arenas, AreRefusedBeyondTheBudgetOrTheDevice) {
  EXPECT_THROW(ArenaPool::Lease(pool_, budget + 1), std::bad_alloc);
  const std::size_t device_bytes = emulation::configuration().memory_bytes;
  ArenaPool optimistic(0, 2 * device_bytes);
  EXPECT_THROW(ArenaPool::Lease(optimistic, device_bytes + 1), std::bad_alloc);
}

TEST_F(Arenas, StayWithinTheBudgetWhileWorkersCompete) {
  std::vector<std::jthread> workers;
  for (std::size_t worker = 0; worker < 4; ++worker) {
    workers.emplace_back([this, worker] {
      const runtime::DeviceGuard guard(0);
      for (std::size_t round = 0; round < 50; ++round) {
        const ArenaPool::Lease lease(pool_, budget / 8 * (1 + (worker + round) % 7));
        std::this_thread::yield();
        EXPECT_LE(allocated(), budget);
      }
    });
  }
}

}  // namespace
}  // namespace batcheig::cuda
