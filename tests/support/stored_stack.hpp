// A stack as a test describes it, and the arrays in which it is stored, solved and judged.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "batcheig/batcheig.hpp"
#include "tests/support/generator.hpp"
#include "tests/support/strided_array.hpp"

namespace batcheig::test {

struct StackShape {
  Index count = 0;
  Index n = 0;
  Selection select{};  ///< An interval must have no lower end.
  Memory memory = Memory::device;
  Spacing spacing = Spacing::padded;
  Triangle triangle = Triangle::lower;
  Layout input_layout = Layout::column_major;
  Layout output_layout = Layout::column_major;
  bool has_b = true;
  bool shares_a = false;  ///< That of the first member.
  bool shares_b = false;
  bool has_sizes = false;
  bool has_pair_counts = false;
};

/// One problem of a stack. Its matrices go into the leading rows and columns.
struct Member {
  Matrix a{};
  Matrix b{};
  std::int32_t size = 0;
  std::int32_t pair_count = 0;
  Status expected = Status::ok;
};

/// Random and well conditioned, with these orders. An order of zero has no matrices.
std::vector<Member> random_members(Generator& random, const std::vector<Index>& orders);

class StoredStack {
 public:
  StoredStack(const Scalar& scalar, const StackShape& shape, const Request& request = {});

  /// Replaces the problems where they are, and clears the outputs. Only the named triangles are written.
  void load(const std::vector<Member>& members);

  /// The factors of the members' B, or of the one that they share.
  [[nodiscard]] std::vector<Factor> factorise(Solver& solver) const;
  void use(std::vector<Factor> factors) { factors_ = std::move(factors); }

  [[nodiscard]] std::size_t workspace_bytes(Solver& solver) const;
  void enqueue(Solver& solver, void* stream = nullptr, Workspace workspace = {});
  Report solve(Solver& solver, void* stream = nullptr);

  /// As a list of these members, in this order.
  Report solve_as_list(Solver& solver, const std::vector<Index>& order);

  // Each of these three first waits for the legacy stream.

  /// Every problem of an enqueue ended as expected, with accurate or NaN outputs, and nothing else was written.
  void expect_correct();

  /// The same for a blocking call.
  void expect_correct(const Report& report);

  /// The bytes of the values, the vectors and the statuses.
  std::vector<std::byte> outputs();

  template <class T>
  [[nodiscard]] Stack<T> stack() const {
    const bool reads_b = shape_.has_b && (factors_.empty() || request_.verify);
    return {.count = shape_.count,
            .n = shape_.n,
            .a = a_.view<const T>(),
            .b = reads_b ? b_.view<const T>() : StackView<const T>{},
            .factors = factors_.empty() ? nullptr : factors_.data(),
            .factor_count = std::ssize(factors_),
            .triangle = shape_.triangle,
            .select = shape_.select,
            .values = values_.data<Real<T>>(),
            .values_stride = values_.view<Real<T>>().stride,
            .vectors = request_.eigenvalues_only ? StackView<T>{} : vectors_.view<T>(),
            .sizes = shape_.has_sizes ? sizes_.data<std::int32_t>() : nullptr,
            .pair_counts = shape_.has_pair_counts ? pair_counts_.data<std::int32_t>() : nullptr};
  }

  [[nodiscard]] Status* statuses() const { return statuses_.data<Status>(); }

 private:
  /// What problem k should have written.
  struct Expected {
    Index n = 0;
    Index room = 0;
    Status status = Status::ok;
  };

  [[nodiscard]] Index room() const;
  [[nodiscard]] Request request_on(void* stream) const;
  void store(StridedArray& array, Index k, const Matrix& matrix) const;
  [[nodiscard]] Matrix stored(const StridedArray& array, Index k) const;
  void download();
  void expect_pairs(Index k, Index found) const;

  Scalar scalar_;
  StackShape shape_;
  Request request_;
  StridedArray a_;
  StridedArray b_;
  StridedArray values_;
  StridedArray vectors_;
  GuardedBytes sizes_;
  GuardedBytes pair_counts_;
  GuardedBytes statuses_;
  std::vector<Factor> factors_;
  std::vector<Expected> expected_;
};

}  // namespace batcheig::test
