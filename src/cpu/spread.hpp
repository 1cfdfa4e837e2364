// How problems are spread over the cores: one to a thread, unless a few large ones would leave most cores idle.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>

#include "core/cost.hpp"
#include "cpu/arena.hpp"
#include "cpu/cores.hpp"

namespace batcheig::cpu {

/// Whether the first problem is better solved alone on a threaded BLAS, which gains about sqrt(cores).
template <class Problem>
bool first_dominates(std::span<Problem> problems, int cores) {
  constexpr int smallest_threaded_order = 384;
  if (problems.front().n < smallest_threaded_order) return false;
  double headroom = core::cost(problems.front().n) * std::sqrt(cores);
  for (const Problem& problem : problems) {
    headroom -= core::cost(problem.n);
    if (headroom <= 0) return false;
  }
  return true;
}

/// Calls solve(problem, workspace) for each of the problems, which are sorted largest first, or refuse(problem) if its
/// Workspace cannot be had. Returns the most bytes that were in use at once.
template <class Workspace, class Problem, class Solve, class Refuse>
std::size_t spread_over_cores(std::span<Problem> problems, const typename Workspace::Needs& needs, Arena& arena,
                              Solve solve, Refuse refuse) {
  const auto solve_in_slot = [&](std::size_t item, int slot) {
    Carver carver(arena.slot(slot));
    solve(problems[item], Workspace(carver, problems[item].n, needs));
  };
  const int cores = team_limit();
  std::size_t peak_bytes = 0;
  while (!problems.empty()) {
    const bool alone = first_dominates(problems, cores);
    const int wanted = alone ? 1 : static_cast<int>(std::min<std::size_t>(cores, problems.size()));
    const std::size_t slot_bytes = bytes_of<Workspace>(problems.front().n, needs);
    const int slots = arena.reserve(slot_bytes, wanted);
    peak_bytes = std::max(peak_bytes, slots * slot_bytes);
    if (slots == 0) {
      refuse(problems.front());
    } else if (alone) {
      run_alone(Blas::threaded, [&] { solve_in_slot(0, 0); });
    } else {
      run_on_team(slots, problems.size(), solve_in_slot);
      break;
    }
    problems = problems.subspan(1);
  }
  return peak_bytes;
}

}  // namespace batcheig::cpu
