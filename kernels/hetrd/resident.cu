#include "kernels/hetrd/resident.hpp"

#include "kernels/hetrd/resident_square.cuh"
#include "kernels/hetrd/resident_triangle.cuh"
#include "kernels/hetrd/trailing_matrix.cuh"

namespace batcheig::kernels {
namespace {

template <class T>
BATCHEIG_KERNEL(resident_threads, 1)
void reduce_square(ProblemDescriptor<T>* problems, int remaining) {
  ProblemDescriptor<T>& problem = problems[hw::block_y()];
  if (has_failed(problem)) return;
  ResidentSquare<T>(problem, trailing_order(problem.n, remaining)).reduce();
}

template <class T>
BATCHEIG_KERNEL(resident_threads, sizeof(T) == 4 ? 2 : 1)
void reduce_triangle(ProblemDescriptor<T>* problems, int remaining) {
  ProblemDescriptor<T>& problem = problems[hw::block_y()];
  if (problem.n <= tail_order || has_failed(problem)) return;
  ResidentTriangle<T>(problem, trailing_order(problem.n, remaining)).reduce(trailing_order(problem.n, tail_order));
}

}  // namespace

template <class T>
int resident_square_limit(const Group<T>& group, int most_rows) {
  const int blocks = group.queue.limits.cooperating_multiprocessors() / group.size;
  int order = lesser(most_square_slots<T> * resident_threads, blocks * most_rows) / hetrd_step * hetrd_step;
  const auto bytes = [&] { return bytes_of<SquareShared<T>>(order, row_panels_per_block(order, blocks)); };
  while (order > 0 && bytes() > group.queue.limits.shared_bytes_per_block) order -= hetrd_step;
  return order;
}

template <class T>
void reduce_resident_squares(const Group<T>& group, int remaining) {
  const int order = lesser(remaining, group.largest_n);
  const int available = group.queue.limits.cooperating_multiprocessors() / group.size;
  const int panels = row_panels_per_block(order, available);
  const LaunchShape shape{.blocks_x = ceil_div(order, panels * row_panel_height),
                          .blocks_y = group.size,
                          .threads = resident_threads,
                          .shared_bytes = bytes_of<SquareShared<T>>(order, panels),
                          .cooperative = true};
  hw::launch(reduce_square<T>, shape, group.queue, group.table, remaining);
}

template <class T>
int resident_triangle_limit(const Group<T>& group) {
  const DeviceLimits& limits = group.queue.limits;
  if (limits.cooperating_multiprocessors() < TriangleLayout<T>::blocks) return 0;
  int order = TriangleLayout<T>::order;
  while (order > 0 && bytes_of<TriangleLayout<T>>(order) > limits.shared_bytes_per_block) order -= warp_size;
  return order;
}

template <class T>
void reduce_resident_triangles(const Group<T>& group, int remaining) {
  constexpr int blocks = TriangleLayout<T>::blocks;
  LaunchShape shape{.blocks_x = blocks,
                    .threads = resident_threads,
                    .shared_bytes = bytes_of<TriangleLayout<T>>(remaining),
                    .cooperative = blocks > 1};
  const int problems = group.problems_larger_than(tail_order);
  const int at_once = shape.cooperative ? group.queue.limits.cooperating_multiprocessors() / blocks : problems;
  for (int first = 0; first < problems; first += at_once) {
    shape.blocks_y = lesser(at_once, problems - first);
    hw::launch(reduce_triangle<T>, shape, group.queue, group.table + first, remaining);
  }
}

#define BATCHEIG_INSTANTIATE(T)                                \
  template int resident_square_limit(const Group<T>&, int);    \
  template void reduce_resident_squares(const Group<T>&, int); \
  template int resident_triangle_limit(const Group<T>&);       \
  template void reduce_resident_triangles(const Group<T>&, int);
BATCHEIG_FOR_EACH_SCALAR(BATCHEIG_INSTANTIATE)

}  // namespace batcheig::kernels
