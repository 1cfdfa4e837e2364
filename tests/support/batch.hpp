// Problems as a test describes them, and a batch that stores, solves and judges them.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "batcheig/batcheig.hpp"
#include "tests/support/matrix.hpp"
#include "tests/support/scalar.hpp"
#include "tests/support/stored_matrix.hpp"

namespace batcheig::test {

/// The solver is given 2^a D A D and 2^b D B D, with D = diag(2^rows[i]), and its answer is scaled back before it is
/// judged. That is exact, and keeps the judging clear of overflow.
struct Exponents {
  int a = 0;
  int b = 0;  ///< Even.
  std::vector<int> rows{};

  [[nodiscard]] int row(Index i) const { return rows.empty() ? 0 : rows[i]; }
};

struct Failure {
  Status status = Status::ok;
  Stage stage = Stage::none;
  int minor = 0;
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
};

/// One case in memory. The triangle that is not named holds NaN, and the diagonal has an imaginary part.
class StoredCase {
 public:
  StoredCase(const Scalar& scalar, Case description);

  template <class T>
  [[nodiscard]] Problem<T> problem() {
    return {.a = a_.view<const T>(),
            .b = b_ ? b_->view<const T>() : MatrixView<const T>{},
            .triangle = case_.triangle,
            .select = case_.select,
            .values = values_.view<Real<T>>().data,
            .vectors = vectors_.view<T>()};
  }

  void download();
  void expect_correct(const ProblemReport& report) const;
  [[nodiscard]] bool has_same_bits(const StoredCase& other) const;

 private:
  [[nodiscard]] Index n() const { return case_.a.rows(); }
  [[nodiscard]] Index count() const;
  StoredMatrix store_input(Matrix& matrix, const Storage& storage, int exponent);
  [[nodiscard]] std::vector<std::byte> input_bytes() const;
  void expect_accurate() const;

  Scalar scalar_;
  Case case_;
  StoredMatrix a_;
  std::optional<StoredMatrix> b_;
  StoredMatrix values_;
  StoredMatrix vectors_;
  std::vector<std::byte> inputs_before_;
};

class Batch {
 public:
  Batch(const Scalar& scalar, const std::vector<Case>& cases);

  Report solve(Solver& solver);

  /// Every problem ended as expected, with accurate or NaN outputs, and nothing else was written.
  void expect_correct(const Report& report) const;

  [[nodiscard]] const StoredCase& operator[](std::size_t k) const { return cases_[k]; }

 private:
  Scalar scalar_;
  std::vector<StoredCase> cases_;
};

}  // namespace batcheig::test
