// batcheig-bench-stedc: how the host's divide and conquer scales over the cores.
#include <cblas.h>
#include <lapacke.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <limits>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

#include "accuracy.hpp"
#include "command_line.hpp"
#include "cpu/stedc.hpp"
#include "cpu/threading/cores.hpp"
#include "shape.hpp"
#include "timing.hpp"

namespace bench {
namespace {

namespace cpu = batcheig::cpu;

constexpr const char* program = "batcheig-bench-stedc";

constexpr const char* description =
    R"(Times the host's tridiagonal solver, warm, on one thread and on all, beside LAPACK's dstedc on one thread. Each row finds
all the eigenpairs of COUNT tridiagonal forms of random symmetric matrices of order N.
)";

constexpr const char* notes =
    R"(Columns: scaling is one_ms / all_ms, and ratio is lapack_ms / one_ms. residual, orthogonality and values are the worst
of the row, in the units of the accuracy gates, which are 5, 30 and 10.

The exit status is 1 if a problem misses a gate or its bits depend on the threads, and 2 for a bad command line.
)";

struct Row {
  int count;
  int n;
};

Row parse_row(const std::string& word) {
  const std::size_t cross = word.find('x');
  if (cross == std::string::npos) throw std::invalid_argument("'" + word + "' is not COUNTxN");
  const Row row{parse_positive(word.substr(0, cross), "COUNT"), parse_positive(word.substr(cross + 1), "N")};
  constexpr int largest_order = 46000;  // LAPACK counts its workspace in 32 bits.
  if (row.n > largest_order) throw std::invalid_argument("N must be at most " + std::to_string(largest_order));
  return row;
}

struct Tridiagonal {
  /// Distributed as what Householder's method makes of a dense Gaussian matrix (Dumitriu and Edelman, 2002).
  Tridiagonal(int n, std::mt19937_64& engine) : diagonal(n), subdiagonal(n) {
    for (int i = 0; i < n; ++i) {
      diagonal[i] = std::normal_distribution(0., std::sqrt(2.))(engine);
      if (i + 1 < n) subdiagonal[i] = std::sqrt(std::chi_squared_distribution<double>(n - 1 - i)(engine));
    }
  }

  std::vector<double> diagonal;
  std::vector<double> subdiagonal;  ///< Ends in a zero.
};

struct Eigenpairs {
  explicit Eigenpairs(std::size_t n) : values(n), vectors(n * n) {}
  bool operator==(const Eigenpairs&) const = default;

  std::vector<double> values;
  std::vector<double> vectors;
};

struct Run {
  explicit Run(Row row) : answers(row.count, Eigenpairs(row.n)) {}

  std::vector<Eigenpairs> answers;
  double ms = 0;
};

Run time_ours(Row row, const std::vector<Tridiagonal>& matrices, int threads) {
  Run run(row);
  std::vector<cpu::TridiagonalProblem<double>> problems;
  for (int k = 0; k < row.count; ++k) {
    problems.push_back({.diagonal = matrices[k].diagonal.data(),
                        .subdiagonal = matrices[k].subdiagonal.data(),
                        .values = run.answers[k].values.data(),
                        .vectors = run.answers[k].vectors.data(),
                        .n = row.n,
                        .count = row.n});
  }
  const cpu::ThreadLimit limit(threads);
  cpu::Arena arena;
  run.ms = median_ms(
      {}, [] {}, [&] { cpu::stedc<double>(problems, arena); });
  return run;
}

Run time_lapack(Row row, const std::vector<Tridiagonal>& matrices, double rival_ms) {
  Run run(row);
  const int n = row.n;
  std::vector<double> subdiagonal(n);
  std::vector<double> work(n * n + 4 * n + 1);
  std::vector<lapack_int> integer_work(5 * n + 3);
  const auto solve_all = [&] {
    for (int k = 0; k < row.count; ++k) {
      auto& [values, vectors] = run.answers[k];
      values = matrices[k].diagonal;
      subdiagonal = matrices[k].subdiagonal;
      const lapack_int info = LAPACKE_dstedc_work(LAPACK_COL_MAJOR, 'I', n, values.data(), subdiagonal.data(),
                                                  vectors.data(), n, work.data(), static_cast<lapack_int>(work.size()),
                                                  integer_work.data(), static_cast<lapack_int>(integer_work.size()));
      if (info != 0) throw std::runtime_error("LAPACK returned info = " + std::to_string(info));
    }
  };
  const SerialBlas serial;
  run.ms = median_ms(
      {.repeat = rival_ms > 1000 ? std::optional(1) : std::nullopt, .rival_ms = rival_ms}, [] {}, solve_all);
  return run;
}

