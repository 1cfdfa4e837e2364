#include "cpu/tiny/tiny.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cfenv>
#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#ifdef __x86_64__
#include <pmmintrin.h>
#endif

#include "tests/support/gates.hpp"
#include "tests/support/generator.hpp"
#include "tests/support/stored_matrix.hpp"

namespace batcheig::test {
namespace {

constexpr ProblemType every_type[] = {ProblemType::ax_bx, ProblemType::abx_x, ProblemType::bax_x};
constexpr double infinity = std::numeric_limits<double>::infinity();

struct Case {
  Matrix a;
  std::optional<Matrix> b{};
  Index first = 0;
  Index pairs = a.rows();
};

struct Result {
  Status status;
  Stage stage;
  int minor;
  InputMatrix matrix;
  Eigenpairs pairs;
  bool all_nan;
  bool declined;
};

bool same_bits(const Eigenpairs& x, const Eigenpairs& y) {
  const auto entries = [](const Matrix& z) { return std::span(z.data(), z.rows() * z.columns()); };
  return std::ranges::equal(std::as_bytes(std::span(x.values)), std::as_bytes(std::span(y.values))) &&
         std::ranges::equal(std::as_bytes(entries(x.vectors)), std::as_bytes(entries(y.vectors)));
}

Matrix scaled(const Matrix& matrix, double factor) {
  return hermitian(matrix.rows(), [&](Index i, Index j) { return matrix(i, j) * factor; });
}

Matrix with_entry(Matrix matrix, Index i, Index j, Complex value) {
  matrix(j, i) = std::conj(value);
  matrix(i, j) = value;
  return matrix;
}

Matrix reversed(const Matrix& matrix) {
  const Index last = matrix.rows() - 1;
  return hermitian(last + 1, [&](Index i, Index j) { return matrix(last - i, last - j); });
}

/// The size of the largest row over that of the smallest.
double ratio_of_rows(const Matrix& a) {
  const auto size_of_row = [&](Index i) {
    return std::ranges::max(sequence(a.rows(), [&](Index j) { return std::abs(a(i, j)); }));
  };
  const auto [least, largest] = std::ranges::minmax(sequence(a.rows(), size_of_row));
  return largest / least;
}

struct Variant {
  Scalar scalar;
  int vector_bytes;
};

class Tiny : public testing::TestWithParam<Variant> {
 protected:
  void SetUp() override {
    if (GetParam().vector_bytes > cpu::widest_vector_bytes()) GTEST_SKIP() << "the processor lacks these vectors";
  }

  /// Stores each matrix in a way drawn at random.
  std::vector<Result> solve(const std::vector<Case>& cases, ProblemType type = ProblemType::ax_bx,
                            bool with_vectors = true) {
    const Index n = cases.front().a.rows();
    std::vector<StoredMatrix> inputs;
    std::vector<StoredMatrix> values;
    std::vector<StoredMatrix> vectors;
    std::vector<cpu::TinyProblem> problems;
    for (const Case& given : cases) {
      cpu::TinyProblem& problem = problems.emplace_back();
      problem.a = store(given.a, inputs);
      if (given.b) problem.b = store(*given.b, inputs);
      problem.values = values.emplace_back(scalar_.real(), given.pairs, 1, Storage{}).view<char>().data;
      const auto z = vectors.emplace_back(scalar_, n, with_vectors ? given.pairs : 0, random_storage()).view<char>();
      if (with_vectors) problem.vectors = {z.data, z.ld, z.layout == Layout::row_major};
      problem.first = static_cast<int>(given.first);
      problem.pairs = static_cast<int>(given.pairs);
    }

    const auto kernel = core::with_scalar_type(scalar_.type, []<class T>(T /*type*/) { return &cpu::solve_tiny<T>; });
    std::feclearexcept(FE_ALL_EXCEPT);
    kernel(problems, static_cast<int>(n), type, GetParam().vector_bytes);
    EXPECT_EQ(std::fetestexcept(FE_ALL_EXCEPT), 0);

    std::vector<Result> results;
    for (std::size_t k = 0; k < cases.size(); ++k) {
      EXPECT_TRUE(values[k].guards_are_intact() && vectors[k].guards_are_intact());
      const cpu::TinyProblem& problem = problems[k];
      const Eigenpairs pairs{
          problem.first, sequence(problem.pairs, [&](Index j) { return values[k].get(j, 0).real(); }),
          tabulate(n, with_vectors ? problem.pairs : 0, [&](Index i, Index j) { return vectors[k].get(i, j); })};
      results.push_back({problem.status, problem.stage, problem.minor, problem.matrix, pairs,
                         values[k].is_nan_from(0, 0) && vectors[k].is_nan_from(0, 0), problem.declined});
    }
    return results;
  }

