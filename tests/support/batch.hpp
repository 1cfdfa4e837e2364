// Problems as a test describes them, and a batch that stores, solves and judges them.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "batcheig/batcheig.hpp"
#include "tests/support/gates.hpp"
#include "tests/support/matrix.hpp"
#include "tests/support/scalar.hpp"
#include "tests/support/stored_matrix.hpp"

namespace batcheig::test {

/// The solver is given 2^a D A D and 2^b D B D, with D = diag(2^rows[i]), and its answer is scaled back before it is
/// judged. That is exact, and keeps the judging clear of overflow. Types 2 and 3 get 2^a D^-1 A D^-1.
struct Exponents {
  int a = 0;
  int b = 0;  ///< Even.
  std::vector<int> rows{};

  [[nodiscard]] int row(Index i) const { return rows.empty() ? 0 : rows[i]; }
  [[nodiscard]] int of_values(ProblemType type) const { return type == ProblemType::ax_bx ? a - b : a + b; }
};

struct Failure {
  Status status = Status::ok;
  Stage stage = Stage::none;
  int minor = 0;
};

/// A stretch of the spectrum.
struct Stretch {
  Index first = 0;
  Index count = 0;
};

/// The sound problem behind a dependent basis: the solver is given G^H A G and G^H B G, and G z is judged.
struct Independent {
  /// On the gates. Rounding the products with G changes the problem by more than the solver's own error.
  static constexpr double slack = 10;

  Matrix a;
  Matrix b;
  Matrix g;
};

struct Case {
  Matrix a;
  std::optional<Matrix> b{};
  Selection select{};
  Triangle triangle = Triangle::lower;
  Storage a_storage{};
  Storage b_storage{};
  Storage output_storage{};
  Exponents exponents{};
  Failure expected{};
  std::optional<Stretch> found{};  ///< What must be found, if that is not the range that was asked for.
  std::optional<Independent> independent{};
  HugeRows huge_rows{};                 ///< The other pairs must be as accurate as they would be without these rows.
  std::optional<std::size_t> b_from{};  ///< The case with an equal B, whose memory this one then points to.
};

/// One case in memory. The triangle that is not named holds NaN, and the diagonal has an imaginary part.
class StoredCase {
 public:
  StoredCase(const Scalar& scalar, Case description, const Request& request);

  template <class T>
  [[nodiscard]] Problem<T> problem() {
    return {.a = a_.view<const T>(),
            .b = b_ ? b_->view<const T>() : MatrixView<const T>{},
            .triangle = case_.triangle,
            .select = case_.select,
            .values = values_.view<Real<T>>().data,
            .vectors = request_.eigenvalues_only ? MatrixView<T>{} : vectors_.view<T>()};
  }

  [[nodiscard]] const Case& description() const { return case_; }
  void download();
  void expect_correct(const ProblemReport& report) const;
  [[nodiscard]] bool has_same_bits(const StoredCase& other) const;

 private:
  [[nodiscard]] Index n() const { return case_.a.rows(); }
  [[nodiscard]] Index count() const;
  StoredMatrix store_input(Matrix& matrix, const Storage& storage, int exponent, int row_sign);
  [[nodiscard]] std::vector<std::byte> input_bytes() const;
  [[nodiscard]] Stretch expected_stretch() const { return case_.found.value_or(Stretch{case_.select.first, count()}); }
  void expect_accurate() const;

  Scalar scalar_;
  Request request_;
  Case case_;
  StoredMatrix a_;
  std::optional<StoredMatrix> b_;
  StoredMatrix values_;
  StoredMatrix vectors_;
  std::vector<std::byte> inputs_before_;
};

class Batch {
 public:
  Batch(const Scalar& scalar, const std::vector<Case>& cases, const Request& request = {});

  /// With a factor for each problem, B is left out unless verification needs it.
  Report solve(Solver& solver, std::span<const Factor> factors = {});
  Factorisation factorise(Solver& solver);

  /// Every problem ended as expected, with accurate or NaN outputs, and nothing else was written.
  void expect_correct(const Report& report) const;

  [[nodiscard]] const StoredCase& operator[](std::size_t k) const { return cases_[k]; }

 private:
  template <class T>
  std::vector<Problem<T>> problems();

  Scalar scalar_;
  Request request_;
  std::vector<StoredCase> cases_;
};

}  // namespace batcheig::test
