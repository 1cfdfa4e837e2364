#include "cuda/solver/grouping.hpp"

#include <algorithm>

#include "cuda/solver/footprint.hpp"
#include "kernels/tuning.hpp"

namespace batcheig::cuda {
namespace {

namespace tuning = kernels::tuning;

/// The largest n that is too small for the on-chip group that starts with `largest_n`.
int on_chip_border(int largest_n, std::size_t total, const kernels::DeviceLimits& limits) {
  int border = 0;
  if (total < tuning::crowded_problems * static_cast<std::size_t>(limits.multiprocessors)) return border;
  for (const int size_class : tuning::on_chip_classes) {
    if (size_class < largest_n) border = size_class;
  }
  return border;
}

/// Whether a group is large enough to end, so that the host's work on the next overlaps its kernels.
bool worth_overlapping(const Footprint& group, std::size_t problems, std::size_t rows, const core::Settings& settings) {
  if (settings.tridiagonal == Tridiagonal::host) return group.eigenpairs >= tuning::host_stedc_group_bytes;
  const std::size_t staged = group.staged_inputs + group.staged_outputs + group.copies;
  if (staged > 0) return staged >= tuning::staged_group_bytes && rows >= tuning::staged_group_rows;
  return problems >= tuning::overlapping_problems;
}

template <class T>
core::GroupSize cut(std::span<const core::Task> waiting, std::size_t total, std::size_t most_bytes,
                    const core::Settings& settings, const runtime::Gpu& gpu) {
  const int largest_n = waiting.front().n;
  const int on_chip_limit = kernels::on_chip_limit<T>(gpu.limits);
  const bool on_chip = largest_n <= on_chip_limit;
  const int border = on_chip ? on_chip_border(largest_n, total, gpu.limits) : on_chip_limit;

  FootprintMeter<T> measure(gpu.ordinal, on_chip, settings);
  Footprint group;
  core::GroupSize whole;
  core::GroupSize half;
  std::size_t rows = 0;
  for (const core::Task& task : waiting.first(std::min(waiting.size(), kernels::max_group_size))) {
    if (task.n <= border || changes_basis(task, settings) != changes_basis(waiting.front(), settings)) break;
    group += measure(task);
    // Two halves can run side by side, where one full group would leave a small one to run after it.
    if (whole.size > 0 && group.total() > most_bytes) return half;
    whole = {.size = whole.size + 1, .bytes = group.total()};
    if (whole.size == 1 || 2 * whole.bytes <= most_bytes) half = whole;
    rows += task.n;
    const bool large_enough = whole.size * tuning::overlapping_groups >= total;
    if (large_enough && worth_overlapping(group, whole.size, rows, settings)) break;
  }
  return whole;
}

}  // namespace

core::GroupSize next_group(std::span<const core::Task> waiting, std::size_t total, std::size_t most_bytes,
                           const core::Settings& settings, const runtime::Gpu& gpu) {
  return core::with_scalar_type(settings.scalar, [&]<class T>(T /*type*/) {
    return cut<KernelScalar<T>>(waiting, total, std::min(most_bytes, tuning::group_bytes), settings, gpu);
  });
}

runtime::Gpu share_of(const runtime::Gpu& gpu, std::span<const core::Task> group, const core::Settings& settings) {
  const bool has_company = group.size() * tuning::groups_that_share <= settings.tasks_on_device;
  if (!has_company || is_all_in_place(group.front(), gpu.ordinal)) return gpu;
  runtime::Gpu half = gpu;
  half.limits.multiprocessors -= gpu.limits.multiprocessors / 2;
  half.limits.l2_cache_bytes /= 2;
  return half;
}

}  // namespace batcheig::cuda
