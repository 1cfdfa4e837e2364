// The backend interface between the dispatcher and the backends.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <span>
#include <utility>

#include "batcheig/types.hpp"
#include "core/factor.hpp"
#include "core/task.hpp"

namespace batcheig::core {

enum class Goal : std::uint8_t {
  eigenpairs,
  eigenvalues,  ///< No vector is computed.
  factors,      ///< Only B is loaded and factored, and the result is kept. Every task has a B, and a count of n.
};

/// How a call and a worker in the middle of a long group hear of each other.
struct Progress {
  std::atomic<bool> cancelled = false;  ///< A worker may then end each task that it has not begun as cancelled.
  std::atomic<std::size_t> ended = 0;

  /// For a worker that ends its tasks one by one. The dispatcher counts the rest when the group is over.
  void count(Task& task) {
    if (!std::exchange(task.route.counted, true)) ++ended;
  }
};

/// What all the tasks of one call have in common.
struct Settings {
  ScalarType scalar = ScalarType::float64;
  Tridiagonal tridiagonal = Tridiagonal::automatic;
  bool time_stages = false;
  Goal goal = Goal::eigenpairs;
  int threads = 0;  ///< The most host threads that may work on a group; zero leaves it to OpenMP.

  /// With D the diagonal that scales B to D B D, types 2 and 3 scale A to D^-1 A D^-1, and type 3 gives x = D^-1 y.
  ProblemType type = ProblemType::ax_bx;

  /// If positive, the type is 1, no task has a factor, and canonical orthogonalisation replaces Cholesky's method.
  /// With E = diag(B)^-1/2 and E B E = U S U^H, the `rank` columns with s >= cutoff form X = E U S^-1/2. Then
  /// X^H A X y = lambda y is solved, and z = X y. A zero on B's diagonal gives a zero in E; the first negative entry
  /// there is not_positive_definite in potrf, with its place, from one, as the minor. B = I has rank n.
  double cutoff = 0;

  /// Only with Goal::eigenpairs. Measures the pairs found, in 1-norms and on the problem as it was scaled by powers of
  /// two (so nothing overflows), with eps the machine epsilon, and wmax the largest |eigenvalue| of the whole spectrum
  /// or a bound on it within a factor of 3. Both ratios are zero if their numerators are.
  ///
  ///   type  residual, times ||Z|| n eps                orthogonality, times n eps
  ///   1     ||A Z - B Z W|| / (||A|| + wmax ||B||)     ||Z^H B Z - I||
  ///   2     ||A B Z - Z W|| / (||A|| ||B|| + wmax)     ||Z^H B Z - I||
  ///   3     ||B A Z - Z W|| / (||A|| ||B|| + wmax)     ||Z^H B^-1 Z - I||, through the factor
  bool verify = false;

  /// For Goal::factors: a task that ends ok leaves its factor here, at its Task::index. The factors of one group may
  /// share an allocation, and tasks that share B may share a factor.
  std::span<std::shared_ptr<const Factor>> factors{};

  Progress* progress = nullptr;  ///< May be null.

  /// The call's tasks on this device, of which a group is a part. It may bear on speed and last bits only.
  std::size_t tasks_on_device = 0;
};

struct GroupStatistics {
  std::array<double, stage_count> stage_seconds{};  ///< Filled if Settings::time_stages.
  std::size_t workspace_bytes = 0;                  ///< With that of the groups that were running on a GPU already.
};

/// The resources to solve one group at a time. Any thread may use a worker, but only one at once.
class Worker {
 public:
  virtual ~Worker() = default;

  /// Returns once every task has its outcome and its outputs. The tasks are sorted by n, largest first.
  /// Throws std::bad_alloc if memory is short, having made any device outputs of a lone task NaN, and another exception
  /// if the device fails. The inputs are intact in either case, so the tasks can be tried again.
  virtual GroupStatistics solve(std::span<Task> group, const Settings& settings) = 0;
};

/// Whether a device could ever solve a task.
struct Fit {
  std::int32_t largest_order = std::numeric_limits<std::int32_t>::max();
  std::size_t bytes_needed = 0;  ///< By the task, in a group of its own.
  /// The workspace limit, or else all of the device's memory: what is free at the moment does not count.
  std::size_t bytes_available = std::numeric_limits<std::size_t>::max();
};

/// In seconds. A group is expected to take the latency of its first task, and the own time of each.
struct Cost {
  double latency = 0;  ///< The chain of steps that must wait for each other, which all tasks go through side by side.
  double own = 0;      ///< The device's time at full occupation, with any copies that bring the arrays there.
};

/// The next group.
struct GroupSize {
  std::size_t size = 0;
  std::size_t bytes = 0;  ///< Of workspace, at most.
};

/// The point in a caller's stream from which its arrays may be used.
class Fence {
 public:
  virtual ~Fence() = default;

  /// Any number of threads may wait. Throws if the work before it has failed.
  virtual void wait() = 0;
};

/// One GPU, or the host's cores.
class Device {
 public:
  virtual ~Device() = default;

  [[nodiscard]] virtual Backend backend() const = 0;
  [[nodiscard]] virtual Location location() const = 0;
  [[nodiscard]] virtual int worker_count() const = 0;
  [[nodiscard]] virtual std::unique_ptr<Worker> make_worker() = 0;

  /// A task that fits no device is refused before any work.
  [[nodiscard]] virtual Fit fit(const Task& task, const Settings& settings) const = 0;

  [[nodiscard]] virtual Cost cost(const Task& task, const Settings& settings) const = 0;

  /// The first of the `waiting` tasks, sorted largest first, that form the next group: at least one, and no more than
  /// need `most_bytes` of a GPU. `total` counts all the tasks of the call on this device. The answer depends on the
  /// arguments alone, so that results repeat.
  [[nodiscard]] virtual GroupSize next_group(std::span<const Task> waiting, std::size_t total, std::size_t most_bytes,
                                             const Settings& settings) const = 0;

  /// Asked after a worker has failed: whether every later one would too.
  [[nodiscard]] virtual bool is_lost() noexcept { return false; }

  /// Frees what the device keeps for workers that are idle.
  virtual void release_workspace() {}
};

}  // namespace batcheig::core
