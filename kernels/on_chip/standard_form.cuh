// From the caller's A and B to L and C = L^-1 A L^-H in the workspace, a block for each problem. First B and then A lie
// in its shared memory.
#pragma once

#include "kernels/io/input.cuh"
#include "kernels/on_chip/hegst.cuh"
#include "kernels/on_chip/potrf.cuh"

namespace batcheig::kernels {

inline constexpr int most_standard_form_warps = 16;

template <class T>
struct StandardFormShared {
  int* exponents;  ///< Of the basis.
  int* warp_slots;
  SharedTriangle<T> matrix;
  std::byte* panels;  ///< Those of potrf, then the larger ones of hegst.

  template <class Memory>
  BATCHEIG_HOST_DEVICE StandardFormShared(Memory& memory, int n)
      : exponents(memory.template take<int>(round_up(n, fragment_order))),
        warp_slots(memory.template take<int>(most_standard_form_warps)),
        matrix(memory, n),
        panels(memory.template take<std::byte>(0)) {}

  static std::size_t bytes(int n) { return bytes_of<StandardFormShared>(n) + bytes_of<HegstPanels<T>>(n); }
};

template <class T>
BATCHEIG_DEVICE void find_basis_exponents(const ProblemDescriptor<T>& problem, int* exponents) {
  if (const int i = hw::thread(); i < round_up(problem.n, fragment_order)) {
    exponents[i] = i < problem.n ? basis_exponent(problem, i) : 0;
    if (i < problem.n && !borrows_factor(problem)) workspace_of(problem).basis_exponents[i] = exponents[i];
  }
  hw::sync_block();
}

template <class T>
BATCHEIG_DEVICE auto reader_of(InputTriangle<T> input) {
  return [input](int i, int j) { return read_entry(input, i, j); };
}

template <class T>
BATCHEIG_DEVICE Info factor_b(const ProblemDescriptor<T>& problem, const StandardFormShared<T>& shared) {
  bool finite = true;
  shared.matrix.load(reader_of(problem.b), 1, [&](T& x, int i, int j) {
    finite &= is_finite(x);
    x = times_power_of_two(x, -shared.exponents[i] - shared.exponents[j]);
  });
  if (hw::any_in_block(!finite)) return not_finite_in(InputMatrix::b);
  const auto panels = lay_out<PotrfPanels<T>>(shared.panels, problem.n);
  const int minor = factor_cholesky(shared.matrix, panels, workspace_of(problem).factor);
  if (minor != 0) return {Status::not_positive_definite, Stage::potrf, minor, InputMatrix::b};
  return {};
}

/// Leaves A unscaled. Returns the exponent that its largest entry has in the scaled basis.
template <class T>
BATCHEIG_DEVICE int load_a(const ProblemDescriptor<T>& problem, const StandardFormShared<T>& shared) {
  int largest = no_exponent;
  shared.matrix.load(reader_of(problem.a), 0, [&](T x, int i, int j) {
    largest = greater(largest, exponent_of(x) - shared.exponents[i] - shared.exponents[j]);
  });
  largest = hw::max_in_warp(largest);
  if (lane() == 0) shared.warp_slots[warp()] = largest;
  hw::sync_block();
  return hw::max_in_warp(lane() < warps() ? shared.warp_slots[lane()] : no_exponent);
}

/// From the A that load_a has left to C in the workspace.
template <class T>
BATCHEIG_DEVICE void store_c(const ProblemDescriptor<T>& problem, const StandardFormShared<T>& shared, int a_exponent) {
  const auto workspace = workspace_of(problem);
  const auto scaled = [&](T x, int i, int j) {
    return times_power_of_two(x, -shared.exponents[i] - shared.exponents[j] - a_exponent);
  };
  if (!has_b(problem)) return shared.matrix.store(workspace.matrix, scaled);
  shared.matrix.for_each([&](T& x, int i, int j) { x = scaled(x, i, j); });
  reduce_to_standard(shared.matrix, workspace.factor, lay_out<HegstPanels<T>>(shared.panels, shared.matrix.n));
  shared.matrix.store(workspace.matrix, [](T x, int, int) { return x; });
}

template <class T>
BATCHEIG_KERNEL(most_standard_form_warps* warp_size, sizeof(T) == 16 ? 1 : 2)
void standard_form_kernel(ProblemDescriptor<T>* problems) {
  hw::await_previous_kernel();
  // A copy, since each field that is read later would wait for memory again.
  const ProblemDescriptor<T> problem = problems[hw::block_x()];
  if (problem.n == 0) return;
  const auto shared = lay_out<StandardFormShared<T>>(hw::precomputed(hw::shared_memory<std::byte>()), problem.n);

  find_basis_exponents(problem, shared.exponents);
  Info info = must_factor(problem) ? factor_b(problem, shared) : inherited_info(problem);
  const int a_exponent = has_a(problem) ? load_a(problem, shared) : no_exponent;
  if (stands_for_not_finite(a_exponent)) info = not_finite_in(InputMatrix::a);
  if (hw::thread() == 0) {
    problems[hw::block_x()].a_exponent = a_exponent;
    problems[hw::block_x()].info = info;
  }
  if (has_a(problem) && info.status == Status::ok) store_c(problem, shared, a_exponent);
}

}  // namespace batcheig::kernels
