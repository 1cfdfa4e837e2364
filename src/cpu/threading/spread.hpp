// How problems are spread over the cores: one to a thread, unless a few large ones would leave most cores idle.
#pragma once

#include <algorithm>
#include <cstddef>
#include <mutex>
#include <type_traits>

#include "core/cost.hpp"
#include "core/stack_span.hpp"
#include "cpu/arena.hpp"
#include "cpu/threading/cores.hpp"

namespace batcheig::cpu {

/// How one problem uses many cores.
struct Teamwork {
  double (*speed_up)(int n, int cores);  ///< Over one core, roughly.
};

// `Problems` is a core::StackSpan, or a span of single problems with an `n`. It is sorted largest first.

/// Whether the first problem is better solved alone, on all the cores.
template <class Problems>
bool first_dominates(const Problems& problems, int cores, const Teamwork& teamwork) {
  const int n = problems.front().n;
  double headroom = core::cost(n) * teamwork.speed_up(n, cores);
  for (const auto& some : problems) {
    if constexpr (std::is_same_v<Problems, core::StackSpan>) {
      headroom -= some.count * core::cost(some.n);
    } else {
      headroom -= core::cost(some.n);
    }
    if (headroom <= 0) return false;
  }
  return true;
}

/// Solves the problems, and returns the most bytes that were in use at once.
///
/// take_chunk(rest) removes problems of one order from the front of `rest`. They go to solve(chunk, workspace) on one
/// thread, or to refuse(chunk) if their Workspace cannot be had.
template <class Workspace, class Problems, class TakeChunk, class Solve, class Refuse>
std::size_t spread_over_cores(Problems rest, const typename Workspace::Needs& needs, Arena& arena,
                              const Teamwork& teamwork, TakeChunk take_chunk, Solve solve, Refuse refuse) {
  const auto solve_in_slot = [&](const Problems& chunk, int slot) {
    BumpAllocator allocator(arena.slot(slot));
    solve(chunk, Workspace(allocator, chunk.front().n, needs));
  };
  std::mutex mutex;
  const auto next_chunk = [&] {
    const std::lock_guard lock(mutex);
    return rest.empty() ? rest : take_chunk(rest);
  };
  const auto solve_chunks = [&](std::size_t, int slot) {
    for (Problems chunk = next_chunk(); !chunk.empty(); chunk = next_chunk()) solve_in_slot(chunk, slot);
  };

  const int cores = team_limit();
  std::size_t peak_bytes = 0;
  while (!rest.empty()) {
    const bool alone = first_dominates(rest, cores, teamwork);
    const int wanted = alone ? 1 : static_cast<int>(std::min<std::size_t>(cores, rest.size()));
    const std::size_t slot_bytes = bytes_of<Workspace>(rest.front().n, needs);
    const int slots = arena.reserve(slot_bytes, wanted);
    peak_bytes = std::max(peak_bytes, slots * slot_bytes);
    if (slots == 0) {
      refuse(next_chunk());
    } else if (alone) {
      run_alone([&] { solve_in_slot(next_chunk(), 0); });
    } else {
      run_on_team(slots, slots, solve_chunks);
    }
  }
  return peak_bytes;
}

}  // namespace batcheig::cpu
