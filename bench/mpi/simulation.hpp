// The real planner on a simulated cluster.
//
// A GPU takes the time that the library's cost model gives for an H100, with an error of up to 3% that the planner does
// not know. It runs its jobs in order. A rank makes one transfer at a time, in the steps of the real ChunkSchedule, at
// the planner's bandwidths.
#pragma once

#include <cstddef>
#include <cstdint>

namespace bench {

/// Who owns the k-points at the start.
enum class Owners : std::uint8_t {
  pools,       ///< Each rank has an equal block of them.
  node_roots,  ///< The first rank of each node has the node's block.
  root,
};

/// Complex double-precision problems in device memory, each solved for a quarter of its pairs. Their orders are random,
/// with a mean that rises and falls along the list of k-points, so that whole nodes have more work than others.
struct Scenario {
  int nodes = 64;
  int gpus_per_node = 4;
  int k_points = 100'000;
  int least_order = 256;
  int greatest_order = 1024;
  Owners owners = Owners::pools;
};

struct Simulated {
  double ideal_seconds = 0;  ///< The work over the number of GPUs.
  double unbalanced_seconds = 0;
  double balanced_seconds = 0;  ///< Without the planning.
  std::size_t moved = 0;

  // These two are measured, on the rank that needs most.
  double planning_seconds = 0;
  std::size_t planning_bytes = 0;
};

Simulated simulate(const Scenario& scenario);

}  // namespace bench
