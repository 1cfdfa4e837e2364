// What a stream-ordered call asks of a GPU.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "batcheig/factor.hpp"
#include "core/settings.hpp"
#include "core/stack.hpp"

namespace batcheig::core {

/// A stack that is solved where it is. The GPU can reach all its arrays.
struct ResidentStack {
  Stack stack;  ///< Its n and pairs are bounds, if the next two are given. With no pairs it has no arrays.
  const std::int32_t* sizes = nullptr;        ///< Each problem's order.
  const std::int32_t* pair_counts = nullptr;  ///< Each problem's number of pairs.
  /// A factor for each problem, or none. Stack::factor is then any one of them.
  std::span<const batcheig::Factor> factors{};
  Status* statuses = nullptr;
};

/// Any number of threads may use it at once.
class StreamSolver {
 public:
  virtual ~StreamSolver() = default;

  /// With this much, the stack goes through in as few pieces as it can. Its arrays count as being on this GPU.
  [[nodiscard]] virtual std::size_t workspace_bytes(const Stack& stack, bool has_factors,
                                                    const Settings& settings) const = 0;

  /// Takes the workspace from the library, in stream order, if `workspace` has no data. Throws InvalidProblem if one
  /// problem does not fit in it, and DeviceError if CUDA refuses the work.
  virtual void enqueue(const ResidentStack& problems, const Settings& settings, std::span<std::byte> workspace,
                       void* stream) = 0;
};

}  // namespace batcheig::core