  void expect_solved(const std::vector<Case>& cases, ProblemType type = ProblemType::ax_bx, bool with_vectors = true) {
    const std::vector<Result> results = solve(cases, type, with_vectors);
    const Index n = cases.front().a.rows();
    for (std::size_t k = 0; k < cases.size(); ++k) {
      const Matrix b = rounded(cases[k].b.value_or(identity(n)));
      ASSERT_EQ(results[k].status, Status::ok) << "n = " << n << ", case " << k;
      if (results[k].declined) {
        EXPECT_GT(ratio_of_rows(cases[k].a), 1e17) << "n = " << n << ", case " << k;
        continue;
      }
      EXPECT_TRUE(passes_gates(rounded(cases[k].a), b, results[k].pairs, scalar_.epsilon, type))
          << "n = " << n << ", case " << k << ", type " << static_cast<int>(type);
    }
  }

  /// Expects the lowest eigenvalues of A to be those of `rest`, to the accuracy of a solve of that alone.
  void expect_lowest_of(const Matrix& rest, const Matrix& a) {
    const Index count = rest.rows();
    const std::vector<double> expected = eigenvalues(rounded(rest), identity(count));
    const double tolerance = 4 * static_cast<double>(count) * scalar_.epsilon * one_norm(rest);
    for (const bool with_vectors : {true, false}) {
      for (const Result& result : solve({{a}, {reversed(a)}}, ProblemType::ax_bx, with_vectors)) {
        for (Index j = 0; j < count; ++j) ASSERT_NEAR(result.pairs.values[j], expected[j], tolerance) << a.rows();
      }
    }
  }

  [[nodiscard]] Matrix rounded(const Matrix& matrix) const {
    StoredMatrix entry(scalar_, 1, 1, {});
    return hermitian(matrix.rows(), [&](Index i, Index j) {
      entry.set(0, 0, matrix(i, j));
      return entry.get(0, 0);
    });
  }

