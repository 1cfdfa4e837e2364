// Load balancing: how much work migrates from which rank to which. It uses no MPI and no clock, so that a simulation
// can run it.
//
// Every rank computes the same plan from one RankLoad per rank. Each sender then picks the problems that it sends. So a
// rank's time and memory grow with the number of ranks and of its own problems, never with the problems of the others.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

namespace batcheig::mpi {

/// An amount for the arrays in host memory, and one for those in device memory.
template <class Amount>
struct ByMemory {
  Amount host{};
  Amount device{};
};

/// Some problems: the time to solve them on their owner, and the bytes of their inputs and outputs.
struct Work {
  double seconds = 0;
  ByMemory<double> bytes;
  double problems = 1;
};

/// A batch of k problems of one kind takes latency + k * each.
struct Speed {
  double latency = 0;
  double each = 0;  ///< Zero on a rank that cannot solve them.
};

inline constexpr std::size_t default_buffer_limit = std::size_t{1} << 30U;

/// One rank's input to the plan.
struct RankLoad {
  double seconds = 0;  ///< For all its own problems.
  Work movable{.bytes = {}, .problems = 0};
  Speed speed;            ///< For the same kind of problem on every rank.
  double bandwidth = 0;   ///< To other nodes, or zero for that of the Network.
  std::uint64_t gpu = 0;  ///< Equal on ranks that share one, and zero without one.
  int node = 0;
  std::size_t buffer_limit = default_buffer_limit;
};

/// The cost of transfers from one rank to another.
struct Path {
  ByMemory<double> bandwidth;  ///< In bytes a second, with the packing.
  double handling = 1e-6;      ///< The seconds of bookkeeping for each problem.
  bool direct = false;         ///< Device arrays go from GPU to GPU, while both carry on solving.

  [[nodiscard]] constexpr double seconds(const Work& work) const {
    return work.problems * handling + work.bytes.host / bandwidth.host + work.bytes.device / bandwidth.device;
  }

  /// Whether solving takes longer than the part of a transfer that keeps the sender busy.
  [[nodiscard]] constexpr bool pays_for(Work work) const {
    if (direct) work.bytes.device = 0;
    return seconds(work) < work.seconds;
  }
};

struct Network {
  double latency = 0;  ///< The seconds to start a migration and wake the receiver's solver.
  Path within_node;
  Path between_nodes;
  double planning = 1e-6;  ///< The seconds that each rank adds to the making of a plan.
};

inline constexpr Path through_host{.bandwidth = {4e9, 4e9}};
inline constexpr Network mpi_network{200e-6, through_host, through_host};
inline constexpr Network nccl_network{
    200e-6, {.bandwidth = {4e9, 100e9}, .direct = true}, {.bandwidth = {4e9, 20e9}, .direct = true}};

inline constexpr double unlimited = std::numeric_limits<double>::infinity();
inline constexpr Path free_path{.bandwidth = {unlimited, unlimited}, .handling = 0};
inline constexpr Network free_network{0, free_path, free_path, 0};

/// A gain below this fraction of the time is within the error of the estimates, and is ignored.
inline constexpr double least_gain = 0.03;

/// A migration's work travels in this many chunks, or more, so that one can be solved while the next is on its way.
inline constexpr int chunks_per_migration = 4;

/// A receiver's own problems go to its solver in slices, of which this many are queued at a time.
inline constexpr int local_slices_at_once = 2;
std::size_t local_slice_count(const RankLoad& receiver);

/// Work that one rank sends to another.
struct Migration {
  int from = 0;
  int to = 0;
  double seconds = 0;   ///< The work that moves, as the time that the sender would need for it.
  double slowdown = 1;  ///< The seconds that the receiver needs for each of those, with the transfer.
  Path path;
};

struct BalancePlan {
  /// No rank both sends and receives. The migrations form no cycle, even ignoring their direction, since NCCL would
  /// deadlock on one.
  std::vector<Migration> migrations;
  std::vector<double> finishes;  ///< When each rank is expected to end.

  [[nodiscard]] std::vector<int> partners_of(int rank) const;
};

Work sum(std::span<const Work> problems);

/// Whether a plan could save more than it costs, if the first and the last of the ranks would end at these times.
bool is_worth_planning(double earliest, double latest, std::size_t ranks, const Network& network);

/// The plan that ends the call soonest, and moves the least work to do so.
BalancePlan make_plan(std::vector<RankLoad> loads, const Network& network);

/// For each of a rank's movable problems, the rank that is to solve it.
std::vector<int> assign_ranks(const BalancePlan& plan, int rank, std::span<const Work> problems);

/// The relative cost of a problem of order n on one device. The n^2 term is for the lower efficiency of small ones.
constexpr double weight(int n) { return static_cast<double>(n) * n * (n + 64); }

}  // namespace batcheig::mpi
