#include "cpu/stedc.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdlib>
#include <functional>
#include <limits>
#include <new>
#include <random>
#include <vector>

#include "cpu/linalg/blas.hpp"
#include "cpu/pipeline.hpp"
#include "cpu/threading/cores.hpp"

namespace {
std::atomic<long> allocations = 0;
}

void* operator new(std::size_t bytes) {
  ++allocations;
  if (void* memory = std::malloc(bytes)) return memory;
  throw std::bad_alloc();
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }

namespace batcheig::cpu {
namespace {

using Entry = std::function<double(int)>;

Entry constant(double value) {
  return [=](int) { return value; };
}

Entry noise(unsigned seed, double size = 1) {
  return
      [=, engine = std::mt19937(seed)](int) mutable { return size * std::uniform_real_distribution(-1., 1.)(engine); };
}

/// A tridiagonal problem, and room for its answer that starts as NaN.
template <class R>
struct Case {
  static constexpr R nan = std::numeric_limits<R>::quiet_NaN();
  static constexpr double epsilon = std::numeric_limits<R>::epsilon();

  Case(int order, const Entry& on, const Entry& beside) : n(order), diagonal(n), subdiagonal(n - 1) {
    for (int i = 0; i < n; ++i) diagonal[i] = static_cast<R>(on(i));
    for (int i = 0; i + 1 < n; ++i) subdiagonal[i] = static_cast<R>(beside(i));
  }

  TridiagonalProblem<R> ask(int lowest, int count) {
    first = lowest;
    values.assign(count, nan);
    vectors.assign(Index{n} * count, nan);
    return {diagonal.data(), subdiagonal.data(), values.data(), vectors.data(), n, first, count};
  }

  /// From a workspace that is full of NaN.
  void solve(int lowest, int count) {
    const std::vector problems{ask(lowest, count)};
    const std::size_t ample_bytes = 4 * sizeof(R) * (n + 64) * 64 * (n / 64 + 1);
    Arena arena;
    ASSERT_EQ(arena.reserve(ample_bytes, 1), 1);
    std::fill_n(arena.slot(0), ample_bytes, std::byte{0xff});
    stedc<R>(problems, arena);
  }

  /// By LAPACK's bisection, on the matrix scaled to a size near one.
  [[nodiscard]] std::vector<double> spectrum() const {
    std::vector<double> entries(diagonal.begin(), diagonal.end());
    entries.insert(entries.end(), subdiagonal.begin(), subdiagonal.end());
    double size = std::numeric_limits<double>::min();
    for (const double entry : entries) size = std::max(size, std::abs(entry));
    for (double& entry : entries) entry = std::ldexp(entry, -std::ilogb(size));

    std::vector<double> found(n);
    std::vector<lapack_int> blocks(n);
    std::vector<lapack_int> splits(n);
    lapack_int count = 0;
    lapack_int block_count = 0;
    EXPECT_EQ(LAPACKE_dstebz('A', 'E', n, 0, 0, 0, 0, 0, entries.data(), entries.data() + n, &count, &block_count,
                             found.data(), blocks.data(), splits.data()),
              0);
    for (double& value : found) value = std::ldexp(value, std::ilogb(size));
    return found;
  }

  void expect_solved() const {
    const auto count = static_cast<int>(values.size());
    const std::vector<double> expected = spectrum();
    const double tolerance = (n + 8) * epsilon;
    const double size = std::max(-expected.front(), expected.back());
    ASSERT_TRUE(std::ranges::is_sorted(values));
    for (int j = 0; j < count; ++j) ASSERT_NEAR(values[j], expected[first + j], tolerance * size) << "value " << j;
    if (vectors.empty()) return;

    std::vector<double> entries(vectors.begin(), vectors.end());
    std::vector<double> products(Index{count} * count);
    const Block<double> z{entries.data(), n, count};
    const Block<double> gram{products.data(), count, count};
    blas::gemm(1, CblasTrans, z, z, 0, gram);
    for (int j = 0; j < count; ++j) {
      for (int i = 0; i < count; ++i) ASSERT_NEAR(gram(i, j), i == j, tolerance) << "vectors " << i << " and " << j;
      for (int i = 0; i < n; ++i) {
        double product = diagonal[i] * z(i, j);
        if (i > 0) product += subdiagonal[i - 1] * z(i - 1, j);
        if (i + 1 < n) product += subdiagonal[i] * z(i + 1, j);
        ASSERT_NEAR(product, values[j] * z(i, j), tolerance * size) << "row " << i << " of vector " << j;
      }
    }
  }

