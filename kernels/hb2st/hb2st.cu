// B = Q2 T Q2^H, from band to tridiagonal form by chasing bulges (Lang, 1993).
//
// Sweep s clears column s, and chases the bulge that this makes through a row of windows down the diagonal. Each block
// stays with its window, so the band rests in registers and only a reflector and a column move in each step.
#include "kernels/hb2st/window.cuh"
#include "kernels/stages.hpp"
#include "kernels/tuning.hpp"

namespace batcheig::kernels {
namespace {

/// Entry (i, j) of B, and zero outside it.
template <class T>
BATCHEIG_DEVICE T band_entry(const ProblemDescriptor<T>& problem, int i, int j) {
  const int row = greater(i, j);
  const int column = lesser(i, j);
  if (row >= problem.n || row - column > bandwidth) return {};
  const T entry = row / bandwidth == column / bandwidth ? workspace_of(problem).matrix(row, column)
                                                        : scratch_of<Band<T>>(problem).below(row % bandwidth, column);
  return i == j ? from_real<T>(real(entry)) : i < j ? conj(entry) : entry;
}

/// A block sets up a window and its mailboxes for sweep 0.
template <class T>
BATCHEIG_KERNEL(window_threads, 8)
void cut_into_windows(const ProblemDescriptor<T>* problems) {
  const ProblemDescriptor<T>& problem = problems[hw::block_y()];
  const int k = hw::block_x();
  if (k >= window_count(problem.n) || has_failed(problem)) return;
  const auto scratch = scratch_of<ChaseScratch<T>>(problem);
  const int column = k * bandwidth;
  const int row = column + 1 + lane() + (keeps_e() ? bandwidth : 0);
  T* to = Window<T>::resting_row(scratch, k);
  for (int j = 0; j < bandwidth; ++j) to[j * warp_size] = band_entry(problem, row, column + 1 + j);

  WindowMailboxes<T>& own = scratch.mailboxes[k];
  own.reflector[warp()].clear();
  own.first_column[warp()].clear();
  hw::sync_block();
  if (const int i = hw::thread(); i <= bandwidth) {
    own.first_column[1].send(i, tag_of_sweep(-1), band_entry(problem, column + i, column));
  }
  if (k == 0 && hw::thread() == 0) {
    problem.tridiagonal[0] = real(band_entry(problem, 0, 0));
    problem.tridiagonal[2 * problem.n - 1] = 0;
  }
}

/// The sweeps from when `before` columns of a problem are left until `after` are. If there are fewer blocks than
/// windows, each takes turns with a few neighbouring ones.
template <class T>
BATCHEIG_KERNEL(window_threads, sizeof(T) == 16 ? 4 : 8)
void chase_bulges(const ProblemDescriptor<T>* problems, int before, int after) {
  const ProblemDescriptor<T>& problem = problems[hw::block_y()];
  if (problem.n <= after || has_failed(problem)) return;
  const int n = problem.n;
  const int each = ceil_div(window_count(lesser(n, before)), hw::blocks_x());
  const int first = hw::block_x() * each;
  const int first_sweep = greater(n - before, 0);
  const int end_sweep = n - greater(after, 1 + first * bandwidth);
  Window<T> window(problem);
  BATCHEIG_UNROLL_BY(1)
  for (int sweep = first_sweep; sweep < end_sweep; ++sweep) {
    const int end = lesser(first + each, window_count(n - 1 - sweep));
    BATCHEIG_UNROLL_BY(1)
    for (int k = first; k < end; ++k) {
      if (sweep == first_sweep || each > 1) window.load(k);
      window.advance(k, sweep);
      if (sweep + 1 == end_sweep || each > 1) window.store(k);
    }
  }
}

/// Windows fall idle as a problem shrinks. If the GPU cannot hold them all, it pays to stop at the order from which the
/// problems fit in fewer launches. This is that order, or zero.
int order_for_fewer_launches(int order, int problems, int resident) {
  const int windows = window_count(order);
  if (problems <= resident / windows) return 0;
  const int launches = ceil_div(problems, greater(resident / windows, 1));
  const int fitting = resident / ceil_div(problems, greater(launches - 1, 1));
  return bandwidth * lesser(fitting, static_cast<int>(tuning::most_windows_left * windows));
}

}  // namespace

template <class T>
void hb2st(const Group<T>& group) {
  hw::launch(cut_into_windows<T>, {window_count(group.largest_n), group.size, window_threads}, group.queue,
             group.table);
  LaunchShape shape{.threads = window_threads, .shared_bytes = bytes_of<WindowShared<T>>(), .cooperative = true};
  const int resident = hw::resident_blocks(chase_bulges<T>, shape, group.queue);
  for (int before = group.largest_n; before > 0;) {
    const int after = order_for_fewer_launches(before, group.problems_larger_than(before / 2), resident);
    const int problems = group.problems_larger_than(after);
    for (int first = 0; first < problems; first += shape.blocks_y) {
      const int windows = window_count(lesser(group.largest_n_from(first), before));
      shape.blocks_x = ceil_div(windows, ceil_div(windows, resident));
      shape.blocks_y = lesser(resident / shape.blocks_x, problems - first);
      hw::launch(chase_bulges<T>, shape, group.queue, group.table + first, before, after);
    }
    before = after;
  }
}

BATCHEIG_INSTANTIATE_STAGE(hb2st)

}  // namespace batcheig::kernels
