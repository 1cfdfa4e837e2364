// C = Q T Q^H: panels while the trailing matrix is large, and the rest on chip. A job joins when the larger ones have
// shrunk to its size, so all jobs of a launch have about the same work.
#include "kernels/common/group_sizes.hpp"
#include "kernels/hetrd/panel.cuh"
#include "kernels/on_chip/tridiagonalise.cuh"
#include "kernels/stages.hpp"
#include "kernels/tuning.hpp"

namespace batcheig::kernels {
namespace {

template <class T>
using Tail = RegisterMatrix<T, 16, 8>;
constexpr int tail_order = 128;

/// On one multiprocessor. A square of complex doubles takes half of the registers that a thread can have.
template <class T>
constexpr int panel_blocks = sizeof(T) == 16 ? 1 : 2;

/// A job's first column that is still unreduced when at most `remaining` are.
BATCHEIG_DEVICE int first_unreduced(int n, int remaining) { return round_up(greater(n - remaining, 0), chunk_depth); }

template <class T>
BATCHEIG_KERNEL(panel_threads, panel_blocks<T>)
void reduce_panel(Job<T>* jobs, int before, int after, Residence residence) {
  Job<T>& job = jobs[hw::block_y()];
  if (has_failed(job)) return;
  const int start = first_unreduced(job.n, before);
  Panel<T>(job, start).reduce(first_unreduced(job.n, after) - start, residence);
}

/// A -= V W^H + W V^H.
template <class T>
BATCHEIG_KERNEL(tile_threads, tile_min_blocks)
void update_trailing_matrix(Job<T>* jobs, int before, int after) {
  Job<T>& job = jobs[hw::block_y()];
  if (has_failed(job)) return;
  if (hw::block_x() == 0 && hw::thread() == 0) job.arrivals = 0;
  const int next = first_unreduced(job.n, after);
  const int width = next - first_unreduced(job.n, before);
  const View<T> panel = scratch_of<PanelScratch<T>>(job).panel;
  // Even chunks are of V, odd ones of W.
  const auto vectors = [&](int chunk) {
    return column_major(panel.address(next, chunk / 2 * 2 * chunk_depth + chunk % 2), 2 * panel.column_step);
  };
  update_hermitian_tile(workspace_of(job).matrix.from(next, next), job.n - next, 2 * width / chunk_depth, vectors,
                        [&](int chunk) { return vectors(chunk ^ 1); });
}

template <class T>
BATCHEIG_KERNEL(Tail<T>::threads, sizeof(T) == 16 ? 1 : 2)
void reduce_tail(const Job<T>* jobs) {
  static_assert(Tail<T>::order == tail_order);
  const Job<T>& job = jobs[hw::block_x()];
  if (has_failed(job)) {
    clear_tridiagonal(job);
    return;
  }
  const int start = first_unreduced(job.n, tail_order);
  const Reduction<T> out(job, start);
  Tail<T> a;
  a.load(job.n - start, out.reflectors);
  tridiagonalise(a, job.n - start, carve_shared<HouseholderVectors<Tail<T>>>(), out);
}

template <class T>
constexpr std::size_t square_bytes = Square<T>::entries * sizeof(T);

int panel_width(int remaining, int jobs, const DeviceLimits& limits) {
  const bool wide =
      remaining > tuning::wide_panel_order || jobs * tuning::wide_panel_multiprocessors <= limits.multiprocessors;
  return lesser(wide ? max_panel_width : chunk_depth, remaining - tail_order);
}

/// Enough blocks to fill the device, but with a few squares for each.
int team_size(int resident_blocks, int jobs, int remaining) {
  const int squares = triangular(ceil_div(remaining, square_size) + 1);
  const int useful = lesser(ceil_div(squares, tuning::least_squares_per_block), max_team_size);
  return greater(1, lesser(resident_blocks / jobs, useful));
}

/// As many as fit in a block's share of shared memory beside the vectors.
template <class T>
int squares_in_shared(std::size_t vector_bytes, const DeviceLimits& limits) {
  constexpr std::size_t reserved_by_system = 1024;
  const std::size_t share = limits.shared_bytes_per_block / panel_blocks<T> - reserved_by_system;
  return share > vector_bytes ? static_cast<int>((share - vector_bytes) / square_bytes<T>) : 0;
}

template <class T>
int squares_in_cache(int running_jobs, const DeviceLimits& limits) {
  const double share = tuning::matrix_share_of_cache * static_cast<double>(limits.l2_cache_bytes);
  return static_cast<int>(share / square_bytes<T>) / running_jobs;
}

}  // namespace

template <class T>
int blocked_limit(const DeviceLimits& limits) {
  const std::size_t for_v = limits.shared_bytes_per_block - bytes_of<PanelShared<T>>(0);
  constexpr int with_32_bit_offsets = 32768;
  return lesser(static_cast<int>(for_v / sizeof(T)) & -square_size, with_32_bit_offsets);
}

template <class T>
void hetrd(const Group<T>& group) {
  const DeviceLimits& limits = group.queue.limits;
  const std::size_t vector_bytes = bytes_of<PanelShared<T>>(group.largest_n());
  const int in_shared = squares_in_shared<T>(vector_bytes, limits);
  LaunchShape teams{.threads = panel_threads, .shared_bytes = vector_bytes + in_shared * square_bytes<T>};
  const int resident = hw::resident_blocks(reduce_panel<T>, teams, group.queue);
  for (int before = round_up(group.largest_n(), chunk_depth); before > tail_order;) {
    const int after = before - panel_width(before, group.size(), limits);
    teams.blocks_y = jobs_larger_than(group, after);
    teams.blocks_x = team_size(resident, teams.blocks_y, before);
    teams.cooperative = teams.blocks_x > 1;
    const int in_cache = squares_in_cache<T>(lesser(resident, teams.blocks_y), limits);
    const Residence residence{in_shared, in_shared * teams.blocks_x + in_cache};
    hw::launch(reduce_panel<T>, teams, group.queue, group.table, before, after, residence);
    hw::launch(update_trailing_matrix<T>, tile_launch<T>(hermitian_update_tiles<T>(after), teams.blocks_y), group.queue,
               group.table, before, after);
    before = after;
  }
  hw::launch(reduce_tail<T>, {group.size(), 1, Tail<T>::threads, bytes_of<HouseholderVectors<Tail<T>>>()}, group.queue,
             group.table);
}

#define BATCHEIG_INSTANTIATE(T) template int blocked_limit<T>(const DeviceLimits&);
BATCHEIG_FOR_EACH_SCALAR(BATCHEIG_INSTANTIATE)
BATCHEIG_INSTANTIATE_STAGE(hetrd)

}  // namespace batcheig::kernels
