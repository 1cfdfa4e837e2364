// Runs a grid of GPU threads as fibers of the calling thread.
//
// The schedule is as unfair as the GPU's rules allow: a thread runs until it must wait, and a warp runs until it must
// wait for another. A missing barrier therefore gives a wrong answer in one of the two orders, every time.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>

#include "kernels/queue.hpp"

namespace batcheig::emulation {

inline constexpr int warp_size = 32;
inline constexpr int blocks_per_multiprocessor = 2;

/// Returns when every thread has run `kernel`. If they break a rule, prints why and throws kernels::LaunchError.
void run_grid(const kernels::LaunchShape& shape, const kernels::DeviceLimits& limits,
              const std::function<void()>& kernel);

/// How many grids the process has run.
std::size_t launches();

// The rest is for the running kernel.

struct Position {
  int thread = 0;
  int threads = 0;
  int block_x = 0;
  int block_y = 0;
  int blocks_x = 0;
  std::byte* shared_memory = nullptr;
};

extern constinit thread_local const Position* position;

/// A place in a kernel's source. Threads only meet at the same one.
struct Site {
  const char* file = "";
  int line = 0;

  static constexpr Site here(const char* file = __builtin_FILE(), int line = __builtin_LINE()) { return {file, line}; }
};

/// What one lane shows the others: at most its share of the two factors of an mma.
using Offer = std::array<std::uint64_t, 6>;
using Offers = std::array<Offer, warp_size>;

/// Waits for the whole warp. The answer is valid until this lane's next meeting.
const Offers& meet_warp(const Offer& offer, Site site);

/// Waits for the threads of the block that have not returned, and tells whether any of them voted yes.
bool meet_block(bool vote, Site site);

/// Lets the other blocks run until the counter has reached the target.
void await_counter(const unsigned* counter, unsigned target, Site site);

/// Poisons the destination until finish_copies. A null source stands for zeros.
void start_copy(void* to_shared, const void* from, std::size_t bytes, Site site);
void finish_copies();

/// Ends the launch.
[[noreturn]] void fail(const std::string& reason, Site site);

}  // namespace batcheig::emulation
