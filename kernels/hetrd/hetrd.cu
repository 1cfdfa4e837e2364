// C = Q T Q^H: panels while the trailing matrices are large, and the rest on chip. There a few problems are spread over
// the device as squares, and many are packed as triangles, whose tails need one block each. A problem joins when the
// larger ones have shrunk to its size, so all problems of a launch have about the same work.
#include "kernels/hetrd/panel.cuh"
#include "kernels/hetrd/resident.hpp"
#include "kernels/hetrd/trailing_matrix.cuh"
#include "kernels/on_chip/reduce.hpp"
#include "kernels/stages.hpp"
#include "kernels/tuning.hpp"

namespace batcheig::kernels {
namespace {

/// On one multiprocessor. A tile of complex doubles takes half of the registers that a thread can have.
template <class T>
constexpr int panel_blocks = sizeof(T) == 16 ? 1 : 2;

template <class T>
BATCHEIG_KERNEL(panel_threads, panel_blocks<T>)
void reduce_panel(ProblemDescriptor<T>* problems, int before, int after, TileCaching caching) {
  ProblemDescriptor<T>& problem = problems[hw::block_y()];
  if (problem.n <= after || has_failed(problem)) return;
  const int start = first_unreduced(problem.n, before);
  Panel<T>(problem, start).reduce(first_unreduced(problem.n, after) - start, caching);
}

/// A -= V W^H + W V^H.
template <class T>
BATCHEIG_KERNEL(tile_threads, tile_min_blocks)
void update_trailing_matrix(ProblemDescriptor<T>* problems, int before, int after) {
  ProblemDescriptor<T>& problem = problems[hw::block_y()];
  if (problem.n <= after || has_failed(problem)) return;
  if (hw::block_x() == 0 && hw::thread() == 0) problem.arrivals = 0;
  const int next = first_unreduced(problem.n, after);
  const int width = next - first_unreduced(problem.n, before);
  const View<T> panel = scratch_of<PanelScratch<T>>(problem).panel;
  // Even chunks are of V, odd ones of W.
  const auto vectors = [&](int chunk) {
    return column_major(panel.address(next, chunk / 2 * 2 * chunk_depth + chunk % 2), 2 * panel.column_step);
  };
  update_hermitian_tile(workspace_of(problem).matrix.from(next, next), problem.n - next, 2 * width / chunk_depth,
                        vectors, [&](int chunk) { return vectors(chunk ^ 1); });
}

template <class T>
constexpr std::size_t tile_bytes = SymvTile<T>::entries * sizeof(T);

int panel_width(int remaining, int problems, const DeviceLimits& limits) {
  const bool wide =
      remaining > tuning::wide_panel_order || problems * tuning::wide_panel_multiprocessors <= limits.multiprocessors;
  return wide ? max_panel_width : hetrd_step;
}

/// Enough blocks to fill the device, but with a few tiles for each.
int block_group_size(int resident_blocks, int problems, int remaining) {
  const int tiles = triangular(ceil_div(remaining, symv_tile_size) + 1);
  const int useful = lesser(ceil_div(tiles, tuning::least_tiles_per_block), max_block_group_size);
  return greater(1, lesser(resident_blocks / problems, useful));
}

/// As many as fit in a block's share of shared memory beside the vectors.
template <class T>
int tiles_in_shared(std::size_t vector_bytes, const DeviceLimits& limits) {
  constexpr std::size_t reserved_by_system = 1024;
  const std::size_t share = limits.shared_bytes_per_block / panel_blocks<T> - reserved_by_system;
  return share > vector_bytes ? static_cast<int>((share - vector_bytes) / tile_bytes<T>) : 0;
}

template <class T>
int tiles_in_cache(int running_problems, const DeviceLimits& limits) {
  const double share = tuning::matrix_share_of_cache * static_cast<double>(limits.l2_cache_bytes);
  return static_cast<int>(share / tile_bytes<T>) / running_problems;
}

template <class T>
void reduce_panels(const Group<T>& group, int first_order, int last_order) {
  const DeviceLimits& limits = group.queue.limits;
  const std::size_t vector_bytes = bytes_of<PanelShared<T>>(group.largest_n);
  const int in_shared = tiles_in_shared<T>(vector_bytes, limits);
  LaunchShape block_groups{.threads = panel_threads, .shared_bytes = vector_bytes + in_shared * tile_bytes<T>};
  const int resident = hw::resident_blocks(reduce_panel<T>, block_groups, group.queue);
  for (int before = first_order; before > last_order;) {
    const int after = greater(before - panel_width(before, group.size, limits), last_order);
    block_groups.blocks_y = group.problems_larger_than(after);
    block_groups.blocks_x = block_group_size(resident, block_groups.blocks_y, before);
    block_groups.cooperative = block_groups.blocks_x > 1;
    const int in_cache = tiles_in_cache<T>(lesser(resident, block_groups.blocks_y), limits);
    const TileCaching caching{in_shared, in_shared * block_groups.blocks_x + in_cache};
    hw::launch(reduce_panel<T>, block_groups, group.queue, group.table, before, after, caching);
    hw::launch(update_trailing_matrix<T>, tile_launch<T>(hermitian_update_tiles<T>(after), block_groups.blocks_y),
               group.queue, group.table, before, after);
    before = after;
  }
}

}  // namespace

template <class T>
int one_stage_limit(const DeviceLimits& limits) {
  const std::size_t for_v = limits.shared_bytes_per_block - bytes_of<PanelShared<T>>(0);
  return lesser(static_cast<int>(for_v / sizeof(T)) & -symv_tile_size, largest_order);
}

template <class T>
void hetrd(const Group<T>& group) {
  const int order = round_up(group.largest_n, hetrd_step);
  const int in_triangles = lesser(order, greater(resident_triangle_limit(group), tail_order));
  const int in_squares = lesser(order, resident_square_limit(group, tuning::most_square_rows));
  const bool are_few = group.size * tuning::least_square_multiprocessors <= group.queue.limits.multiprocessors;
  reduce_panels(group, order, greater(in_squares, in_triangles));
  if (in_squares > in_triangles || (in_squares == in_triangles && are_few)) {
    return reduce_resident_squares(group, in_squares);
  }
  if (in_triangles > tail_order) reduce_resident_triangles(group, in_triangles);
  tridiagonalise_on_chip(group);
}

#define BATCHEIG_INSTANTIATE(T) template int one_stage_limit<T>(const DeviceLimits&);
BATCHEIG_FOR_EACH_SCALAR(BATCHEIG_INSTANTIATE)
BATCHEIG_INSTANTIATE_STAGE(hetrd)

}  // namespace batcheig::kernels
