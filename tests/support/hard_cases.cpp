#include "tests/support/hard_cases.hpp"

#include <array>
#include <cmath>
#include <cstdlib>

namespace batcheig::test {
namespace {

/// The block diagonal matrix of `middle` between two diagonal ones.
Matrix between(const std::vector<double>& before, const Matrix& middle, const std::vector<double>& after) {
  const Index top = std::ssize(before);
  const Index bottom = std::ssize(after);
  Matrix whole(top + middle.rows() + bottom, top + middle.columns() + bottom);
  for (Index k = 0; k < top; ++k) whole(k, k) = before[k];
  for (Index j = 0; j < middle.columns(); ++j) {
    for (Index i = 0; i < middle.rows(); ++i) whole(top + i, top + j) = middle(i, j);
  }
  for (Index k = 0; k < bottom; ++k) whole(top + middle.rows() + k, top + middle.columns() + k) = after[k];
  return whole;
}

std::vector<double> ones(Index n) {
  return sequence(n, [](Index) { return 1; });
}

bool coin(Generator& random) { return random.integer(0, 1) == 1; }

double power_of_two(Generator& random, Index low, Index high) {
  return std::ldexp(1, static_cast<int>(random.integer(low, high)));
}

/// Of either sign, from just above 1 / sqrt(epsilon) up to the most that the docs allow.
double huge(Generator& random, const Scalar& scalar) {
  const double size =
      scalar.is_single() ? power_of_two(random, 15, 32) : power_of_two(random, 30, coin(random) ? 70 : 397);
  return (coin(random) ? 1.25 : -1.25) * size;
}

/// Its square is a subnormal number, or nearly one.
double tiny(Generator& random, const Scalar& scalar) {
  const int least_normal_square = -scalar.max_exponent / 2;
  return 1.3 * power_of_two(random, least_normal_square + std::ilogb(scalar.epsilon) / 2, least_normal_square + 2);
}

std::vector<double> small_integers(Generator& random, Index n) {
  return sequence(n, [&](Index) { return random.integer(-2, 2); });
}

Case ordinary(Generator& random, Index n, const Scalar&) { return {random.dense(n), random.definite(n)}; }

Case zero(Generator& random, Index n, const Scalar&) { return {Matrix(n, n), random.definite(n)}; }

Case a_equal_to_b(Generator& random, Index n, const Scalar&) {
  const Matrix b = random.definite(n);
  return {b, b};
}

Case diagonal_with_ties(Generator& random, Index n, const Scalar&) { return {diagonal(small_integers(random, n))}; }

Case split_tridiagonal(Generator& random, Index n, const Scalar&) {
  const std::vector<double> couplings = small_integers(random, n);
  return {random.tridiagonal(small_integers(random, n), couplings)};
}

Case rank_one(Generator& random, Index n, const Scalar&) {
  const Matrix v = tabulate(n, 1, random.dense(n));
  return {coin(random) ? hermitian(n, v * adjoint(v)) : hermitian(n, [](Index, Index) { return 1.0; })};
}

Case multiplets(Generator& random, Index n, const Scalar&) {
  return {random.with_spectrum(sequence(n, [](Index k) { return k / 3 - 1; }))};
}

Case clusters(Generator& random, Index n, const Scalar& scalar) {
  const double gap = scalar.epsilon * power_of_two(random, 0, 10);
  return {random.with_spectrum(
      sequence(n, [&](Index k) { return static_cast<double>(k % 3) + gap * static_cast<double>(k); }))};
}

Case glued_wilkinson(Generator& random, Index n, const Scalar& scalar) {
  const Index order = n < 42 ? 5 : 21;
  const double glue = power_of_two(random, std::ilogb(scalar.epsilon), 0);
  return {random.tridiagonal(sequence(n, [&](Index k) { return std::abs(k % order - order / 2); }),
                             sequence(n, [&](Index k) { return (k + 1) % order == 0 ? glue : 1; }))};
}

Case graded(Generator& random, Index n, const Scalar& scalar) {
  std::vector<double> s = geometric(n, power_of_two(random, -scalar.max_exponent / 2 - 8, -8));
  if (coin(random)) s = {s.rbegin(), s.rend()};
  const Matrix even = coin(random) ? random.dense(n) : random.tridiagonal(ones(n), ones(n));
  return {hermitian(n, [&](Index i, Index j) { return even(i, j) * s[i] * s[j]; })};
}

Case with_tiny_entries(Generator& random, Index n, const Scalar& scalar) {
  const auto sometimes_tiny = [&](double otherwise) {
    return random.integer(0, 3) == 0 ? tiny(random, scalar) : otherwise;
  };
  const std::vector<double> couplings = sequence(n, [&](Index k) { return sometimes_tiny(k % 2 == 0 ? 3 : 4); });
  return {random.tridiagonal(sequence(n, [&](Index) { return sometimes_tiny(0); }), couplings)};
}

Case ill_conditioned(Generator& random, Index n, const Scalar& scalar) {
  return {random.dense(n), random.definite(n, scalar.is_single() ? 1e4 : 1e12)};
}

Case padded_at_the_ends(Generator& random, Index n, const Scalar& scalar) {
  const auto padding = [&](Index rows) { return sequence(rows, [&](Index) { return huge(random, scalar); }); };
  const Index top = random.integer(0, 2);
  const std::vector<double> before = padding(top);
  const std::vector<double> after = padding(2 - top);
  return padded(ordinary(random, n - 2, scalar), before, after);
}

Case penalised_at_one_end(Generator& random, Index n, const Scalar& scalar) {
  const double penalty = huge(random, scalar);
  const bool first = coin(random);
  return penalised(random, small_integers(random, n), first ? penalty : 0, first ? 0 : penalty);
}

Case penalised_at_both_ends(Generator& random, Index n, const Scalar& scalar) {
  const double first = huge(random, scalar);
  const double last = coin(random) ? first : huge(random, scalar);
  return penalised(random, small_integers(random, n), first, last);
}

}  // namespace

std::span<const HardKind> hard_kinds() {
  static constexpr auto kinds = std::to_array<HardKind>({
      {"ordinary", ordinary},
      {"zero", zero},
      {"A equal to B", a_equal_to_b},
      {"diagonal with ties", diagonal_with_ties},
      {"split tridiagonal", split_tridiagonal},
      {"rank one", rank_one},
      {"multiplets", multiplets},
      {"clusters", clusters},
      {"glued Wilkinson", glued_wilkinson},
      {"graded", graded},
      {"tiny entries", with_tiny_entries},
      {"ill conditioned", ill_conditioned},
      {"padded", padded_at_the_ends},
      {"penalised at one end", penalised_at_one_end},
      {"penalised at both ends", penalised_at_both_ends},
  });
  return kinds;
}

Case badly_scaled(Generator& random, Case original, const Scalar& scalar) {
  const int widest = scalar.max_exponent / 8;
  const auto draw = [&] { return static_cast<int>(random.integer(-widest, widest)); };
  original.exponents.a = 2 * draw();
  if (!original.b) return original;
  original.exponents.b = 2 * draw();
  for (Index i = 0; i < original.a.rows(); ++i) original.exponents.rows.push_back(draw());
  return original;
}

Case padded(const Case& original, const std::vector<double>& before, const std::vector<double>& after) {
  const HugeRows huge_rows{std::ssize(before), std::ssize(after)};
  Case result{.a = between(before, original.a, after), .huge_rows = huge_rows};
  if (original.b) result.b = between(ones(huge_rows.top), *original.b, ones(huge_rows.bottom));
  return result;
}

Case penalised(Generator& random, std::vector<double> on_diagonal, double first, double last) {
  if (first != 0) on_diagonal.front() = first;
  if (last != 0) on_diagonal.back() = last;
  return {.a = random.tridiagonal(on_diagonal, ones(std::ssize(on_diagonal))),
          .huge_rows = {first != 0 ? 1 : 0, last != 0 ? 1 : 0}};
}

Case with_dependent_functions(Generator& random, const Case& original, Index extra) {
  const Index rank = original.a.rows();
  const auto [top, bottom] = original.huge_rows;
  const Index mixed = rank - top - bottom;
  const Matrix g = between(ones(top), tabulate(mixed, mixed + extra, random.unitary(mixed + extra)), ones(bottom));
  const Matrix b = original.b.value_or(identity(rank));
  return {.a = hermitian(rank + extra, adjoint(g) * original.a * g),
          .b = hermitian(rank + extra, adjoint(g) * b * g),
          .found = Stretch{0, rank},
          .independent = Independent{original.a, b, g},
          .huge_rows = original.huge_rows};
}

}  // namespace batcheig::test
