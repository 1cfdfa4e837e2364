// Which problems a rank could send away, and how those of one migration are cut into chunks.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "mpi/balance/plan.hpp"
#include "mpi/transfer/payload.hpp"

namespace batcheig::mpi {

/// The parts of two ranks' buffer limits that one migration between them may use.
struct BufferQuota {
  std::size_t sender = 0;
  std::size_t receiver = 0;
};

inline BufferQuota quota_of(const Migration& migration, const BalancePlan& plan, std::span<const RankLoad> loads) {
  const auto share = [&](int rank) { return loads[rank].buffer_limit / plan.partners_of(rank).size(); };
  return {share(migration.from), share(migration.to)};
}

/// The problems of a rank that could be solved elsewhere.
struct MovableProblems {
  std::vector<core::Stack> problems;
  std::vector<Work> work;  ///< Of each problem.
};

/// Divides `seconds` among the problems by their weight. Problems that use a kept factor cannot move, and are left out.
inline MovableProblems find_movables(std::vector<core::Stack> problems, core::ScalarType scalar, double seconds) {
  double total_weight = 0;
  for (const core::Stack& problem : problems) total_weight += weight(problem.n);
  std::erase_if(problems, [](const core::Stack& problem) { return problem.factor != nullptr; });

  const core::ScalarSize size = core::size_of(scalar);
  std::vector<Work> work;
  work.reserve(problems.size());
  for (const core::Stack& problem : problems)
    work.push_back({seconds * weight(problem.n) / total_weight, bytes_of(problem, size)});
  return {std::move(problems), std::move(work)};
}

/// A migration's problems, cut into chunks. Step s sends chunk s, and brings back the results of chunk s - depth.
class ChunkSchedule {
 public:
  /// The sender buffers one packed chunk. The receiver buffers one too, and depth() unpacked chunks of up to twice the
  /// size.
  ChunkSchedule(std::vector<core::Stack> problems, core::ScalarSize size, const BufferQuota& quota)
      : problems_(std::move(problems)), size_(size) {
    const std::size_t largest = cut(std::min(quota.sender, quota.receiver / (1 + 2 * chunks_per_migration)));
    const std::size_t fitting = (std::max(quota.receiver, largest) - largest) / (2 * largest);
    depth_ = std::min(std::max(fitting, least_depth), chunks());
  }

  [[nodiscard]] std::span<const core::Stack> problems() const { return problems_; }
  [[nodiscard]] core::ScalarSize scalar_size() const { return size_; }
  [[nodiscard]] std::size_t chunks() const { return bounds_.size() - 1; }

  /// How many chunks the receiver has room for.
  [[nodiscard]] std::size_t depth() const { return depth_; }
  [[nodiscard]] std::size_t steps() const { return chunks() + depth_; }

  /// The problems whose inputs go out in a step, and those whose results come back. Either may be empty.
  [[nodiscard]] std::span<const core::Stack> outgoing(std::size_t step) const {
    return step < chunks() ? problems().subspan(bounds_[step], bounds_[step + 1] - bounds_[step]) : problems().first(0);
  }
  [[nodiscard]] std::span<const core::Stack> returning(std::size_t step) const {
    return step >= depth_ ? outgoing(step - depth_) : problems().first(0);
  }

  /// The largest buffers that any chunk needs.
  struct Needs {
    ByMemory<std::size_t> inputs;
    ByMemory<std::size_t> unpacked_inputs;
    ByMemory<std::size_t> outputs;
  };

  [[nodiscard]] Needs needs() const {
    const auto raise = [](ByMemory<std::size_t>& most, const ByMemory<std::size_t>& bytes) {
      most = {std::max(most.host, bytes.host), std::max(most.device, bytes.device)};
    };
    Needs needs;
    for (std::size_t chunk = 0; chunk < chunks(); ++chunk) {
      const Payload inputs = inputs_of(outgoing(chunk), size_);
      raise(needs.inputs, inputs.bytes);
      raise(needs.unpacked_inputs, inputs.unpacked_bytes);
      raise(needs.outputs, outputs_of(outgoing(chunk), size_).bytes);
    }
    return needs;
  }

 private:
  /// One chunk is solved while the other travels.
  static constexpr std::size_t least_depth = 2;

  /// Smaller chunks would cost more in latency than their overlap saves.
  static constexpr std::size_t least_chunk_bytes = 256 << 10;

  /// A bound on what a problem sends and gets back.
  [[nodiscard]] std::size_t footprint(const core::Stack& problem) const {
    constexpr std::size_t report_and_alignment = 128;
    const ByMemory<double> bytes = bytes_of(problem, size_);
    return static_cast<std::size_t>(bytes.host + bytes.device) + report_and_alignment;
  }

  /// Returns the footprint of the largest chunk, which is never zero.
  std::size_t cut(std::size_t limit) {
    std::size_t total = 0;
    for (const core::Stack& problem : problems_) total += footprint(problem);
    const std::size_t most = std::min(std::max(total / chunks_per_migration, least_chunk_bytes), limit);

    std::size_t filled = 0;
    std::size_t largest = 1;
    for (std::size_t k = 0; k < problems_.size(); ++k) {
      if (k == 0 || filled + footprint(problems_[k]) > most) {
        bounds_.push_back(k);
        filled = 0;
      }
      filled += footprint(problems_[k]);
      largest = std::max(largest, filled);
    }
    bounds_.push_back(problems_.size());
    return largest;
  }

  std::vector<core::Stack> problems_;
  core::ScalarSize size_;
  std::vector<std::size_t> bounds_;
  std::size_t depth_ = 0;
};

}  // namespace batcheig::mpi
