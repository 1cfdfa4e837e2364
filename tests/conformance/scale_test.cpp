// Calls that are too large to judge by dense algebra, so their answers are known by construction.
#include <sys/resource.h>

#include <cmath>
#include <numbers>
#include <span>

#include "tests/conformance/fixture.hpp"
#include "tests/support/device_copy.hpp"
#include "tests/support/gates.hpp"

namespace batcheig::test {
namespace {

/// Solves [k 1; 1 k] for each k < count, and expects k - 1 and k + 1. Returns the peak workspace.
std::size_t expect_pairs_solved(Solver& solver, std::size_t count) {
  std::vector<double> a(4 * count, 1);
  std::vector<double> values(2 * count);
  std::vector<double> vectors(4 * count);
  std::vector<Problem<double>> problems(count);
  for (std::size_t k = 0; k < count; ++k) {
    a[4 * k] = a[4 * k + 3] = static_cast<double>(k);
    problems[k] = {.a = {&a[4 * k], 2, 2}, .values = &values[2 * k], .vectors = {&vectors[4 * k], 2, 2}};
  }
  const Report report = solver.solve_batch(problems);
  EXPECT_TRUE(report.ok());
  std::size_t right = 0;
  for (std::size_t k = 0; k < count; ++k) {
    const auto near = [](double x, double y) { return std::abs(x - y) < 1e-6; };
    right += near(values[2 * k], a[4 * k] - 1) && near(values[2 * k + 1], a[4 * k] + 1) &&
             near(vectors[4 * k] * vectors[4 * k + 1], -0.5) && near(vectors[4 * k + 2] * vectors[4 * k + 3], 0.5);
  }
  EXPECT_EQ(right, count);
  return report.peak_workspace();
}

long peak_resident_kilobytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss;
}

TEST_P(Large, SolvesMillionsOfProblemsInLinearMemory) {
  if (scalar().type != core::ScalarType::float64) GTEST_SKIP() << "one scalar type is enough";
  Solver solver(options());
  const std::size_t for_few = expect_pairs_solved(solver, 70'000);
  const long kilobytes_before = peak_resident_kilobytes();
  // Up to eight groups of a call may or may not be in flight together.
  EXPECT_LE(expect_pairs_solved(solver, 2'100'000), 30 * 8 * for_few);
  EXPECT_LE(peak_resident_kilobytes() - kilobytes_before, 2'100'000);
}

// H T H against 2 I, where T is the second difference matrix and H a reflector that makes it dense.
TEST_P(Large, SolvesAnOrderAbove2048) {
  if (scalar().type != core::ScalarType::float64) GTEST_SKIP() << "one scalar type is enough";
  constexpr Index n = 2100;
  constexpr Index first = 1000;
  constexpr Index m = 40;
  const auto row_sum = [](Index i) { return i == 0 || i == n - 1 ? 1.0 : 0.0; };
  std::vector<double> a(n * n);
  std::vector<double> b(n * n);
  for (Index j = 0; j < n; ++j) {
    b[j + j * n] = 2;
    for (Index i = j; i < n; ++i) {
      a[i + j * n] = (i == j ? 2 : i == j + 1 ? -1 : 0) - 2 * (row_sum(i) + row_sum(j)) / n + 8.0 / (n * n);
    }
  }
  std::vector<double> values(m);
  std::vector<double> vectors(n * m);
  const Problem<double> problem{.a = {a.data(), n, n},
                                .b = {b.data(), n, n},
                                .select = index_range(first, first + m),
                                .values = values.data(),
                                .vectors = {vectors.data(), n, n}};
  const ProblemReport report = Solver(options()).solve_batch(&problem, 1, {.verify = true})[0];

  ASSERT_EQ(report.status, Status::ok);
  EXPECT_LE(report.residual, 5);
  EXPECT_LE(report.orthogonality, 30);
  const auto expect_exact_values = [&] {
    for (Index j = 0; j < m; ++j) {
      const double exact = 1 - std::cos(std::numbers::pi * static_cast<double>(first + j + 1) / (n + 1));
      EXPECT_NEAR(values[j], exact, 10 * n * scalar().epsilon);
    }
  };
  expect_exact_values();

  // On one core of the CPU, this takes two stages.
  Options one_thread = options();
  one_thread.threads = 1;
  std::ranges::fill(values, nan);
  ASSERT_EQ(Solver(one_thread).solve_batch(&problem, 1, {.eigenvalues_only = true})[0].status, Status::ok);
  expect_exact_values();
}

// All the problems read one of seven matrices, so that only the vectors take 2^31 elements, and only on the GPU.
TEST_P(Large, WritesMoreElementsThan32BitsCount) {
  if (scalar().type != core::ScalarType::float32 || options().tridiagonal != Tridiagonal::device) {
    GTEST_SKIP() << "for a GPU, in its smallest scalar type";
  }
  constexpr Index n = 64;
  constexpr Index kinds = 7;
  constexpr Index count = (Index{1} << 31) / (n * n) + 1000;
  std::vector<Matrix> matrices;
  std::vector<float> entries;
  for (Index kind = 0; kind < kinds; ++kind) {
    Matrix& matrix = matrices.emplace_back(random_.dense(n));
    for (Complex& entry : std::span(matrix.data(), n * n)) entry = entries.emplace_back(entry.real());
  }
  const auto a = copy_to_device(std::as_bytes(std::span(entries)));
  const auto outputs = allocate_on_device(count * (n + 1) * n * sizeof(float));
  const auto outputs_of = [&](Index k) { return reinterpret_cast<float*>(outputs.get()) + k * (n + 1) * n; };

  std::vector<Problem<float>> problems(count);
  for (Index k = 0; k < count; ++k) {
    problems[k] = {.a = {reinterpret_cast<const float*>(a.get()) + k % kinds * n * n, n, n},
                   .values = outputs_of(k),
                   .vectors = {outputs_of(k) + n, n, n}};
  }
  ASSERT_TRUE(Solver(options()).solve_batch(problems).ok());

  std::vector<float> copy((n + 1) * n);
  for (Index k = count - 1; k >= 0; k -= 4099) {
    copy_from_device(reinterpret_cast<const std::byte*>(outputs_of(k)), std::as_writable_bytes(std::span(copy)));
    const Eigenpairs pairs{
        0, {copy.begin(), copy.begin() + n}, tabulate(n, n, [&](Index i, Index j) { return copy[n + i + j * n]; })};
    ASSERT_TRUE(passes_gates(matrices[k % kinds], identity(n), pairs, scalar().epsilon)) << "problem " << k;
  }
}

}  // namespace
}  // namespace batcheig::test
