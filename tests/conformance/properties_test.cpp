// Every option, crossed with every kind of hard problem. The draws are seeded.
#include <algorithm>
#include <cmath>
#include <cstdint>

#include "tests/conformance/fixture.hpp"
#include "tests/support/gates.hpp"

namespace batcheig::test {
namespace {

enum class Overlap : std::uint8_t { given, factor_kept, cutoff_drops_nothing, cutoff_drops_some };
enum class Subset : std::uint8_t { all, by_index, by_value };
constexpr std::array every_subset{Subset::all, Subset::by_index, Subset::by_value};

struct Combination {
  Request request;
  Overlap overlap;
};

std::ostream& operator<<(std::ostream& stream, const Combination& combination) {
  const Request& request = combination.request;
  return stream << "type " << static_cast<int>(request.type) << ", cutoff " << request.cutoff
                << (request.eigenvalues_only ? ", values alone" : "") << (request.verify ? ", verified" : "")
                << (combination.overlap == Overlap::factor_kept ? ", factor kept" : "");
}

std::vector<Combination> every_combination(const Scalar& scalar) {
  std::vector<Combination> combinations;
  for (const Request& outputs : {Request{}, Request{.verify = true}, Request{.eigenvalues_only = true}}) {
    const auto add = [&](ProblemType type, Overlap overlap, double cutoff) {
      Request& request = combinations.emplace_back(Combination{outputs, overlap}).request;
      request.type = type;
      request.cutoff = cutoff;
    };
    for (const ProblemType type : every_type) {
      add(type, Overlap::given, 0);
      add(type, Overlap::factor_kept, 0);
    }
    add(ProblemType::ax_bx, Overlap::cutoff_drops_nothing, scalar.is_single() ? 1e-5 : 1e-13);
    add(ProblemType::ax_bx, Overlap::cutoff_drops_some, scalar.is_single() ? 3e-5 : 1e-13);
  }
  return combinations;
}

/// A case, with what is known of it before it is scaled.
struct Draw {
  const char* kind;
  Case posed;
  std::vector<double> spectrum;
  double condition;
};

/// Selects by an interval whose ends lie in gaps that are too wide for rounding to move an eigenvalue across them.
void select_by_value(Draw& draw, Stretch near, ProblemType type, double epsilon) {
  const std::vector<double>& w = draw.spectrum;
  const Index n = std::ssize(w);
  Case& posed = draw.posed;
  const auto is_wide_gap = [&](Index k) {
    if (k == 0 || k == n) return true;
    constexpr double beside_huge_rows = 10;
    const double size =
        posed.huge_rows.any() ? std::max({-w[k - 1], w[k], beside_huge_rows}) : std::max(-w[0], w[n - 1]);
    return w[k] - w[k - 1] > 200 * static_cast<double>(n) * epsilon * draw.condition * size;
  };
  Index first = near.first;
  Index last = near.first + near.count;
  while (!is_wide_gap(first)) --first;
  while (!is_wide_gap(last)) ++last;

  const auto below = [&](Index k) {
    return k == 0 ? -infinity : k == n ? infinity : std::ldexp((w[k - 1] + w[k]) / 2, posed.exponents.of_values(type));
  };
  posed.select = value_interval(below(first), below(last), last - first + n % 2);
  posed.found = Stretch{first, last - first};
}

/// Draws problems and solves them in batches.
class Trial {
 public:
  Trial(Generator& random, const Target& target) : random_(random), target_(target) {}

  /// For each combination, solves a batch with `draws_of_each_kind` problems of each kind. They take turns with the
  /// ways to select.
  void run(int draws_of_each_kind, Index largest_order) {
    for (const Combination& combination : every_combination(target_.scalar)) {
      std::vector<Draw> draws;
      for (const HardKind& kind : hard_kinds()) {
        const Index first_subset = random_.integer(0, std::ssize(every_subset) - 1);
        for (int k = 0; k < draws_of_each_kind; ++k) {
          draws.push_back(draw(kind, random_.integer(4, random_.integer(4, largest_order)), combination));
          select(draws.back(), every_subset[(first_subset + k) % every_subset.size()], combination.request.type);
        }
      }
      expect_solved(draws, combination);
    }
  }