  int n;
  int first = 0;
  std::vector<R> diagonal;
  std::vector<R> subdiagonal;
  std::vector<R> values;
  std::vector<R> vectors;
};

template <class R>
void expect_ranges_solved(int n, const Entry& on, const Entry& beside) {
  Case<R> matrix(n, on, beside);
  for (const auto& [first, count] : {std::pair{0, n}, {n / 3, (n + 1) / 2}, {n - 1, 1}}) {
    SCOPED_TRACE(testing::Message() << count << " of " << n << " pairs, " << sizeof(R) << " bytes a number");
    matrix.solve(first, count);
    matrix.expect_solved();
  }
}

/// The orders give a lone leaf, one merge, and a deep tree with unequal halves.
void expect_solved(const Entry& on, const Entry& beside, const std::vector<int>& orders = {1, 2, 16, 17, 64, 211}) {
  for (const int n : orders) {
    expect_ranges_solved<float>(n, on, beside);
    expect_ranges_solved<double>(n, on, beside);
  }
}

TEST(HostStedc, SolvesRandomMatrices) { expect_solved(noise(1), noise(2)); }
TEST(HostStedc, SolvesMatricesWhoseHalvesHaveTheSameSpectrum) { expect_solved(constant(2), constant(-1)); }
TEST(HostStedc, SolvesTheZeroMatrix) { expect_solved(constant(0), constant(0)); }
TEST(HostStedc, SolvesMatricesOfSeveralTiles) { expect_solved(noise(1, 0.1), constant(1), {513}); }

TEST(HostStedc, SolvesGluedWilkinsonMatrices) {
  for (const double glue : {1e-3, 1e-7, 1e-14}) {
    expect_solved([](int i) { return std::abs(i % 21 - 10); }, [=](int i) { return i % 21 == 20 ? glue : 1; });
  }
}

TEST(HostStedc, SolvesGradedMatrices) {
  for (const double ratio : {0.7, 1.3}) {
    expect_solved([=](int i) { return std::pow(ratio, i); }, [=](int i) { return std::pow(ratio, i) / 2; });
  }
}

// Between them, these leave merges with one pole, with two, and with long chains.
TEST(HostStedc, SolvesNearlyDiagonalMatrices) {
  for (const double coupling : {0., 1e-15, 1e-10, 1e-6, 1e-3}) {
    expect_solved(noise(1), noise(2, coupling));
    expect_solved(constant(1), noise(2, coupling));
    expect_solved([](int i) { return i % 2; }, constant(coupling));
  }
}

TEST(HostStedc, SolvesMatricesAtTheEndsOfTheRange) {
  for (const double size : {1e-36, 5e37}) expect_ranges_solved<float>(50, noise(1, size), noise(2, size));
  for (const double size : {1e-305, 1e307}) expect_ranges_solved<double>(50, noise(1, size), noise(2, size));
}

// The bulge of QR iteration underflows in some of these, and the squares of its root-free form in others.
template <class R>
void expect_solved_beside_tiny_entries() {
  std::mt19937 engine(1);
  const auto sometimes_tiny = [&](double otherwise) {
    const int exponent = std::uniform_int_distribution(std::numeric_limits<R>::min_exponent, 0)(engine);
    return engine() % 3 == 0 ? std::ldexp(1.3, exponent) : otherwise;
  };
  for (int k = 0; k < 3000; ++k) {
    Case<R> matrix(
        4 + k % 5, [&](int) { return k % 2 * sometimes_tiny(0); }, [&](int i) { return sometimes_tiny(i + 1); });
    matrix.solve(0, matrix.n);
    matrix.expect_solved();
    TridiagonalProblem<R> values_alone = matrix.ask(0, matrix.n);
    values_alone.vectors = nullptr;
    matrix.vectors.clear();
    Arena arena;
    stedc<R>({&values_alone, 1}, arena);
    matrix.expect_solved();
  }
}

TEST(HostStedc, SolvesMatricesWithTinyEntriesAnywhere) {
  expect_solved_beside_tiny_entries<float>();
  expect_solved_beside_tiny_entries<double>();
}

TEST(HostStedc, AHugeBlockCostsTheOthersNoAccuracy) {
  Case<double> alone(70, noise(1), noise(2));
  Case<double> padded(100, noise(1), noise(2));
  std::fill(padded.diagonal.begin() + alone.n, padded.diagonal.end(), 1e30);
  padded.subdiagonal[alone.n - 1] = 0;
  padded.solve(0, alone.n);
  const std::vector<double> expected = alone.spectrum();
  for (int j = 0; j < alone.n; ++j) EXPECT_NEAR(padded.values[j], expected[j], alone.n * alone.epsilon);
}

TEST(HostStedc, AProblemThatIsNotFiniteFailsAlone) {
  std::vector cases(4, Case<float>(60, noise(1), noise(2)));
  cases[1].subdiagonal.back() = Case<float>::nan;
  cases[2].diagonal.front() = std::numeric_limits<float>::infinity();
  std::vector<TridiagonalProblem<float>> problems;
  for (Case<float>& matrix : cases) {
    problems.push_back(matrix.ask(0, 60));
    matrix.values.front() = 0;
  }
  Arena arena;
  stedc<float>(problems, arena);
  for (const int spoilt : {1, 2}) EXPECT_TRUE(std::isnan(cases[spoilt].values.front()));
  for (const int sound : {0, 3}) cases[sound].expect_solved();
}

TEST(HostStedc, TheNumberOfThreadsChangesNoBit) {
  if (core_count() == 1) GTEST_SKIP() << "one core";
  const auto solved_on = [](int threads) {
    const ThreadLimit limit(threads);
    Case<double> matrix(600, noise(1, 0.1), constant(1));
    matrix.solve(7, 400);
    return std::pair{matrix.values, matrix.vectors};
  };
  EXPECT_TRUE(solved_on(1) == solved_on(core_count()));
}

TEST(HostStedc, AWarmCallAllocatesNothing) {
  std::vector cases(3, Case<double>(40, noise(1), noise(2)));
  Case<double> large(300, noise(1), noise(2));
  const std::vector problems{large.ask(0, 300), cases[0].ask(0, 9), cases[1].ask(0, 9), cases[2].ask(0, 9)};
  Arena arena;
  stedc<double>(problems, arena);
  const std::byte* const memory = arena.slot(0);
  const long before = allocations;
  stedc<double>(problems, arena);
  EXPECT_EQ(allocations, before);
  EXPECT_EQ(arena.slot(0), memory);
}

/// A stack that asks for the lowest pair of one matrix, which is 1. Order 2 is tiny, and order 20 goes through the
/// stages.
struct Group {
  static constexpr int size = 8;

