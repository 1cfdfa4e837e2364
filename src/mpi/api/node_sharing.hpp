// How the ranks of one node share out its GPUs and cores.
#pragma once

#include <sched.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <map>
#include <span>
#include <vector>

#include "batcheig/mpi.hpp"
#include "mpi/transfer/gpu.hpp"

namespace batcheig::mpi {

struct Placement::Contents {
  std::vector<std::int32_t> devices;
  std::int32_t threads = 1;
  std::size_t workspace_limit = 0;
};

/// The GPUs and cores that the launcher lets one rank use.
struct RankResources {
  static constexpr std::size_t most_gpus = 64;

  std::array<GpuInfo, most_gpus> infos{};
  std::size_t gpu_count = 0;
  cpu_set_t mask{};  ///< The affinity of its first thread, which OMP_PROC_BIND may have pinned to one core.
  int cores = 1;
  int most_threads = std::numeric_limits<int>::max();  ///< By OpenMP's settings.

  [[nodiscard]] std::span<const GpuInfo> gpus() const { return std::span(infos).first(gpu_count); }
};

/// For the identity of each GPU, the ranks that use it.
using GpuUsers = std::map<std::uint64_t, std::vector<std::size_t>>;

/// Ranks that see the same GPUs take them round-robin, so rank r gets GPU r mod count first, as most programs expect.
/// Ranks that see the fewest GPUs choose first.
inline GpuUsers share_out_gpus(std::span<const RankResources> ranks) {
  std::vector<std::size_t> turns;
  for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
    if (ranks[rank].gpu_count > 0) turns.push_back(rank);
  }
  std::ranges::stable_sort(turns, {}, [&](std::size_t rank) { return ranks[rank].gpu_count; });

  GpuUsers users;
  const auto user_count = [&](const GpuInfo& info) { return users[info.identity].size(); };
  for (std::size_t round = 0; round < RankResources::most_gpus; ++round) {
    for (const std::size_t rank : turns) {
      const GpuInfo least_used = std::ranges::min(ranks[rank].gpus(), {}, user_count);
      if (round == 0 || user_count(least_used) == 0) users[least_used.identity].push_back(rank);
    }
  }
  return users;
}

inline bool share_a_core(const RankResources& one, const RankResources& other) {
  cpu_set_t both;
  CPU_AND(&both, &one.mask, &other.mask);
  return CPU_COUNT(&both) > 0;
}

inline Placement::Contents share_of(std::size_t rank, std::span<const RankResources> ranks) {
  const RankResources& mine = ranks[rank];
  const auto core_sharers =
      std::ranges::count_if(ranks, [&](const RankResources& other) { return share_a_core(mine, other); });
  Placement::Contents share;
  share.threads = std::clamp(mine.cores / std::max(1, static_cast<int>(core_sharers)), 1, mine.most_threads);

  GpuUsers users = share_out_gpus(ranks);
  for (const GpuInfo& info : mine.gpus()) {
    const std::vector<std::size_t>& sharers = users[info.identity];
    if (std::ranges::count(sharers, rank) == 0) continue;
    share.devices.push_back(info.ordinal);
    // The other half is for the program's own arrays, for the buffers in transit, and for each rank's CUDA context.
    if (sharers.size() > 1) share.workspace_limit = info.memory_bytes / 2 / sharers.size();
  }
  return share;
}

}  // namespace batcheig::mpi
