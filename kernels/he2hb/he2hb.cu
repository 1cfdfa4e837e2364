// C = Q1 B Q1^H, with B a band matrix: the first half of a two-stage reduction (Bischof, Lang and Sun, 2000).
//
// Each step factors the panel under a square of the diagonal, with Q = I - V Y^H, and turns the trailing matrix A into
// Q^H A Q = A - Y W^H - W Y^H, where X = A V, M = V^H X and W = X - Y M / 2. Only the lower triangle of A is used.
#include "kernels/gemm/hermitian_update.cuh"
#include "kernels/he2hb/panel_qr.cuh"
#include "kernels/stages.hpp"
#include "kernels/tuning.hpp"

namespace batcheig::kernels {
namespace {

static_assert(product_rows == tile_rows);

template <class T>
using PanelTile = Tile<T, bandwidth>;
template <class T>
using PanelBuffers = TileBuffers<T, bandwidth>;

constexpr int panel_chunks = bandwidth / chunk_depth;
constexpr int prepare_threads = qr_warps * qr_batch_rows;

/// Drops the rounding errors that hegst has left in the imaginary part of the diagonal, and clears the mailboxes.
template <class T>
BATCHEIG_KERNEL(prepare_threads, 8)
void prepare(const ProblemDescriptor<T>* problems) {
  const ProblemDescriptor<T>& problem = problems[hw::block_y()];
  if (problem.n <= bandwidth || has_failed(problem)) return;
  const View<T> matrix = workspace_of(problem).matrix;
  if (const int i = hw::block_x() * prepare_threads + hw::thread(); i < problem.n) {
    matrix(i, i) = from_real<T>(real(matrix(i, i)));
  }
  if (hw::block_x() < qr_blocks(problem.n, 1) && warp() < 2) {
    scratch_of<BandScratch<T>>(problem).mailboxes[2 * hw::block_x() + warp()].clear();
  }
}

template <class T>
BATCHEIG_KERNEL(qr_threads, sizeof(T) == 16 ? 1 : 2)
void factor_panel(const ProblemDescriptor<T>* problems, int remaining, int batches) {
  const ProblemDescriptor<T>& problem = problems[hw::block_y()];
  if (BandStep<T>::includes(problem, remaining)) PanelQr<T>(problem, remaining, batches).factor();
}

/// Adds the chunks [begin, end) of rows of V times the columns of A that go with them, for the rows of A from `top` on.
/// It takes only the entries on and under the diagonal, or with `Mirrored` only those above it.
template <bool Mirrored, class T>
BATCHEIG_DEVICE void add_triangle_product(PanelTile<T>& tile, const BandStep<T>& step, int top, int begin, int end) {
  constexpr Along order = Mirrored ? Along::depth : Along::outer;
  const View<T> a = Mirrored ? step.trailing.transposed() : step.trailing;
  const auto buffers = lay_out_shared<PanelBuffers<T>>();
  const auto fetch = [&](int chunk) {
    const int left = (begin + chunk) * chunk_depth;
    buffers.template left<order>(chunk).fetch(a.from(top, left), [&](int i, int k) {
      return Mirrored ? top + i < left + k && left + k < step.rows : left + k <= top + i && top + i < step.rows;
    });
    buffers.template right<Along::depth>(chunk).fetch(step.panel.from(left, 0).transposed(), bandwidth,
                                                      step.rows - left);
  };
  for_each_chunk(end - begin, fetch, [&](int chunk) {
    multiply_chunks<Product{.conjugate_left = Mirrored}>(tile, buffers.template left<order>(chunk),
                                                         buffers.template right<Along::depth>(chunk), 0, tile_rows);
  });
}

/// V^H X for at most a tile of rows of each.
template <class T>
BATCHEIG_DEVICE PanelTile<T> project(View<T> v, View<T> x, int rows) {
  const auto buffers = lay_out_shared<PanelBuffers<T>>();
  const auto fetch = [&](int chunk) {
    const int top = chunk * chunk_depth;
    buffers.template left<Along::depth>(chunk).fetch(v.from(top, 0).transposed(), bandwidth, rows - top);
    buffers.template right<Along::depth>(chunk).fetch(x.from(top, 0).transposed(), bandwidth, rows - top);
  };
  PanelTile<T> tile{};
  for_each_chunk(ceil_div(rows, chunk_depth), fetch, [&](int chunk) {
    multiply_chunks<Product{.conjugate_left = true}>(tile, buffers.template left<Along::depth>(chunk),
                                                     buffers.template right<Along::depth>(chunk), 0, bandwidth);
  });
  return tile;
}

/// A block finds one split's term of a tile of X, and what that adds to M.
template <class T>
BATCHEIG_KERNEL(tile_threads, tile_min_blocks)
void multiply_by_panel(const ProblemDescriptor<T>* problems, int remaining, int splits) {
  const ProblemDescriptor<T>& problem = problems[hw::block_y()];
  if (!BandStep<T>::includes(problem, remaining)) return;
  const BandStep<T> step(problem, remaining);
  const int top = hw::block_x() / splits * tile_rows;
  const int split = hw::block_x() % splits;
  const int rows = lesser(step.rows - top, tile_rows);

  // The chunks that cross the diagonal count twice, once for each triangle.
  const int crossing = ceil_div(rows, chunk_depth);
  const int lower_chunks = top / chunk_depth + crossing;
  const int chunks = ceil_div(step.rows, chunk_depth) + crossing;
  const int begin = split * chunks / splits;
  const int end = (split + 1) * chunks / splits;
  PanelTile<T> tile{};
  add_triangle_product<false>(tile, step, top, begin, lesser(end, lower_chunks));
  add_triangle_product<true>(tile, step, top, greater(begin, lower_chunks) - crossing, end - crossing);

  const View<T> x = step.scratch.x_terms.from(top, split * bandwidth);
  tile.store(x, rows, bandwidth);
  project(step.panel.from(top, 0), x, rows)
      .store(column_major(step.scratch.m_terms + hw::block_x() * band_square, bandwidth), bandwidth, bandwidth);
}

constexpr int most_sum_threads = 512;

/// By a whole block.
template <class T>
BATCHEIG_DEVICE void sum_column_of_m(const BandScratch<T>& scratch, int column, int terms) {
  const T* own_terms = scratch.m_terms + column * bandwidth + lane();
  const int warps = hw::threads() / warp_size;
  T sum{};
  BATCHEIG_UNROLL_BY(8)
  for (int term = warp(); term < terms; term += warps) sum = sum + own_terms[term * band_square];
  T* sums = hw::shared_memory<T>();
  sums[hw::thread()] = sum;
  hw::sync_block();
  if (warp() > 0) return;
  for (int w = 1; w < warps; ++w) sum = sum + sums[w * warp_size + lane()];
  scratch.half_m(lane(), column) = sum * Real<T>(0.5);
}

/// The first blocks add up a column of M each. In any others, a thread adds up an entry of X in its first term.
template <class T>
BATCHEIG_KERNEL(most_sum_threads, 2)
void sum_terms(const ProblemDescriptor<T>* problems, int remaining, int splits) {
  const ProblemDescriptor<T>& problem = problems[hw::block_y()];
  if (!BandStep<T>::includes(problem, remaining)) return;
  const BandStep<T> step(problem, remaining);
  if (hw::block_x() < bandwidth) {
    return sum_column_of_m(step.scratch, hw::block_x(), ceil_div(remaining, tile_rows) * splits);
  }
  const int entry = (hw::block_x() - bandwidth) * hw::threads() + hw::thread();
  const int row = entry % remaining;
  const int column = entry / remaining;
  if (row >= step.rows || column >= bandwidth) return;
  T sum{};
  BATCHEIG_UNROLL_BY(8)
  for (int split = 0; split < splits; ++split) sum = sum + step.scratch.x_terms(row, split * bandwidth + column);
  step.scratch.x_terms(row, column) = sum;
}

template <class T>
BATCHEIG_KERNEL(tile_threads, tile_min_blocks)
void form_w(const ProblemDescriptor<T>* problems, int remaining) {
  const ProblemDescriptor<T>& problem = problems[hw::block_y()];
  if (!BandStep<T>::includes(problem, remaining)) return;
  const BandStep<T> step(problem, remaining);
  const int top = hw::block_x() * tile_rows;
  const int rows = step.rows - top;

  PanelTile<T> tile;
  tile.load(step.scratch.x_terms.from(top, 0), rows, bandwidth);
  const auto buffers = lay_out_shared<PanelBuffers<T>>();
  const auto fetch = [&](int chunk) {
    const int k = chunk * chunk_depth;
    buffers.template left<Along::outer>(chunk).fetch(step.scratch.y.from(top, k), rows, chunk_depth);
    buffers.template right<Along::depth>(chunk).fetch(step.scratch.half_m.from(k, 0).transposed(), bandwidth,
                                                      chunk_depth);
  };
  for_each_chunk(panel_chunks, fetch, [&](int chunk) {
    multiply_chunks<Product{.subtract = true}>(tile, buffers.template left<Along::outer>(chunk),
                                               buffers.template right<Along::depth>(chunk), 0, rows);
  });
  tile.store(step.scratch.w.from(top, 0), rows, bandwidth);
}

template <class T>
BATCHEIG_KERNEL(tile_threads, tile_min_blocks)
void update_trailing_triangle(const ProblemDescriptor<T>* problems, int remaining) {
  const ProblemDescriptor<T>& problem = problems[hw::block_y()];
  if (!BandStep<T>::includes(problem, remaining)) return;
  const BandStep<T> step(problem, remaining);
  // Even chunks are of Y, odd ones of W.
  const auto vectors = [&](int chunk) {
    return (chunk % 2 == 0 ? step.scratch.y : step.scratch.w).from(0, chunk / 2 * chunk_depth);
  };
  update_hermitian_tile(step.trailing, step.rows, 2 * panel_chunks, vectors,
                        [&](int chunk) { return vectors(chunk ^ 1); });
}

/// Blocks with fewer rows are done sooner, but have more to tell each other.
int choose_batches(int remaining, int problems, const DeviceLimits& limits) {
  const int most_blocks =
      qr_blocks(remaining, most_qr_batches) == 1
          ? 1
          : lesser(tuning::most_qr_blocks_for_speed, limits.cooperating_multiprocessors() / problems);
  int batches = 1;
  while (batches < most_qr_batches && qr_blocks(remaining, batches) > most_blocks) ++batches;
  return batches;
}

/// The blocks of a problem wait for each other, so the problems go in as many launches as it takes.
template <class T>
void factor_panels(const Group<T>& group, int problems, int remaining, int resident) {
  const int batches = choose_batches(remaining, problems, group.queue.limits);
  const int blocks = lesser(qr_blocks(remaining, batches), resident);
  const int at_once = blocks == 1 ? problems : resident / blocks;
  for (int first = 0; first < problems; first += at_once) {
    const LaunchShape shape{blocks, lesser(at_once, problems - first), qr_threads, bytes_of<QrShared<T>>(), blocks > 1};
    hw::launch(factor_panel<T>, shape, group.queue, group.table + first, remaining, batches);
  }
}

/// The count of splits with which the last block of multiply_by_panel ends soonest.
int choose_splits(int remaining, int problems, const DeviceLimits& limits) {
  const int tiles = ceil_div(remaining, tile_rows) * problems;
  const auto duration = [&](int splits) {
    const int waves = ceil_div(tiles * splits, tile_min_blocks * limits.multiprocessors);
    return waves * (ceil_div(remaining, splits) + tuning::split_overhead_in_terms);
  };
  int best = 1;
  for (int splits = 2; splits <= most_splits(remaining); ++splits) {
    if (duration(splits) < duration(best)) best = splits;
  }
  return best;
}

template <class T>
void transform_trailing_matrices(const Group<T>& group, int problems, int remaining) {
  const int tiles = ceil_div(remaining, tile_rows);
  const int splits = choose_splits(remaining, problems, group.queue.limits);
  const int sum_threads = lesser(greater(ceil_div(tiles * splits, 8), 4) * warp_size, most_sum_threads);
  const int sum_blocks = bandwidth + (splits > 1 ? ceil_div(remaining * bandwidth, sum_threads) : 0);
  const auto launch = [&](auto kernel, const LaunchShape& shape, auto... arguments) {
    hw::launch(kernel, shape, group.queue, group.table, remaining, arguments...);
  };
  launch(multiply_by_panel<T>, tile_launch<T, bandwidth>(tiles * splits, problems), splits);
  launch(sum_terms<T>, {sum_blocks, problems, sum_threads, sum_threads * sizeof(T)}, splits);
  launch(form_w<T>, tile_launch<T, bandwidth>(tiles, problems));
  launch(update_trailing_triangle<T>, tile_launch<T>(hermitian_update_tiles<T>(remaining), problems));
}

}  // namespace

template <class T>
void he2hb(const Group<T>& group) {
  hw::launch(prepare<T>, {ceil_div(group.largest_n, prepare_threads), group.size, prepare_threads}, group.queue,
             group.table);
  const int resident = hw::resident_blocks(
      factor_panel<T>, {.threads = qr_threads, .shared_bytes = bytes_of<QrShared<T>>()}, group.queue);
  for (int remaining = round_up(group.largest_n, bandwidth) - bandwidth; remaining > 0; remaining -= bandwidth) {
    const int problems = group.problems_larger_than(remaining);
    factor_panels(group, problems, remaining, resident);
    transform_trailing_matrices(group, problems, remaining);
  }
}

template <class T>
void unmtr_he2hb(const Group<T>& group) {
  if (group.largest_n > bandwidth) apply_reflectors(group, bandwidth);
}

BATCHEIG_INSTANTIATE_STAGE(he2hb)
BATCHEIG_INSTANTIATE_STAGE(unmtr_he2hb)

}  // namespace batcheig::kernels
