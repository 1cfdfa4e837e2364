#include "tests/support/stored_stack.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/check_stack.hpp"
#include "tests/support/gates.hpp"

namespace batcheig::test {
namespace {

GuardedBytes word_for_each(const StackShape& shape) {
  return {shape.count * sizeof(std::int32_t), 3 * sizeof(std::int32_t), shape.memory};
}

}  // namespace

std::vector<Member> random_members(Generator& random, const std::vector<Index>& orders) {
  std::vector<Member> members;
  for (const Index n : orders) {
    // The spectrum of a dense matrix lies within about 3 of zero, and this is much cheaper than one that is prescribed.
    Matrix b = random.dense(n);
    for (Index i = 0; i < n; ++i) b(i, i) = std::abs(b(i, i)) + 6;
    members.push_back({random.dense(n), std::move(b), static_cast<std::int32_t>(n)});
  }
  return members;
}

StoredStack::StoredStack(const Scalar& scalar, const StackShape& shape, const Request& request)
    : scalar_(scalar),
      shape_(shape),
      request_(request),
      a_(scalar, shape.count, {shape.n, shape.n}, shape.input_layout, shape.shares_a ? Spacing::shared : shape.spacing,
         shape.memory),
      b_(scalar, shape.count, {shape.n, shape.n}, shape.input_layout, shape.shares_b ? Spacing::shared : shape.spacing,
         shape.memory),
      values_(scalar.real(), shape.count, {room(), 1}, Layout::column_major, shape.spacing, shape.memory),
      vectors_(scalar, shape.count, {shape.n, room()}, shape.output_layout, shape.spacing, shape.memory),
      sizes_(word_for_each(shape)),
      pair_counts_(word_for_each(shape)),
      statuses_(word_for_each(shape)) {}

Index StoredStack::room() const { return std::min(shape_.select.last, shape_.n) - shape_.select.first; }

Request StoredStack::request_on(void* stream) const {
  Request request = request_;
  request.stream = stream;
  return request;
}

void StoredStack::load(const std::vector<Member>& members) {
  ASSERT_EQ(std::ssize(members), shape_.count);
  const std::initializer_list<GuardedBytes*> arrays{&a_, &b_, &values_, &vectors_, &sizes_, &pair_counts_, &statuses_};
  for (GuardedBytes* array : arrays) array->clear();
  expected_.clear();
  for (Index k = 0; const Member& member : members) {
    if (k == 0 || !shape_.shares_a) store(a_, k, member.a);
    if (k == 0 || !shape_.shares_b) store(b_, k, member.b);
    std::memcpy(&sizes_.bytes()[k * sizeof(member.size)], &member.size, sizeof(member.size));
    std::memcpy(&pair_counts_.bytes()[k * sizeof(member.size)], &member.pair_count, sizeof(member.size));
    const Index available = std::clamp<Index>(member.size - shape_.select.first, 0, room());
    const Index pairs = shape_.has_pair_counts && member.size != 0 ? member.pair_count : available;
    const bool writes = member.expected != Status::invalid_size;
    expected_.push_back({writes ? member.size : 0, writes ? pairs : 0, member.expected});
    ++k;
  }
  for (GuardedBytes* array : arrays) array->upload();
}

void StoredStack::store(StridedArray& array, Index k, const Matrix& matrix) const {
  for (Index j = 0; j < matrix.rows(); ++j) {
    for (Index i = j; i < matrix.rows(); ++i) {
      shape_.triangle == Triangle::lower ? array.set(k, i, j, matrix(i, j)) : array.set(k, j, i, matrix(j, i));
    }
  }
}

/// After rounding, which is the problem by which the solver must be judged.
Matrix StoredStack::stored(const StridedArray& array, Index k) const {
  return hermitian(expected_[k].n, [&](Index i, Index j) {
    return shape_.triangle == Triangle::lower ? array.get(k, i, j) : std::conj(array.get(k, j, i));
  });
}

std::vector<Factor> StoredStack::factorise(Solver& solver) const {
  return core::with_scalar_type(scalar_.type, [&]<class T>(T) {
    Stack<T> with_b = stack<T>();
    with_b.b = b_.view<const T>();
    std::vector<Problem<T>> problems;
    for (Index k = 0; k < (shape_.shares_b ? 1 : shape_.count); ++k) {
      problems.emplace_back(core::problem_of(with_b, k)).b.n = expected_[k].n;
    }
    return solver.factorise(problems).factors;
  });
}

std::size_t StoredStack::workspace_bytes(Solver& solver) const {
  return core::with_scalar_type(scalar_.type, [&]<class T>(T) { return solver.workspace_bytes(stack<T>(), request_); });
}

void StoredStack::enqueue(Solver& solver, void* stream, Workspace workspace) {
  core::with_scalar_type(scalar_.type,
                         [&]<class T>(T) { solver.enqueue(stack<T>(), statuses(), request_on(stream), workspace); });
}

Report StoredStack::solve(Solver& solver, void* stream) {
  return core::with_scalar_type(scalar_.type,
                                [&]<class T>(T) { return solver.solve_batch(stack<T>(), request_on(stream)); });
}

Report StoredStack::solve_as_list(Solver& solver, const std::vector<Index>& order) {
  return core::with_scalar_type(scalar_.type, [&]<class T>(T) {
    std::vector<Problem<T>> problems;
    for (const Index k : order) problems.push_back(core::problem_of(stack<T>(), k));
    return solver.solve_batch(problems, request_);
  });
}

void StoredStack::download() {
  EXPECT_FALSE(a_.download() || b_.download() || sizes_.download() || pair_counts_.download())
      << "an input was written";
  values_.download();
  vectors_.download();
  statuses_.download();
  EXPECT_TRUE(statuses_.margins_are_intact());
  EXPECT_TRUE(values_.is_untouched_outside([&](Index k) { return StridedArray::Extent(expected_[k].room, 1); }));
  EXPECT_TRUE(vectors_.is_untouched_outside([&](Index k) {
    return StridedArray::Extent(expected_[k].n, request_.eigenvalues_only ? 0 : expected_[k].room);
  }));
}

std::vector<std::byte> StoredStack::outputs() {
  download();
  std::vector<std::byte> all;
  for (const std::span bytes : {values_.bytes(), vectors_.bytes(), statuses_.bytes()}) {
    all.insert(all.end(), bytes.begin(), bytes.end());
  }
  return all;
}

void StoredStack::expect_correct() {
  download();
  for (Index k = 0; k < shape_.count; ++k) {
    Status status{};
    std::memcpy(&status, &statuses_.bytes()[k * sizeof(Status)], sizeof(Status));
    EXPECT_STREQ(to_string(status), to_string(expected_[k].status)) << "problem " << k;
    expect_pairs(k, expected_[k].status == Status::ok ? expected_[k].room : 0);
  }
}

void StoredStack::expect_correct(const Report& report) {
  download();
  ASSERT_EQ(std::ssize(report), shape_.count);
  for (Index k = 0; k < shape_.count; ++k) {
    ASSERT_STREQ(to_string(report[k].status), to_string(expected_[k].status)) << "problem " << k;
    if (!shape_.select.by_value) {
      ASSERT_EQ(report[k].found, report[k].status == Status::ok ? expected_[k].room : 0);
    }
    expect_pairs(k, report[k].found);
  }
}

/// The rest of its room must be NaN.
void StoredStack::expect_pairs(Index k, Index found) const {
  const auto [n, room, status] = expected_[k];
  SCOPED_TRACE(testing::Message() << "problem " << k << " of order " << n << ", with room for " << room << " pairs");
  const Index rows = request_.eigenvalues_only ? 0 : n;
  for (Index j = found; j < room; ++j) {
    ASSERT_TRUE(std::isnan(values_.get(k, j, 0).real()));
    for (Index i = 0; i < rows; ++i) ASSERT_TRUE(std::isnan(vectors_.get(k, i, j).real()));
  }
  if (found == 0) return;

  const Eigenpairs pairs{shape_.select.first, sequence(found, [&](Index j) { return values_.get(k, j, 0).real(); }),
                         tabulate(n, rows == 0 ? 0 : found, [&](Index i, Index j) { return vectors_.get(k, i, j); })};
  EXPECT_TRUE(
      passes_gates(stored(a_, k), shape_.has_b ? stored(b_, k) : identity(n), pairs, scalar_.epsilon, request_.type));
}

}  // namespace batcheig::test