  std::vector<Matrix> hard_matrices(Index n) {
    const double epsilon = scalar_.epsilon;
    const double small = std::pow(epsilon, static_cast<double>(random_.integer(1, 8)) / 4);
    const Index width = random_.integer(2, 5);
    const Matrix dense = random_.dense(n);
    const std::vector<double> ones(n, 1);
    const std::vector<double> zeros(n, 0);
    const std::vector<double> repeating = sequence(n, [&](Index) { return random_.integer(-2, 2); });
    const auto on_real = [&](auto value) {
      return sequence(n, [&](Index k) { return value(static_cast<double>(k)); });
    };
    const auto any_size = [&](Index) {
      return std::ldexp(1, -static_cast<int>(random_.integer(0, scalar_.max_exponent)));
    };
    std::vector<Matrix> matrices{
        dense,
        Matrix(n, n),
        identity(n),
        diagonal(repeating),
        hermitian(n, [](Index, Index) { return 1.0; }),
        hermitian(n, [&](Index i, Index j) { return dense(i, 0) * std::conj(dense(j, 0)); }),
        hermitian(n, [&](Index i, Index j) { return i % width == j % width ? dense(i, j) : 0; }),
        hermitian(n, [&](Index i, Index j) { return i == j ? repeating[i] : small * dense(i, j); }),
        random_.with_spectrum(repeating),
        random_.with_spectrum(geometric(n, small)),
        random_.with_spectrum(on_real([&](double k) { return 1 + small * k; })),
        random_.with_spectrum(on_real([&](double k) { return std::fmod(k, 3) - 1 + small * k; })),
        random_.tridiagonal(zeros, ones),
        random_.tridiagonal(ones, std::vector(n, epsilon)),
        random_.tridiagonal(repeating, sequence(n, [&](Index k) { return k % width == 0 ? 0 : 1; })),
        random_.tridiagonal(sequence(n, [&](Index k) { return std::abs(k - n / 2); }), ones),
        random_.tridiagonal(sequence(n, [](Index k) { return std::abs(k % 5 - 2); }),
                            sequence(n, [&](Index k) { return k % 5 == 4 ? small : 1; })),
        random_.tridiagonal(zeros, on_real([&](double k) { return k > 0 || n == 2 ? k + 2 : tiny_coupling(); })),
        with_entry(random_.tridiagonal(zeros, sequence(n, any_size)), n / 2, n / 2, 1),
        with_entry(random_.tridiagonal(sequence(n, any_size), sequence(n, any_size)), n / 2, n / 2, 1)};
    // The second grading runs down into the subnormal numbers.
    for (const double last : {small, std::ldexp(1, -scalar_.max_exponent / 2 - 8)}) {
      const std::vector<double> s = geometric(n, last);
      for (const Matrix& plain : {dense, random_.tridiagonal(ones, std::vector(n, 0.5))}) {
        matrices.push_back(hermitian(n, [&](Index i, Index j) { return plain(i, j) * s[i] * s[j]; }));
        matrices.push_back(reversed(matrices.back()));
      }
    }
    return matrices;
  }

  /// About half of them ask for a range drawn at random.
  std::vector<Case> hard_cases(Index n, bool with_b) {
    std::vector<Case> cases;
    for (const Matrix& a : hard_matrices(n)) cases.push_back({a});
    for (Case& c : cases) {
      if (with_b) c.b = coin() ? identity(n) : random_.definite(n);
      if (coin()) continue;
      c.first = random_.integer(0, n - 1);
      c.pairs = random_.integer(1, n - c.first);
    }
    if (!with_b) return cases;
    for (const double condition : {1e2, scalar_.is_single() ? 1e4 : 1e12}) {
      const Matrix b = random_.definite(n, condition);
      cases.insert(cases.end(), {{b, b}, {random_.dense(n), b}});
    }
    return cases;
  }

  /// Its square is subnormal.
  [[nodiscard]] double tiny_coupling() const { return scalar_.is_single() ? 1e-22 : 1e-161; }
  [[nodiscard]] double largest_power() const { return std::ldexp(1, scalar_.max_exponent - 1); }
  [[nodiscard]] double least_normal() const { return 2 / largest_power(); }

  const Scalar scalar_ = GetParam().scalar;
  Generator random_{scalar_.is_complex};

 private:
  bool coin() { return random_.integer(0, 1) == 1; }
  Storage random_storage() { return {coin() ? Layout::row_major : Layout::column_major, random_.integer(0, 3)}; }

