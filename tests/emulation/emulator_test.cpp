// The emulator computes what a GPU would, and catches the mistakes it is there to catch.
#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <numeric>
#include <string>
#include <thread>
#include <vector>

#include "emulation/configuration.hpp"
#include "kernels/hardware/mma.cuh"

namespace batcheig::kernels {
namespace {

template <class Body>
void run(const LaunchShape& shape, Body body) {
  void (*kernel)(Body) = [](Body each_thread) { each_thread(); };
  hw::launch(kernel, shape, Queue{.limits = emulation::configuration().limits}, body);
}

template <class Body>
testing::AssertionResult fails_with(const std::string& words, const LaunchShape& shape, Body body) {
  try {
    run(shape, body);
  } catch (const LaunchError& error) {
    if (std::string(error.what()).find(words) != std::string::npos) return testing::AssertionSuccess();
    return testing::AssertionFailure() << error.what();
  }
  return testing::AssertionFailure() << "the launch succeeded";
}

int sum_in_warp(int value) {
  for (int mask = 16; mask > 0; mask /= 2) value += hw::shuffle_xor(value, mask);
  return value;
}

TEST(Emulator, RunsBlocksAndThreadsInTheConfiguredOrder) {
  std::vector<int> seen;
  run({.blocks_x = 3, .blocks_y = 2, .threads = 64},
      [&] { seen.push_back((hw::block_y() * hw::blocks_x() + hw::block_x()) * hw::threads() + hw::thread()); });
  std::vector<int> expected(384);
  std::iota(expected.begin(), expected.end(), 0);
  if (emulation::configuration().reverse) std::reverse(expected.begin(), expected.end());
  EXPECT_EQ(seen, expected);
}

TEST(Emulator, CollectivesSeeTheirOwnWarpOrBlock) {
  run({.threads = 64}, [] {
    const int warp = hw::thread() / 32;
    EXPECT_EQ(sum_in_warp(hw::thread()), 496 + 1024 * warp);
    EXPECT_EQ(hw::shuffle(0.5 * hw::thread(), 6), 3 + 16 * warp);
    EXPECT_EQ(hw::max_in_warp(-hw::thread()), -32 * warp);
    EXPECT_EQ(hw::any_in_warp(hw::thread() == 40), warp == 1);
    EXPECT_TRUE(hw::any_in_block(hw::thread() == 40));
    EXPECT_FALSE(hw::any_in_block(false));
  });
}

TEST(Emulator, MultipliesFragmentsInTheTensorCoresLayout) {
  run({}, [] {
    const auto a = [](int i, int k) { return 1.0 + i + 17 * k; };
    const auto b = [](int k, int j) { return 3.0 * k * k - j; };
    const int g = hw::thread() / 4;
    const int t = hw::thread() % 4;
    std::array<double, 4> c{1, 1, 1, 1};
    hw::mma_16x8x8(c[0], c[1], c[2], c[3], {a(g, t), a(g + 8, t), a(g, t + 4), a(g + 8, t + 4)},
                   {b(t, g), b(t + 4, g)});
    for (int entry = 0; entry < 4; ++entry) {
      double expected = 1;
      for (int k = 0; k < 8; ++k) expected += a(g + entry / 2 * 8, k) * b(k, 2 * t + entry % 2);
      EXPECT_EQ(c[entry], expected);
    }
  });
}

TEST(Emulator, AMissingBarrierReadsPoisonInEveryBlock) {
  const auto count_poisoned_reads = [](bool with_barrier) {
    int poisoned = 0;
    run({.blocks_x = 2, .threads = 64, .shared_bytes = 64 * sizeof(double)}, [&] {
      auto* shared = hw::shared_memory<double>();
      shared[hw::thread()] = 1;
      hw::sync_warp();
      if (with_barrier) hw::sync_block();
      poisoned += std::isnan(shared[63 - hw::thread()]) ? 1 : 0;
    });
    return poisoned;
  };
  EXPECT_EQ(count_poisoned_reads(true), 0);
  EXPECT_EQ(count_poisoned_reads(false), 2 * 32);
}

TEST(Emulator, ThreadsThatHaveReturnedDoNotHoldUpABarrier) {
  int passed = 0;
  run({.threads = 96}, [&] {
    if (hw::thread() / 32 != 1) return;
    hw::sync_block();
    ++passed;
  });
  EXPECT_EQ(passed, 32);
}

TEST(Emulator, CopiesLandOnlyWhenAwaited) {
  run({.shared_bytes = 32 * sizeof(double)}, [] {
    const double source = 7;
    const bool wanted = hw::thread() % 2 == 0;
    double* mine = hw::shared_memory<double>() + hw::thread();
    *mine = 1;
    hw::copy_async(mine, &source, wanted);
    hw::sync_block();
    EXPECT_TRUE(std::isnan(*mine));
    hw::await_copies();
    EXPECT_EQ(*mine, wanted ? 7 : 0);
  });
}

TEST(Emulator, CooperativeBlocksWaitForEachOther) {
  unsigned counter = 0;
  std::array<unsigned, 3> rounds{};
  run({.blocks_x = 3, .threads = 64, .cooperative = true}, [&] {
    for (unsigned round = 1; round <= 4; ++round) {
      if (hw::thread() == 0) {
        rounds[hw::block_x()] = round;
        hw::arrive_and_wait(&counter, 3 * round);
      }
      hw::sync_block();
      EXPECT_GE(*std::min_element(rounds.begin(), rounds.end()), round);
    }
  });
  EXPECT_EQ(counter, 12U);
}

TEST(Emulator, RoughFunctionsAreRough) {
  EXPECT_NEAR(3 * hw::rough_reciprocal(3.0), 1, 0x1p-20);
  EXPECT_GT(std::abs(3 * hw::rough_reciprocal(3.0) - 1), 0x1p-24);
  EXPECT_NEAR(3 * hw::rough_inverse_root(9.0F), 1, 0x1p-20);
  EXPECT_TRUE(std::isinf(hw::rough_inverse_root(0x1p-1030)));
  EXPECT_EQ(hw::rough_reciprocal(0x1p127F), 0);
}

TEST(Emulator, ReportsThreadsThatCannotMeet) {
  EXPECT_TRUE(fails_with("deadlock", {}, [] {
    if (hw::thread() != 5) hw::sync_warp();
  }));
  const auto divergent_barrier = [] {
    if (hw::thread() < 32) hw::any_in_block(true);
    hw::sync_block();
  };
  EXPECT_TRUE(fails_with("mismatched", {.threads = 64}, divergent_barrier));
  unsigned counter = 0;
  const auto wait_for_too_many = [&] { hw::arrive_and_wait(&counter, 1000); };
  EXPECT_TRUE(fails_with("deadlock", {.blocks_x = 2, .cooperative = true}, wait_for_too_many));
  EXPECT_TRUE(fails_with("cooperative", {.blocks_x = 2}, wait_for_too_many));
}

TEST(Emulator, RefusesWhatTheDeviceCannotLaunch) {
  const DeviceLimits limits = emulation::configuration().limits;
  EXPECT_TRUE(fails_with("shared memory", {.shared_bytes = limits.shared_bytes_per_block + 1}, [] {}));
  EXPECT_TRUE(fails_with("cooperative", {.blocks_x = 2 * limits.multiprocessors + 1, .cooperative = true}, [] {}));
  EXPECT_TRUE(fails_with("grid size", {.blocks_x = 0}, [] {}));
  EXPECT_TRUE(fails_with("block size", {.threads = 2048}, [] {}));
}

TEST(Emulator, ReportsBadAddresses) {
  using Pack = std::array<float, 4>;
  alignas(16) const std::array<float, 8> global{};
  EXPECT_TRUE(
      fails_with("misaligned", {}, [&] { hw::load_streaming<false>(reinterpret_cast<const Pack*>(&global[1])); }));
  EXPECT_TRUE(fails_with("outside shared", {.shared_bytes = 16},
                         [&] { hw::copy_async(hw::shared_memory<float>() + 4, global.data(), true); }));
  EXPECT_TRUE(fails_with("past the end", {.shared_bytes = 4}, [] { hw::shared_memory<float>()[1] = 0; }));
}

TEST(EmulatorDeathTest, AnAccessPastSharedMemoryFaults) {
  EXPECT_DEATH(run({.shared_bytes = 16}, [] { hw::shared_memory<float>()[4] = 0; }), "");
}

TEST(Emulator, HostThreadsLaunchIndependently) {
  const auto launch_many = [](int value) {
    run({.blocks_x = 200, .threads = 64}, [=] { EXPECT_EQ(sum_in_warp(value), 32 * value); });
  };
  const std::jthread other(launch_many, 1);
  launch_many(2);
}

}  // namespace
}  // namespace batcheig::kernels
