#include "cuda/grouping.hpp"

#include <algorithm>
#include <array>

#include "cuda/footprint.hpp"

namespace batcheig::cuda {
namespace {

constexpr std::size_t kilobyte = 1 << 10;
constexpr std::size_t megabyte = 1 << 20;
constexpr std::size_t gigabyte = 1 << 30;

namespace thresholds {

/// A group runs the on-chip kernels of the first class that holds its largest n.
constexpr std::array on_chip_classes{32, 64, 96, 128};

/// From this many problems for each multiprocessor, throughput counts for more than the launches of another group.
constexpr std::size_t crowded = 2;

/// A larger group is no faster, and its arena would stay allocated.
constexpr std::size_t group_bytes = 8 * gigabyte;

/// A call that keeps the host busy is cut into about this many groups, so that the host's work overlaps the GPU's,
constexpr std::size_t overlapping_groups = 8;
/// but each must be worth its overhead, by the bytes that it stages or that its host stedc produces.
constexpr std::size_t staged_bytes = 4 * megabyte;
constexpr std::size_t host_stedc_bytes = 256 * kilobyte;

}  // namespace thresholds

/// The largest n that is too small for the on-chip group that starts with `largest_n`.
int on_chip_border(int largest_n, std::size_t total, const kernels::DeviceLimits& limits) {
  int border = 0;
  if (total < thresholds::crowded * static_cast<std::size_t>(limits.multiprocessors)) return border;
  for (const int size_class : thresholds::on_chip_classes) {
    if (size_class < largest_n) border = size_class;
  }
  return border;
}

bool worth_overlapping(const Footprint& group, const core::Settings& settings) {
  return group.staged_inputs + group.staged_outputs >= thresholds::staged_bytes ||
         (settings.tridiagonal == Tridiagonal::host && group.eigenpairs >= thresholds::host_stedc_bytes);
}

template <class T>
std::size_t group_size(std::span<const core::Task> waiting, std::size_t total, const core::Settings& settings,
                       const kernels::DeviceLimits& limits, std::size_t worker_share) {
  const int largest_n = waiting.front().n;
  if (largest_n > kernels::blocked_limit<T>(limits)) return 1;
  const int on_chip_limit = kernels::on_chip_limit<T>(limits);
  const bool on_chip = largest_n <= on_chip_limit;
  const int border = on_chip ? on_chip_border(largest_n, total, limits) : on_chip_limit;
  const std::size_t most_bytes = std::min(worker_share, thresholds::group_bytes);

  FootprintMeter<T> measure(on_chip, settings);
  Footprint group;
  std::size_t size = 0;
  for (const core::Task& task : waiting.first(std::min(waiting.size(), kernels::max_group_size))) {
    if (task.n <= border || changes_basis(task, settings) != changes_basis(waiting.front(), settings)) break;
    group += measure(task);
    if (group.total() > most_bytes) break;
    ++size;
    if (size * thresholds::overlapping_groups >= total && worth_overlapping(group, settings)) break;
  }
  return std::max<std::size_t>(size, 1);
}

}  // namespace

std::size_t next_group_size(std::span<const core::Task> waiting, std::size_t total, const core::Settings& settings,
                            const kernels::DeviceLimits& limits, std::size_t worker_share) {
  return core::with_scalar_type(settings.scalar, [&]<class T>(T /*type*/) {
    return group_size<KernelScalar<T>>(waiting, total, settings, limits, worker_share);
  });
}

}  // namespace batcheig::cuda
