// One suite for every backend and scalar type. A test's name ends in both, as in Sizes/cuda_host_complex128.
#pragma once

#include <gtest/gtest.h>

#include <array>
#include <limits>
#include <ostream>
#include <vector>

#include "batcheig/batcheig.hpp"
#include "tests/support/batch.hpp"
#include "tests/support/generator.hpp"
#include "tests/support/hard_cases.hpp"
#include "tests/support/scalar.hpp"
#include "tests/support/stored_stack.hpp"

namespace batcheig::test {

struct Target {
  const char* name;
  Options options;
  Scalar scalar;
};

std::ostream& operator<<(std::ostream& stream, const Target& target);

inline constexpr double nan = std::numeric_limits<double>::quiet_NaN();
inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr std::array every_type{ProblemType::ax_bx, ProblemType::abx_x, ProblemType::bax_x};

class Conformance : public testing::TestWithParam<Target> {
 protected:
  void SetUp() override;

  static const Options& options() { return GetParam().options; }
  static const Scalar& scalar() { return GetParam().scalar; }
  static bool on_gpu() { return options().backend == Backend::cuda; }

  /// An order for each family of GPU kernels: two of the tiny ones, a small and a large block for a problem, and
  /// panels.
  static std::vector<Index> orders_of_each_path() { return {7, 11, 24, 45, 131}; }

  /// A random, well conditioned problem.
  Case ordinary(Index n, Selection select = all()) { return {random_.dense(n), random_.definite(n), select}; }

  Case badly_scaled(const Case& original) { return test::badly_scaled(random_, original, scalar()); }

  /// Selects this stretch of an unscaled case by value, with ends halfway to its neighbours or infinite.
  static Case by_value(Case original, Stretch stretch, Index capacity = Selection::to_end,
                       ProblemType type = ProblemType::ax_bx);

  /// Any range that is not empty.
  Selection random_range(Index n);

  /// Solves the cases as one batch, and expects each to be correct and to have run on this backend.
  static Report expect_solved(const std::vector<Case>& cases, const Request& request = {},
                              const Options& solver_options = options());

  Generator random_{scalar().is_complex};
};

/// Sizes and counts that would take too long under the emulator or a sanitizer.
class Large : public Conformance {};

/// Stacks and the stream-ordered call, which leave the tridiagonal stage on the device.
class Stacks : public Conformance {
 protected:
  /// Where a stream-ordered call wants its arrays.
  static Memory home() { return on_gpu() ? Memory::device : Memory::pageable; }
};

}  // namespace batcheig::test
