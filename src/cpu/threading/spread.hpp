// How problems are spread over the cores: one to a thread, unless a few large ones would leave most cores idle.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <span>

#include "core/cost.hpp"
#include "cpu/arena.hpp"
#include "cpu/threading/cores.hpp"

namespace batcheig::cpu {

/// How one problem uses many cores.
struct Teamwork {
  double (*speed_up)(int n, int cores);  ///< Over one core, roughly.
};

/// Whether the first problem is better solved alone, on all the cores.
template <class Problem>
bool first_dominates(std::span<Problem> problems, int cores, const Teamwork& teamwork) {
  double headroom = core::cost(problems.front().n) * teamwork.speed_up(problems.front().n, cores);
  for (const Problem& problem : problems) {
    headroom -= core::cost(problem.n);
    if (headroom <= 0) return false;
  }
  return true;
}

/// Solves problems that are sorted largest first, and returns the most bytes that were in use at once.
///
/// A strand is a run of problems of one order that stay on one thread; first_strand(rest) is the one that `rest` starts
/// with. Each goes to solve(strand, workspace), or to refuse(strand) if its Workspace cannot be had.
template <class Workspace, class Problem, class FirstStrand, class Solve, class Refuse>
std::size_t spread_over_cores(std::span<Problem> problems, const typename Workspace::Needs& needs, Arena& arena,
                              const Teamwork& teamwork, FirstStrand first_strand, Solve solve, Refuse refuse) {
  const auto solve_in_slot = [&](std::span<Problem> strand, int slot) {
    Carver carver(arena.slot(slot));
    solve(strand, Workspace(carver, strand.front().n, needs));
  };
  std::atomic<std::size_t> taken = 0;
  const auto take_strands = [&](std::size_t, int slot) {
    for (std::size_t begin = taken; begin < problems.size(); begin = taken) {
      const std::span<Problem> strand = first_strand(problems.subspan(begin));
      if (taken.compare_exchange_weak(begin, begin + strand.size())) solve_in_slot(strand, slot);
    }
  };

  const int cores = team_limit();
  std::size_t peak_bytes = 0;
  while (taken < problems.size()) {
    const std::span<Problem> rest = problems.subspan(taken);
    const bool alone = first_dominates(rest, cores, teamwork);
    const int wanted = alone ? 1 : static_cast<int>(std::min<std::size_t>(cores, rest.size()));
    const std::size_t slot_bytes = bytes_of<Workspace>(rest.front().n, needs);
    const int slots = arena.reserve(slot_bytes, wanted);
    peak_bytes = std::max(peak_bytes, slots * slot_bytes);
    if (slots > 0 && !alone) {
      run_on_team(slots, slots, take_strands);
      break;
    }
    const std::span<Problem> strand = first_strand(rest);
    taken += strand.size();
    if (slots == 0) {
      refuse(strand);
    } else {
      run_alone([&] { solve_in_slot(strand, 0); });
    }
  }
  return peak_bytes;
}

}  // namespace batcheig::cpu