  /// Solves each order up to the largest by itself, since the largest order of a group chooses its kernels. The orders
  /// take turns with the kinds and with the requests that the tiny kernels take.
  void run_every_order(int draws_of_each_order, Index largest_order, Index smallest_order = 1) {
    const HardKind& ordinary = hard_kinds().front();
    std::size_t turn = 0;
    for (Index n = smallest_order; n <= largest_order; ++n) {
      const Combination combination{{.type = every_type[n % 3], .eigenvalues_only = n % 7 == 0}, Overlap::given};
      std::vector draws{draw(ordinary, n, combination)};
      while (std::ssize(draws) < draws_of_each_order) {
        draws.push_back(draw(n > 3 ? hard_kinds()[turn++ % hard_kinds().size()] : ordinary, n, combination));
        select(draws.back(), draws.size() % 2 == 0 ? Subset::all : Subset::by_index, combination.request.type);
      }
      expect_solved(draws, combination);
    }
  }

 private:
  Draw draw(const HardKind& kind, Index n, const Combination& combination) {
    Case posed = kind.draw(random_, n, target_.scalar);
    const Matrix b = posed.b.value_or(identity(n));
    Draw result{kind.name,
                {},
                eigenvalues(decoupled(posed.huge_rows, posed.a), b, combination.request.type),
                scaled_condition(b)};

    // Otherwise a problem without B would have nothing to do with the factor or the cutoff.
    if (combination.overlap != Overlap::given) posed.b = b;
    const bool can_tell_what_to_drop = combination.request.cutoff * result.condition < 1e-2;
    // Dependent functions make A dense, and hetrd then keeps only one penalty apart from the rest.
    const bool has_two_penalties = posed.huge_rows.top > 0 && posed.huge_rows.bottom > 0 && posed.a(1, 0) != 0.0;
    if (combination.overlap == Overlap::cutoff_drops_some && can_tell_what_to_drop && !has_two_penalties) {
      posed = with_dependent_functions(random_, posed, random_.integer(1, 3));
    }
    result.posed = random_.integer(0, 1) == 0 ? posed : badly_scaled(random_, posed, target_.scalar);
    return result;
  }

  void select(Draw& drawn, Subset subset, ProblemType type) {
    const Index n = std::ssize(drawn.spectrum);
    const Index first = random_.integer(0, n - 1);
    const Stretch stretch{first, random_.integer(1, n - first)};
    if (subset == Subset::by_value) select_by_value(drawn, stretch, type, target_.scalar.epsilon);
    if (subset == Subset::by_index) {
      drawn.posed.select = index_range(first, first + stretch.count);
      drawn.posed.found = stretch;
    }
  }

  void expect_solved(const std::vector<Draw>& draws, const Combination& combination) {
    SCOPED_TRACE(combination);
    std::vector<Case> cases;
    for (const Draw& each : draws) cases.push_back(each.posed);
    Batch batch(target_.scalar, cases, combination.request);
    Factorisation kept;
    if (combination.overlap == Overlap::factor_kept) kept = batch.factorise(solver_);
    const Report report = batch.solve(solver_, kept.factors);
    for (std::size_t k = 0; k < draws.size(); ++k) {
      SCOPED_TRACE(draws[k].kind);
      batch[k].expect_correct(report[k]);
      if (!combination.request.verify) continue;
      const double slack = cases[k].independent ? Independent::slack : 1;
      EXPECT_LE(report[k].residual, 5 * slack);
      EXPECT_LE(report[k].orthogonality, 30 * slack * draws[k].condition);
    }
  }

  Generator& random_;
  const Target& target_;
  Solver solver_{target_.options};
};

TEST_P(Conformance, SolvesEveryHardKindUnderEveryOption) { Trial(random_, GetParam()).run(1, 12); }

TEST_P(Conformance, HoldsEveryOrderUpTo33ToTheGates) { Trial(random_, GetParam()).run_every_order(3, 33); }

TEST_P(Large, HoldsEveryOrderUpTo33ToTheGatesInEveryHardKind) {
  Trial(random_, GetParam()).run_every_order(3 * static_cast<int>(hard_kinds().size()), 33);
}

// From n = 12 on, the tiny kernels take only more than two problems for each multiprocessor. The emulator has four.
TEST_P(Conformance, HoldsTheLargestTinyOrdersToTheGates) { Trial(random_, GetParam()).run_every_order(9, 16, 12); }

TEST_P(Large, HoldsTheLargestTinyOrdersToTheGatesInEveryHardKind) {
  Trial(random_, GetParam()).run_every_order(400, 16, 12);
}

TEST_P(Large, SolvesEveryHardKindUnderEveryOptionAndSelection) { Trial(random_, GetParam()).run(3, 70); }

TEST_P(Large, SolvesEveryHardKindUnderEveryOptionInPanels) {
  if (!on_gpu()) GTEST_SKIP() << "the host has no other code for these orders";
  Trial(random_, GetParam()).run(1, 260);
}

}  // namespace
}  // namespace batcheig::test
