// From the eigenvectors of the tridiagonal matrix to the caller's in one launch. Each vector stays in the registers of
// eight lanes while the columns of the reflectors, and then of L, stream past it through shared memory.
#include "kernels/common/collectives.cuh"
#include "kernels/io/output.cuh"
#include "kernels/stages.hpp"

namespace batcheig::kernels {
namespace {

constexpr int finish_threads = 128;
constexpr int lanes_per_vector = 8;
constexpr int vectors_per_warp = warp_size / lanes_per_vector;
constexpr int vectors_per_block = finish_threads / lanes_per_vector;

/// A vector of n entries takes the last n of `order` places, so that a sweep can stop early.
template <class T, int Slices>
struct RegisterVector {
  static constexpr int order = Slices * lanes_per_vector;
  T entry[Slices];

  BATCHEIG_DEVICE static int row(int slice) { return slice * lanes_per_vector + lane() / vectors_per_warp; }
};

template <class T, int Slices>
struct FinishShared {
  static constexpr int order = RegisterVector<T, Slices>::order;

  T* tau;
  Real<T>* inverse_diagonal;
  T* columns;  ///< Two slices of them: one in use, one arriving.

  template <class Memory>
  BATCHEIG_HOST_DEVICE explicit FinishShared(Memory& memory)
      : tau(memory.template take<T>(order)),
        inverse_diagonal(memory.template take<Real<T>>(order)),
        columns(memory.template take<T>(2 * lanes_per_vector * order)) {}

  [[nodiscard]] BATCHEIG_DEVICE T* column(int k) const { return columns + k % (2 * lanes_per_vector) * order; }

  /// Fetches what lies strictly below the diagonal in one slice of columns.
  BATCHEIG_DEVICE void fetch(View<T> matrix, int offset, int slice) const {
    const int k = slice * lanes_per_vector + hw::thread() / vectors_per_block;
    if (k < offset) return;
    for (int row = slice * lanes_per_vector + hw::thread() % vectors_per_block; row < order; row += vectors_per_block) {
      hw::copy_async(column(k) + row, matrix.address(row - offset, k - offset), row > k);
    }
  }
};

/// For each column c of `matrix`, last first, calls step(Constant<its slice>, k, this lane's part of c, c^H z).
template <class T, int Slices, class Step>
BATCHEIG_DEVICE void sweep(View<T> matrix, int n, bool warp_has_vectors, const FinishShared<T, Slices>& shared,
                           const RegisterVector<T, Slices>& z, Step step) {
  const int offset = z.order - n;
  hw::sync_block();
  shared.fetch(matrix, offset, Slices - 1);
  static_for<0, Slices>([&](auto done) {
    constexpr int first = Slices - 1 - decltype(done)::value;
    if ((first + 1) * lanes_per_vector <= offset) return;
    hw::await_copies();
    hw::sync_block();
    if (first > 0) shared.fetch(matrix, offset, first - 1);
    if (!warp_has_vectors) return;
    BATCHEIG_UNROLL_BY(1)
    for (int k = (first + 1) * lanes_per_vector - 1; k >= greater(offset, first * lanes_per_vector); --k) {
      T column[Slices];
      T dots[2] = {};
      BATCHEIG_UNROLL
      for (int s = first; s < Slices; ++s) {
        column[s] = shared.column(k)[z.row(s)];
        add_product(dots[s % 2], conj(column[s]), z.entry[s]);
      }
      step(Constant<first>{}, k, column, sum_over_lanes<lanes_per_vector, vectors_per_warp>(dots[0] + dots[1]));
    }
  });
}

template <class T, int Slices>
BATCHEIG_DEVICE void back_transform(const ProblemDescriptor<T>& problem, bool warp_has_vectors,
                                    RegisterVector<T, Slices>& z) {
  const auto workspace = workspace_of(problem);
  const auto shared = lay_out_shared<FinishShared<T, Slices>>();
  if (const int i = hw::thread(), k = z.order - problem.n + i; i < problem.n) {
    shared.tau[k] = workspace.tau[i];
    if (has_b(problem)) shared.inverse_diagonal[k] = reciprocal(real(workspace.factor(i, i)));
  }

  sweep(workspace.matrix, problem.n, warp_has_vectors, shared, z, [&](auto first, int k, const T* v, T dot) {
    const T coefficient = shared.tau[k] * dot;
    BATCHEIG_UNROLL
    for (int s = decltype(first)::value; s < Slices; ++s) subtract_product(z.entry[s], v[s], coefficient);
  });
  if (!has_b(problem)) return;
  sweep(workspace.factor, problem.n, warp_has_vectors, shared, z, [&](auto first, int k, const T*, T dot) {
    constexpr int s = decltype(first)::value;
    const T solution = (z.entry[s] - dot) * shared.inverse_diagonal[k];
    if (z.row(s) == k) z.entry[s] = solution;
  });
}

template <class T, int Slices>
BATCHEIG_KERNEL(finish_threads, 2)
void finish_kernel(ProblemDescriptor<T>* problems) {
  hw::await_previous_kernel();
  const ProblemDescriptor<T>& problem = problems[hw::block_y()];
  const int n = problem.n;
  const int count = problem.pairs;
  if (hw::block_x() * vectors_per_block >= count || !has_eigenpairs(problem)) return;

  const int first_of_warp = hw::block_x() * vectors_per_block + warp() * vectors_per_warp;
  const int column = first_of_warp + lane() % vectors_per_warp;
  RegisterVector<T, Slices> z{};
  const auto for_each_entry = [&](auto visit) {
    BATCHEIG_UNROLL
    for (int s = 0; s < Slices; ++s) {
      if (const int row = z.row(s) - (z.order - n); row >= 0 && column < count) visit(z.entry[s], row);
    }
  };

  const Real<T>* start = problem.eigenpairs + (count + column * n);
  for_each_entry([&](T& x, int row) { x = from_real<T>(start[row]); });
  back_transform(problem, first_of_warp < count, z);
  const int* exponents = workspace_of(problem).basis_exponents;
  for_each_entry([&](T& x, int row) { x = times_power_of_two(x, -exponents[row]); });

  bool finite = true;
  for_each_entry([&, out = problem.vectors](T& x, int row) {
    write_entry(out, row, column, x);
    finite &= is_finite(x);
  });
  if (z.row(0) == 0 && column < count) finite &= write_value(problem, column);
  if (!finite) problems[hw::block_y()].overflowed = 1;
}

template <class T, int Slices>
void launch_finish(const Group<T>& group) {
  const LaunchShape shape{ceil_div(group.most_pairs, vectors_per_block), group.size, finish_threads,
                          bytes_of<FinishShared<T, Slices>>()};
  hw::launch_early(finish_kernel<T, Slices>, shape, group.queue, group.table);
}

}  // namespace

template <class T>
void finish_on_chip(const Group<T>& group) {
  const int n = group.largest_n;
  if (n <= 32) return launch_finish<T, 4>(group);
  if (n <= 64) return launch_finish<T, 8>(group);
  launch_finish<T, 16>(group);
}

BATCHEIG_INSTANTIATE_STAGE(finish_on_chip)

}  // namespace batcheig::kernels