  /// The other triangle holds guard bytes, and the diagonal has an imaginary part that is to be ignored.
  core::HermitianInput store(const Matrix& matrix, std::vector<StoredMatrix>& inputs) {
    const Index n = matrix.rows();
    const bool conjugated = coin();
    StoredMatrix& stored = inputs.emplace_back(scalar_, n, n, random_storage());
    for (Index j = 0; j < n; ++j) {
      stored.set(j, j, {matrix(j, j).real(), infinity});
      for (Index i = j + 1; i < n; ++i) stored.set(i, j, conjugated ? std::conj(matrix(i, j)) : matrix(i, j));
    }
    const auto view = stored.view<char>();
    return {view.data, view.ld, view.layout == Layout::row_major, conjugated};
  }
};

TEST_P(Tiny, PassesTheGatesOnHardProblems) {
  for (Index n = 1; n <= cpu::tiny_limit; ++n) {
    // The gates are tightest at the smallest orders.
    for (int round = 0; round < (n <= 4 ? 4 : 1); ++round) {
      const std::vector<Case> standard = hard_cases(n, false);
      expect_solved(standard);
      expect_solved(standard, ProblemType::ax_bx, false);
      for (const ProblemType type : every_type) expect_solved(hard_cases(n, true), type);
    }
  }
}

TEST_P(Tiny, GivesTheSameBitsInAnyLaneAndBesideAnyOtherProblems) {
  for (Index n = 1; n <= cpu::tiny_limit; ++n) {
    const std::vector<Case> cases = hard_cases(n, n % 3 != 0);
    const ProblemType type = every_type[n / 3 % 3];
    const std::vector<Result> together = solve(cases, type);
    for (std::size_t k = 0; k < cases.size(); ++k) {
      EXPECT_TRUE(same_bits(together[k].pairs, solve({cases[k]}, type)[0].pairs)) << "n = " << n << ", case " << k;
    }
  }
}

TEST_P(Tiny, IsIndifferentToScalingByPowersOfTwo) {
  const int widest = scalar_.max_exponent / 4 - 8;
  for (Index n = 1; n <= cpu::tiny_limit; ++n) {
    const Matrix a = rounded(random_.dense(n));
    const Matrix b = rounded(random_.definite(n));
    const double factor = std::ldexp(1, n % 2 == 0 ? 2 * widest : -2 * widest);
    const Matrix d = diagonal(sequence(n, [&](Index) { return std::pow(2, random_.integer(-widest, widest)); }));
    const Matrix d_inverse = diagonal(sequence(n, [&](Index k) { return 1 / d(k, k).real(); }));
    for (const ProblemType type : every_type) {
      const Matrix& for_a = type == ProblemType::ax_bx ? d : d_inverse;
      std::vector<Result> results = solve({{a, b}, {scaled(for_a * a * for_a, factor), d * b * d}}, type);
      Eigenpairs& expected = results[0].pairs;
      for (double& value : expected.values) value *= factor;
      expected.vectors = (type == ProblemType::bax_x ? d : d_inverse) * expected.vectors;
      EXPECT_EQ(results[1].pairs.values, expected.values) << "n = " << n;
      EXPECT_EQ(one_norm(results[1].pairs.vectors - expected.vectors), 0) << "n = " << n;
    }
  }
}

TEST_P(Tiny, SolvesAtBothEndsOfTheRangeOfNumbers) {
  const Matrix a = rounded(random_.tridiagonal({0, 0, 0}, {1, 1}));
  const Matrix whole = hermitian(3, [](Index i, Index j) { return i == j + 1 ? static_cast<double>(i + 2) : 0; });
  const double least = least_normal() * scalar_.epsilon;
  EXPECT_EQ(solve({{scaled(whole, least)}})[0].pairs.values, (std::vector{-5 * least, 0., 5 * least}));
  for (const double size : {least, largest_power() / 8}) {
    const Result result = solve({{scaled(whole, size), scaled(identity(3), size)}})[0];
    EXPECT_NEAR(result.pairs.values[2], 5, 30 * scalar_.epsilon);
  }
  EXPECT_NEAR(solve({{scaled(a, largest_power())}})[0].pairs.values[2] / largest_power(), std::sqrt(2),
              6 * scalar_.epsilon);
}

TEST_P(Tiny, FindsTheEigenvaluesOfADiagonalMatrixExactly) {
  const int widest = scalar_.is_single() ? 20 : 300;
  for (Index n = 1; n <= cpu::tiny_limit; ++n) {
    const Matrix dense = rounded(random_.dense(n));
    std::vector<double> entries =
        sequence(n, [&](Index k) { return dense(k, k).real() * std::pow(2, random_.integer(-widest, widest)); });
    const Matrix a = diagonal(entries);
    std::ranges::sort(entries);
    EXPECT_EQ(solve({{a}})[0].pairs.values, entries);
    for (const ProblemType type : every_type) EXPECT_EQ(solve({{a, identity(n)}}, type)[0].pairs.values, entries);
  }
}

TEST_P(Tiny, HugePaddingCostsTheRestNoAccuracy) {
  const double huge = scalar_.is_single() ? 1e10 : 1e120;
  for (Index n = 2; n <= cpu::tiny_limit; ++n) {
    for (Index before = 0; before < std::min<Index>(n, 3); ++before) {
      const Index count = random_.integer(1, n - std::max<Index>(before, 1));
      const Matrix rest = random_.dense(count);
      expect_lowest_of(rest, hermitian(n, [&](Index i, Index j) {
                         if (j >= before && i < before + count) return rest(i - before, j - before);
                         return Complex(i == j ? huge : 0);
                       }));
    }
  }
}

TEST_P(Tiny, HugePenaltiesAtTheEndsCostTheRestNoAccuracy) {
  for (Index n = 2; n <= cpu::tiny_limit; ++n) {
    const Matrix a = rounded(random_.tridiagonal(std::vector(n, 3.), std::vector(n, 1.)));
    for (const double penalty : {std::pow(scalar_.epsilon, -0.6), std::pow(scalar_.epsilon, -1.1),
                                 std::pow(scalar_.epsilon, -1.4), scalar_.is_single() ? 1e18 : 1e210}) {
      // Eliminating the last row leaves this, but for terms in 1 / penalty^2.
      const Matrix rest = with_entry(hermitian(n - 1, a), n - 2, n - 2, 3 - 1 / penalty);
      const Matrix one_end = with_entry(a, n - 1, n - 1, penalty);
      expect_lowest_of(rest, one_end);
      if (n == 2) continue;
      const Matrix inner = hermitian(n - 2, [&](Index i, Index j) { return rest(i + 1, j + 1); });
      expect_lowest_of(with_entry(inner, 0, 0, inner(0, 0) - 1 / penalty), with_entry(one_end, 0, 0, penalty));
    }
  }
}

TEST_P(Tiny, DeclinesRowsTooSmallToSquareAndWritesNothingForThem) {
  const Matrix a = random_.tridiagonal({0, 0, 0, 0}, {1, 1, 1});
  const Matrix penalised = with_entry(a, 3, 3, scalar_.is_single() ? 1e19 : 1e212);
  const std::vector<Result> results = solve({{a}, {penalised}, {with_entry(a, 1, 0, 0)}});
  EXPECT_TRUE(!results[0].declined && results[1].declined && !results[2].declined);
  const StoredMatrix unwritten(scalar_.real(), 1, 1, {});
  const double filling = unwritten.get(0, 0).real();
  for (const double value : results[1].pairs.values)
    EXPECT_EQ(std::bit_cast<std::uint64_t>(value), std::bit_cast<std::uint64_t>(filling));
}

TEST_P(Tiny, ABadProblemFailsAloneAndSaysWhy) {
  struct Failure {
    Case given;
    Status status;
    Stage stage;
    InputMatrix matrix = InputMatrix::none;
    Index minor = 0;
  };
  for (Index n = 1; n <= cpu::tiny_limit; ++n) {
    const Case good{random_.dense(n), random_.definite(n)};
    const Matrix& a = good.a;
    const Matrix& b = *good.b;
    const Index row = random_.integer(0, n - 1);
    const Complex nan = scalar_.is_complex && row > 0 ? Complex(0, std::nan("")) : std::nan("");
    const auto indefinite = [&](const Matrix& bad, Index minor) {
      return Failure{{a, bad}, Status::not_positive_definite, Stage::potrf, InputMatrix::b, minor};
    };
    std::vector<Failure> failures{
        {{with_entry(a, row, 0, nan), with_entry(b, row, 0, nan)}, Status::not_finite, Stage::load, InputMatrix::a},
        {{with_entry(a, row, row, -infinity), b}, Status::not_finite, Stage::load, InputMatrix::a},
        {{a, with_entry(b, row, 0, nan)}, Status::not_finite, Stage::load, InputMatrix::b},
        {{a, with_entry(b, n - 1, row, infinity)}, Status::not_finite, Stage::load, InputMatrix::b},
        indefinite(Matrix(n, n), 1),
        indefinite(with_entry(b, row, row, -1), row + 1),
        indefinite(with_entry(identity(n), n - 1, n - 1, 0), n),
        {{scaled(identity(n), largest_power()), scaled(b, 0.25)}, Status::not_finite, Stage::store}};
    if (row > 0) failures.push_back(indefinite(with_entry(scaled(b, 1e-9), row, 0, largest_power()), row + 1));

    std::vector<Case> cases;
    for (const Failure& failure : failures) cases.insert(cases.end(), {failure.given, good});
    const std::vector<Result> results = solve(cases);
    const Result alone = solve({good})[0];
    for (std::size_t k = 0; k < failures.size(); ++k) {
      SCOPED_TRACE("n = " + std::to_string(n) + ", failure " + std::to_string(k));
      const Result& failed = results[2 * k];
      EXPECT_EQ(failed.status, failures[k].status);
      EXPECT_EQ(failed.stage, failures[k].stage);
      EXPECT_EQ(failed.matrix, failures[k].matrix);
      EXPECT_EQ(failed.minor, failures[k].minor);
      EXPECT_TRUE(failed.all_nan);
      EXPECT_TRUE(same_bits(results[2 * k + 1].pairs, alone.pairs));
    }
  }
}

TEST_P(Tiny, AnEigenvalueMayOverflowIfItIsNotAskedFor) {
  const Matrix a = hermitian(2, [&](Index, Index) { return largest_power(); });
  const std::vector<Result> results = solve({{.a = a, .pairs = 1}, {a}});
  EXPECT_EQ(results[0].status, Status::ok);
  EXPECT_EQ(results[1].status, Status::not_finite);
}

#if defined(__x86_64__) && defined(__GLIBC__)
TEST_P(Tiny, ServesACallerThatTrapsExceptionsAndFlushesSubnormalNumbers) {
  for (Index n = 1; n <= cpu::tiny_limit; ++n) {
    std::vector<Case> cases = hard_cases(n, true);
    cases.push_back({identity(n), Matrix(n, n)});
    const unsigned before = _mm_getcsr();
    _mm_setcsr(before | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON);
    feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
    const unsigned settings = _mm_getcsr() & ~_MM_EXCEPT_MASK;
    const std::vector<Result> results = solve(cases);
    EXPECT_EQ(_mm_getcsr() & ~_MM_EXCEPT_MASK, settings);
    fedisableexcept(FE_ALL_EXCEPT);
    _mm_setcsr(before);
    for (std::size_t k = 0; k + 1 < cases.size(); ++k) {
      if (results[k].declined) continue;
      EXPECT_TRUE(passes_gates(rounded(cases[k].a), rounded(*cases[k].b), results[k].pairs, scalar_.epsilon));
    }
  }
}
#endif

std::vector<Variant> every_variant() {
  std::vector<Variant> variants;
  for (const Scalar& scalar :
       {Scalar::of<float>("float32"), Scalar::of<double>("float64"), Scalar::of<std::complex<float>>("complex64"),
        Scalar::of<std::complex<double>>("complex128")}) {
    for (const int vector_bytes : {16, 32, 64}) variants.push_back({scalar, vector_bytes});
  }
  return variants;
}

INSTANTIATE_TEST_SUITE_P(Lanes, Tiny, testing::ValuesIn(every_variant()), [](const auto& variant) {
  return variant.param.scalar.name + ("_in_" + std::to_string(variant.param.vector_bytes));
});

}  // namespace
}  // namespace batcheig::test
