// The kernels that write to the caller's memory, other than the on-chip path's own.
#include "kernels/io/copy_tile.cuh"
#include "kernels/io/output.cuh"
#include "kernels/stages.hpp"

namespace batcheig::kernels {
namespace {

template <class T>
BATCHEIG_KERNEL(copy_threads, 4)
void store_results(ProblemDescriptor<T>* problems, int tile_count, ProblemType type) {
  hw::await_previous_kernel();
  const ProblemDescriptor<T> problem = problems[hw::block_y()];
  const CopyTile tile(tile_count);
  if (tile.top >= problem.n || tile.left >= problem.pairs || !has_eigenpairs(problem)) return;

  const int* exponents = workspace_of(problem).basis_exponents;
  const View<T> vectors = scratch_of<BackTransform<T>>(problem).vectors;
  bool finite = true;
  tile.for_each([&](int row, int column) {
    if (row >= problem.n || column >= problem.pairs) return;
    if (row == 0) finite &= write_value(problem, column);
    if (problem.vectors.data == nullptr) return;
    const T entry = times_power_of_two(vectors(row, column), -exponent_for_vectors(exponents[row], type));
    write_entry(problem.vectors, row, column, entry);
    finite &= is_finite(entry);
  });
  if (!finite) problems[hw::block_y()].overflowed = 1;
}

template <class T>
BATCHEIG_KERNEL(copy_threads, 4)
void store_factor(std::byte* factor, int n, OutputMatrix<T> to, bool conjugated) {
  const auto b = lay_out<FactoredB<T>>(factor, n);
  CopyTile(ceil_div(n, copy_tile_size)).for_each([&](int row, int column) {
    if (row >= n || column > row) return;
    const T entry = times_power_of_two(b.factor(row, column), b.basis_exponents[row]);
    write_entry(to, row, column, conjugated ? conj(entry) : entry);
  });
}

}  // namespace

template <class T>
void store(const Group<T>& group) {
  const int tile_count = group.wants_vectors ? ceil_div(group.largest_n, copy_tile_size) : 1;
  const int tile_columns = ceil_div(group.most_pairs, copy_tile_size);
  hw::launch_early(store_results<T>, {tile_count * tile_columns, group.size, copy_threads}, group.queue, group.table,
                   tile_count, group.type);
}

template <class T>
void copy_factor(std::byte* factor, int n, const OutputMatrix<T>& to, bool conjugated, const Queue& queue) {
  const int tile_count = ceil_div(n, copy_tile_size);
  hw::launch(store_factor<T>, {tile_count * tile_count, 1, copy_threads}, queue, factor, n, to, conjugated);
}

#define BATCHEIG_INSTANTIATE(T) template void copy_factor(std::byte*, int, const OutputMatrix<T>&, bool, const Queue&);
BATCHEIG_FOR_EACH_SCALAR(BATCHEIG_INSTANTIATE)
BATCHEIG_INSTANTIATE_STAGE(store)

}  // namespace batcheig::kernels
