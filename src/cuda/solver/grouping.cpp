#include "cuda/solver/grouping.hpp"

#include <algorithm>
#include <bit>
#include <functional>

#include "cuda/memory/lines.hpp"
#include "cuda/solver/plan.hpp"
#include "kernels/tuning.hpp"

namespace batcheig::cuda {
namespace {

namespace tuning = kernels::tuning;

/// What decides where a group ends.
struct Tally {
  std::size_t problems = 0;
  std::size_t bytes = 0;
  std::size_t staged_bytes = 0;
  std::size_t eigenpair_bytes = 0;
  std::size_t rows = 0;
  std::size_t entries = 0;

  [[nodiscard]] Tally plus(const Tally& one, std::size_t count) const {
    return {problems + count,
            bytes + count * one.bytes,
            staged_bytes + count * one.staged_bytes,
            eigenpair_bytes + count * one.eigenpair_bytes,
            rows + count * one.rows,
            entries + count * one.entries};
  }

  [[nodiscard]] core::GroupSize size() const { return {problems, Footprint::padded(bytes)}; }
};

/// The largest n that is too small for the group that starts with `largest_n`.
int border_below(Algorithm algorithm, int largest_n, std::size_t total, const core::Settings& settings,
                 const runtime::Gpu& gpu) {
  if (algorithm == Algorithm::tiny) return 0;
  if (const int limit = on_chip_limit(settings.scalar, gpu); largest_n > limit) return limit;
  if (total < tuning::crowded_problems * static_cast<std::size_t>(gpu.limits.multiprocessors)) return 0;
  int border = largest_n > kernels::tiny_limit ? kernels::tiny_limit : 0;
  for (const int size_class : tuning::on_chip_classes) {
    if (size_class < largest_n) border = size_class;
  }
  return border;
}

/// Whether a group is large enough to end, so that the next one can overlap it.
bool is_large_enough(const Tally& group, Algorithm algorithm, std::size_t total, const core::Settings& settings,
                     const runtime::Gpu& gpu) {
  const bool is_staged = group.staged_bytes > 0;
  if (is_staged && group.problems >= tuning::most_staged_tiny_problems) return true;
  if (group.problems * tuning::overlapping_groups < total) return false;
  if (settings.tridiagonal == Tridiagonal::host) return group.eigenpair_bytes >= tuning::host_stedc_group_bytes;
  if (is_staged) return group.staged_bytes >= tuning::staged_group_bytes && group.rows >= tuning::staged_group_rows;
  if (2 * group.problems < total) return false;
  const std::size_t entries_of_half = group.entries / group.problems * (total / 2);
  if (algorithm == Algorithm::on_chip) return entries_of_half >= tuning::entries_of_half_on_chip;
  return algorithm == Algorithm::one_stage &&
         static_cast<double>(total) >= tuning::halved_one_stage_problems * gpu.limits.multiprocessors;
}

/// The problems that a grid, and the list of stacks that goes with it, can hold.
core::StackSpan within_grid(core::StackSpan waiting, std::size_t most_problems) {
  waiting = waiting.first(most_problems);
  return waiting.stack_count() > kernels::max_group_size ? waiting.first(kernels::max_group_size) : waiting;
}

}  // namespace

core::GroupSize next_group(core::StackSpan waiting, std::size_t total, std::size_t most_bytes,
                           const core::Settings& settings, const runtime::Gpu& gpu) {
  most_bytes = std::min(most_bytes, tuning::group_bytes);
  const core::Stack first = waiting.front();
  waiting = within_grid(waiting, first.n <= kernels::tiny_limit ? tuning::most_tiny_problems : kernels::max_group_size);
  core::Settings of_call = settings;
  of_call.problems_on_device = total;
  const Method method = choose_method(waiting, of_call, gpu);
  if (method.algorithm != Algorithm::tiny) waiting = waiting.first(kernels::max_group_size);
  const int border = border_below(method.algorithm, first.n, total, settings, gpu);
  const auto is_enough = [&](const Tally& group) {
    return is_large_enough(group, method.algorithm, total, settings, gpu);
  };
  const auto fits = [&](const Tally& group) { return group.problems <= 1 || group.size().bytes <= most_bytes; };
  const auto fits_twice = [&](const Tally& group) {
    return group.problems <= 1 || 2 * group.size().bytes <= most_bytes;
  };

  FootprintMeter measure(method, waiting.stack_count() > 1, settings, gpu.ordinal);
  Tally group;
  Tally half;
  for (const core::Stack& stack : waiting) {
    if (stack.n <= border || (method.algorithm != Algorithm::tiny && !reduce_alike(first, stack, settings))) break;
    const Footprint& needs = measure(stack);
    const auto n = static_cast<std::size_t>(stack.n);
    const Tally one{1, needs.sum(), needs.staged(), needs[Region::eigenpairs], n, n * n};
    // How many of the stack's problems can join while a condition holds.
    const auto most_while = [&](auto holds) -> std::size_t {
      if (holds(group.plus(one, stack.count))) return stack.count;
      std::size_t most = 0;
      for (std::size_t step = std::bit_floor(stack.count); step > 0; step /= 2) {
        if (most + step < stack.count && holds(group.plus(one, most + step))) most += step;
      }
      return most;
    };
    const std::size_t wanted = std::min<std::size_t>(stack.count, 1 + most_while(std::not_fn(is_enough)));
    if (fits_twice(group)) half = group.plus(one, std::min(wanted, most_while(fits_twice)));
    group = group.plus(one, wanted);
    // Two halves can run side by side, where one full group would leave a small one to run after it.
    if (!fits(group)) return half.size();
    if (is_enough(group)) break;
  }
  return group.size();
}

runtime::Gpu share_of(const runtime::Gpu& gpu, core::StackSpan group, const core::Settings& settings) {
  const bool others_run_too = group.size() * tuning::groups_that_share <= settings.problems_on_device;
  if (!others_run_too || is_all_in_place(group.front(), gpu.ordinal)) return gpu;
  runtime::Gpu half = gpu;
  half.limits.multiprocessors -= gpu.limits.multiprocessors / 2;
  half.limits.spare_multiprocessors -= gpu.limits.spare_multiprocessors / 2;
  half.limits.l2_cache_bytes /= 2;
  return half;
}

}  // namespace batcheig::cuda
