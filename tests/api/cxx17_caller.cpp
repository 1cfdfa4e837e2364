// A C++17 program that solves in main, and once more from a static destructor while the process is ending.
#include <array>
#include <batcheig/batcheig.hpp>
#include <cmath>
#include <complex>
#include <cstdlib>

namespace {

bool solves_a_pauli_matrix() {
  using Complex = std::complex<double>;
  const std::array<Complex, 4> a{Complex{}, Complex{0, 1}, Complex{0, -1}, Complex{}};
  std::array<Complex, 2> vector;
  double value = 0;

  batcheig::Problem<Complex> problem;
  problem.a = {a.data(), 2, 2};
  problem.select = batcheig::lowest(1);
  problem.values = &value;
  problem.vectors = {vector.data(), 2, 2};
  return batcheig::solve_batch(&problem, 1).ok() && std::abs(value + 1) < 1e-14;
}

// By then CUDA may have shut down, so a GPU's answer may be device_failure. The call must still return.
struct SolveAtExit {
  ~SolveAtExit() {
    const bool solved = solves_a_pauli_matrix();
    if (!solved && batcheig::default_solver().backend() == batcheig::Backend::cpu) std::_Exit(EXIT_FAILURE);
  }
} const solve_at_exit;

}  // namespace

int main() { return solves_a_pauli_matrix() ? EXIT_SUCCESS : EXIT_FAILURE; }