/// NaN if any entry is.
template <class Entry>
double one_norm(std::size_t rows, std::size_t columns, Entry entry) {
  double norm = 0;
  for (std::size_t j = 0; j < columns; ++j) {
    double sum = 0;
    for (std::size_t i = 0; i < rows; ++i) sum += std::abs(entry(i, j));
    if (sum > norm || std::isnan(sum)) norm = sum;
  }
  return norm;
}

struct Checks : Accuracy {
  void add(int index, const Tridiagonal& t, const Eigenpairs& pairs, const std::vector<double>& expected) {
    const auto n = static_cast<int>(expected.size());
    const double unit = n * std::numeric_limits<double>::epsilon();
    const double largest = std::max(-expected.front(), expected.back());
    const auto z = [&](std::size_t i, std::size_t j) { return i < expected.size() ? pairs.vectors[i + j * n] : 0; };
    const auto error = [&](std::size_t i, std::size_t j) {
      const double above = i > 0 ? t.subdiagonal[i - 1] * z(i - 1, j) : 0;
      return above + (t.diagonal[i] - pairs.values[j]) * z(i, j) + t.subdiagonal[i] * z(i + 1, j);
    };
    // The gate has the norm of T plus `largest`, which is at least twice `largest`.
    residual.record(one_norm(n, n, error) / (2 * largest * one_norm(n, n, z) * unit), index);

    std::vector<double> gram(pairs.vectors.size());
    cblas_dgemm(CblasColMajor, CblasTrans, CblasNoTrans, n, n, n, 1, pairs.vectors.data(), n, pairs.vectors.data(), n,
                0, gram.data(), n);
    orthogonality.record(one_norm(n, n, [&](auto i, auto j) { return gram[i + j * n] - (i == j); }) / unit, index);

    values.record(one_norm(1, n, [&](auto, auto j) { return pairs.values[j] - expected[j]; }) / (largest * unit),
                  index);
  }

  Gate values{"values", 10};
};

/// Whether the row passed its checks.
bool measure(Row row) {
  std::mt19937_64 engine(row.n);
  std::vector<Tridiagonal> matrices;
  for (int k = 0; k < row.count; ++k) matrices.emplace_back(row.n, engine);

  const Run one = time_ours(row, matrices, 1);
  const Run all = time_ours(row, matrices, cpu::team_limit());
  const Run lapack = time_lapack(row, matrices, one.ms);
  Checks checks;
  for (int k = 0; k < row.count; ++k) checks.add(k, matrices[k], all.answers[k], lapack.answers[k].values);
  std::printf("%6d %6d %8d %10.3f %10.3f %8.2f %10.3f %6.2f %9.3f %14.3f %7.3f\n", row.count, row.n, cpu::team_limit(),
              one.ms, all.ms, one.ms / all.ms, lapack.ms, lapack.ms / one.ms, checks.residual.worst,
              checks.orthogonality.worst, checks.values.worst);
  std::fflush(stdout);

  bool passed = one.answers == all.answers;
  if (!passed) std::fputs("batcheig-bench-stedc: the results depend on the number of threads\n", stderr);
  for (const Gate& gate : {checks.residual, checks.orthogonality, checks.values}) {
    if (!gate.holds()) std::fprintf(stderr, "batcheig-bench-stedc: %s\n", gate.describe().c_str());
    passed = passed && gate.holds();
  }
  return passed;
}

bool run(int argc, const char* const* argv) {
  std::vector<Row> rows;
  CommandLine line(program, description, notes);
  line.operands("COUNTxN", "the rows; 256x256 1x4096 by default",
                [&](const std::string& word) { rows.push_back(parse_row(word)); });
  if (!line.parse(argc, argv)) return true;
  if (rows.empty()) rows = {{256, 256}, {1, 4096}};

  std::puts(" count      n  threads     one_ms     all_ms  scaling  lapack_ms  ratio  residual  orthogonality  values");
  bool passed = true;
  for (const Row row : rows) passed = measure(row) && passed;
  return passed;
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  return bench::exit_status(bench::program, [&] { return bench::run(argc, argv); });
}