  explicit Group(int n) : a(n * n), vectors(n * size) {
    for (int j = 0; j < n; ++j) a[j * n + j] = 2;
    a[1] = 1;
    stack.a = {.data = a.data(), .ld = n};
    stack.values = {.data = values.data(), .stride = sizeof(double)};
    stack.vectors = {.data = vectors.data(), .ld = n, .stride = n * Index{sizeof(double)}};
    stack.n = n;
    stack.pairs = 1;
    stack.count = size;
  }

  void solve(Arena& arena, core::Progress* progress = nullptr) {
    outcomes.reset(progress);
    outcomes.reserve(size);
    solve_group(core::StackSpan({&stack, 1}), {}, arena, outcomes);
  }

  std::vector<double> a;
  std::vector<double> values = std::vector<double>(size);
  std::vector<double> vectors;
  core::Stack stack;
  core::Outcomes outcomes;
};

TEST(HostPipeline, AWarmCallAllocatesNothing) {
  for (const int n : {2, 20}) {
    Group group(n);
    Arena arena;
    group.solve(arena);
    const long before = allocations;
    group.solve(arena);
    EXPECT_EQ(allocations, before);
    for (const double value : group.values) EXPECT_NEAR(value, 1, 1e-15);
  }
}

TEST(HostPipeline, CountsWhatItSolvesAndBeginsNothingOnceCancelled) {
  for (const int n : {2, 20}) {
    Arena arena;
    core::Progress progress;
    Group(n).solve(arena, &progress);
    EXPECT_EQ(progress.ended, Group::size);

    progress.cancelled = true;
    Group cancelled(n);
    cancelled.solve(arena, &progress);
    EXPECT_EQ(cancelled.outcomes.problems(), Group::size);
    for (const core::Outcome& outcome : cancelled.outcomes.records())
      EXPECT_EQ(outcome.report.status, Status::cancelled);
    for (const double value : cancelled.values) EXPECT_EQ(value, 0);
  }
}

}  // namespace
}  // namespace batcheig::cpu
