// The residual and orthogonality of what the caller was given. A, B and the outputs are read anew from the caller's
// memory, and scaled as the solve scaled them, so that no product overflows.
#include "kernels/common/norms.cuh"
#include "kernels/gemm/product.cuh"
#include "kernels/gemm/triangular_solve.cuh"
#include "kernels/io/copy_tile.cuh"
#include "kernels/io/input.cuh"
#include "kernels/io/output.cuh"
#include "kernels/stages.hpp"
#include "kernels/verify/scratch.cuh"

namespace batcheig::kernels {
namespace {

constexpr int sum_warps = 4;

template <class T>
BATCHEIG_DEVICE bool is_solved(const ProblemDescriptor<T>& problem) {
  return final_info(problem).status == Status::ok;
}

template <class T>
BATCHEIG_DEVICE T read_output(const OutputMatrix<T>& output, int row, int column) {
  const Real<T>* entry = output.data + (is_complex<T> ? 2 : 1) * place_of(output, row, column);
  if constexpr (is_complex<T>)
    return {entry[0], entry[1]};
  else
    return entry[0];
}

template <class T>
BATCHEIG_DEVICE void set_hermitian(View<T> matrix, int row, int column, T entry) {
  matrix.transposed()(row, column) = conj(entry);
  matrix(row, column) = entry;
}

template <class T>
BATCHEIG_KERNEL(copy_threads, 4)
void gather(const ProblemDescriptor<T>* problems, int tile_count, ProblemType type) {
  const ProblemDescriptor<T>& problem = problems[hw::block_y()];
  if (!is_solved(problem)) return;
  const auto workspace = workspace_of(problem);
  const auto scratch = scratch_of<VerifyScratch<T>>(problem);
  const int* exponents = workspace.basis_exponents;
  CopyTile(tile_count).for_each([&](int row, int column) {
    if (row >= problem.n) return;
    if (column < problem.pairs) {
      scratch.z(row, column) =
          times_power_of_two(read_output(problem.vectors, row, column), exponent_for_vectors(exponents[row], type));
    }
    if (column > row) return;
    const int exponent = exponents[row] + exponents[column];
    const T a = read_entry(problem.a, row, column);
    const T b = has_b(problem) ? read_entry(problem.b, row, column) : from_real<T>(row == column ? 1 : 0);
    set_hermitian(workspace.matrix, row, column,
                  times_power_of_two(a, -exponent_for_a(exponent, type) - problem.a_exponent));
    set_hermitian(scratch.b, row, column, times_power_of_two(b, -exponent));
  });
}

enum class Step { inner, outer, gram };

/// Each left factor is Hermitian or wanted as its adjoint, so one form of product serves for all.
template <class T>
BATCHEIG_DEVICE MatrixProduct<T> product_of(const ProblemDescriptor<T>& problem, ProblemType type, Step step) {
  const View<T> a = workspace_of(problem).matrix;
  const auto scratch = scratch_of<VerifyScratch<T>>(problem);
  const bool a_first = type == ProblemType::bax_x;
  const int n = problem.n;
  if (step == Step::inner) return {{scratch.inner}, {a_first ? a : scratch.b}, {scratch.z}, n, problem.pairs, n};
  if (step == Step::outer) {
    const View<T> right = type == ProblemType::ax_bx ? scratch.z : scratch.inner;
    return {{scratch.outer}, {a_first ? scratch.b : a}, {right}, n, problem.pairs, n};
  }
  return {{scratch.gram}, {a_first ? scratch.inner : scratch.z}, {scratch.inner}, problem.pairs, problem.pairs, n};
}

template <class T>
BATCHEIG_KERNEL(tile_threads, tile_min_blocks)
void multiply(const ProblemDescriptor<T>* problems, ProblemType type, Step step) {
  const ProblemDescriptor<T>& problem = problems[hw::block_y()];
  if (is_solved(problem)) multiply_tile<true>(product_of(problem, type, step));
}

/// L^-1 Z, whose Gram matrix is Z^H B^-1 Z.
template <class T>
BATCHEIG_KERNEL(tile_threads, tile_min_blocks)
void solve_forwards(const ProblemDescriptor<T>* problems) {
  const ProblemDescriptor<T>& problem = problems[hw::block_y()];
  const int left = hw::block_x() * tile_columns<T>;
  if (left >= problem.pairs || !is_solved(problem)) return;
  const auto scratch = scratch_of<VerifyScratch<T>>(problem);
  solve_column_panel<tile_columns<T>>(LowerTriangle<T, Along::outer, false>{workspace_of(problem).factor, problem.n},
                                      scratch.z.from(0, left), false, scratch.inner.from(0, left),
                                      problem.pairs - left);
}

/// A warp for each column.
template <class T>
BATCHEIG_KERNEL(sum_warps* warp_size, 4)
void sum_columns(const ProblemDescriptor<T>* problems, ProblemType type) {
  const ProblemDescriptor<T>& problem = problems[hw::block_y()];
  const int n = problem.n;
  const int j = hw::block_x() * sum_warps + warp();
  if (j >= n || !is_solved(problem)) return;
  const auto scratch = scratch_of<VerifyScratch<T>>(problem);
  const auto sum_of = [=](View<T> matrix) { return sum_of_magnitudes(n, [=](int i) { return matrix(i, j); }); };

  ColumnSums<Real<T>> sums{sum_of(workspace_of(problem).matrix), sum_of(scratch.b), 0, 0, 0};
  if (j < problem.pairs) {
    const Real<T> w = times_power_of_two(problem.values[j], -problem.a_exponent);
    const View<T> beside_w = type == ProblemType::ax_bx ? scratch.inner : scratch.z;
    sums.z = sum_of(scratch.z);
    sums.residual = sum_of_magnitudes(n, [&](int i) { return scratch.outer(i, j) - beside_w(i, j) * w; });
    sums.departure =
        sum_of_magnitudes(problem.pairs, [&](int i) { return scratch.gram(i, j) - from_real<T>(i == j ? 1 : 0); });
  }
  if (lane() == 0) scratch.sums[j] = sums;
}

BATCHEIG_DEVICE float ratio(double error, double scale) { return error == 0 ? 0 : static_cast<float>(error / scale); }

/// A warp for each problem.
template <class T>
BATCHEIG_KERNEL(warp_size, 32)
void form_ratios(const ProblemDescriptor<T>* problems, const ProblemDescriptor<T>* standard, ProblemType type,
                 Accuracy* accuracies) {
  using Sums = ColumnSums<Real<T>>;
  const ProblemDescriptor<T>& problem = problems[hw::block_x()];
  if (!is_solved(problem)) return;
  Accuracy& accuracy = accuracies[hw::block_x()];
  const ProblemDescriptor<T>& reduced = standard[hw::block_x()];
  const Sums* sums = scratch_of<VerifyScratch<T>>(problem).sums;
  const auto norm = [&](Real<T> Sums::*of) -> double {
    return largest_sum(problem.n, [=](int j) { return sums[j].*of; });
  };

  const double a = norm(&Sums::a);
  const double b = norm(&Sums::b);
  const double w = times_power_of_two<double>(tridiagonal_norm(reduced), &reduced == &problem ? 0 : reduced.a_exponent);
  const double unit = static_cast<double>(problem.n) * Limits<Real<T>>::epsilon;
  const double scale = (type == ProblemType::ax_bx ? a + w * b : a * b + w) * norm(&Sums::z);
  const float residual = ratio(norm(&Sums::residual), scale * unit);
  const float orthogonality = ratio(norm(&Sums::departure), unit);
  if (lane() != 0) return;
  accuracy.residual = residual;
  accuracy.orthogonality = orthogonality;
}

}  // namespace

template <class T>
void verify(const Group<T>& group, const ProblemDescriptor<T>* standard, Accuracy* accuracies) {
  const int n = group.largest_n;
  const int count = group.most_pairs;
  const int tile_count = ceil_div(n, copy_tile_size);
  const auto launch = [&](auto kernel, const LaunchShape& shape, auto... arguments) {
    hw::launch(kernel, shape, group.queue, group.table, arguments...);
  };

  launch(gather<T>, {tile_count * tile_count, group.size, copy_threads}, tile_count, group.type);
  launch(multiply<T>, product_launch<T>(n, count, group.size), group.type, Step::inner);
  launch(multiply<T>, product_launch<T>(n, count, group.size), group.type, Step::outer);
  if (group.type == ProblemType::bax_x)
    launch(solve_forwards<T>, tile_launch<T>(ceil_div(count, tile_columns<T>), group.size));
  launch(multiply<T>, product_launch<T>(count, count, group.size), group.type, Step::gram);
  launch(sum_columns<T>, {ceil_div(n, sum_warps), group.size, sum_warps * warp_size}, group.type);
  launch(form_ratios<T>, {group.size, 1, warp_size}, standard, group.type, accuracies);
}

#define BATCHEIG_INSTANTIATE(T) template void verify(const Group<T>&, const ProblemDescriptor<T>*, Accuracy*);
BATCHEIG_FOR_EACH_SCALAR(BATCHEIG_INSTANTIATE)

}  // namespace batcheig::kernels
