// From a caller's problem to a checked stack of one. This runs for every problem of a list, so it is inline, and
// its messages are made out of line.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "batcheig/problem.hpp"
#include "core/factor.hpp"
#include "core/settings.hpp"
#include "core/stack.hpp"

namespace batcheig::core {

/// The names of one matrix's fields, for messages.
struct MatrixFields {
  const char* data;
  const char* n;
  const char* ld;
  const char* layout;
};
inline constexpr MatrixFields a_fields{"a.data", "a.n", "a.ld", "a.layout"};
inline constexpr MatrixFields b_fields{"b.data", "b.n", "b.ld", "b.layout"};
inline constexpr MatrixFields vectors_fields{"vectors.data", "vectors.n", "vectors.ld", "vectors.layout"};

/// Throws InvalidProblem about one problem of a batch.
struct Refusal {
  std::size_t problem;

  [[noreturn]] void pointer(const char* field, const void* value) const;
  [[noreturn]] void number(const char* field, Index value, const char* relation, Index bound) const;
  [[noreturn]] void enumerator(const char* field, std::int32_t value) const;
  [[noreturn]] void in_place() const;
  [[noreturn]] void selection(Index first, Index last, Index n) const;
};

/// Throws std::invalid_argument unless `count` problems can be at `problems`.
void check_batch(const void* problems, std::size_t count);

/// Puts what a call asks for into its settings. Throws std::invalid_argument.
void apply_request(const Request& request, Settings& settings);

/// What the problems of one call are checked against.
struct Checker {
  const Settings& settings;
  Backend backend;  ///< `automatic` if the solver may use either.
};

Interval check_interval(const Selection& select, Refusal refuse);

/// Its order is checked if `n` is given.
const Factor* check_factor(const batcheig::Factor& factor, std::optional<Index> n, bool has_b, const Checker& checker,
                           Refusal refuse);

template <class T>
inline void check_pointer(const T* pointer, const char* field, Refusal refuse) {
  if (pointer == nullptr || reinterpret_cast<std::uintptr_t>(pointer) % alignof(T) != 0) refuse.pointer(field, pointer);
}

template <class T>
inline void check_matrix(const MatrixView<T>& matrix, Index rows, Index columns, const MatrixFields& fields,
                         Refusal refuse) {
  if (rows > 0) check_pointer(matrix.data, fields.data, refuse);
  if (matrix.n != rows) refuse.number(fields.n, matrix.n, "equal to a.n,", rows);
  if (matrix.layout != Layout::column_major && matrix.layout != Layout::row_major) {
    refuse.enumerator(fields.layout, static_cast<std::int32_t>(matrix.layout));
  }
  const Index extent = matrix.layout == Layout::column_major ? rows : columns;
  if (matrix.ld < extent) refuse.number(fields.ld, matrix.ld, "at least", extent);
}

template <class T>
constexpr bool is_left_out(const MatrixView<T>& matrix) {
  return matrix.data == nullptr && matrix.n == 0 && matrix.ld == 0;
}

/// The upper triangle is the conjugate transpose of the lower, and row-major order is one more transposition.
template <class T>
constexpr HermitianInput as_lower_triangle(const MatrixView<const T>& matrix, Triangle triangle) {
  const bool upper = triangle == Triangle::upper;
  const bool row_major = matrix.layout == Layout::row_major;
  return {.data = matrix.data, .ld = matrix.ld, .transposed = upper != row_major, .conjugated = upper};
}

template <class T>
constexpr MatrixOutput as_output(const MatrixView<T>& matrix) {
  return {.data = matrix.data, .ld = matrix.ld, .transposed = matrix.layout == Layout::row_major};
}

inline void check_order(Index n, const char* field, Refusal refuse) {
  if (n < 0) refuse.number(field, n, "at least", 0);
  if (n > max_order) refuse.number(field, n, "at most", max_order);
}

inline void check_triangle(Triangle triangle, Refusal refuse) {
  if (triangle != Triangle::lower && triangle != Triangle::upper) {
    refuse.enumerator("triangle", static_cast<std::int32_t>(triangle));
  }
}

/// For Goal::factors, which looks at B alone.
template <class T>
inline std::optional<Stack> check_b(const Problem<T>& problem, std::size_t index) {
  const Refusal refuse{index};
  const Index n = problem.b.n;
  check_order(n, b_fields.n, refuse);
  check_matrix(problem.b, n, n, b_fields, refuse);
  check_triangle(problem.triangle, refuse);
  if (n == 0) return {};

  Stack stack;
  stack.b = as_lower_triangle(problem.b, problem.triangle);
  stack.n = stack.pairs = static_cast<std::int32_t>(n);
  stack.index = static_cast<std::uint32_t>(index);
  return stack;
}

/// Checks problem number `index`. Returns nothing if it selects no pair. Throws InvalidProblem.
template <class T>
inline std::optional<Stack> check_problem(const Problem<T>& problem, std::size_t index, const Checker& checker) {
  if (checker.settings.goal == Goal::factors) return check_b(problem, index);
  const Refusal refuse{index};
  const Index n = problem.a.n;
  check_order(n, a_fields.n, refuse);
  check_matrix(problem.a, n, n, a_fields, refuse);
  if (!is_left_out(problem.b)) check_matrix(problem.b, n, n, b_fields, refuse);
  check_triangle(problem.triangle, refuse);

  const Selection& select = problem.select;
  const Interval interval = select.by_value ? check_interval(select, refuse) : Interval{};
  const Index first = select.first;
  const Index last = select.by_value || select.last == Selection::to_end ? std::min(select.last, n) : select.last;
  // An order of zero skips a problem, whatever range it shares with the others.
  if (first < 0 || first > select.last || (n > 0 && (first > last || last > n))) refuse.selection(first, last, n);
  if (first == last || n == 0) return {};

  const Factor* const factor =
      problem.factor == nullptr ? nullptr : check_factor(*problem.factor, n, !is_left_out(problem.b), checker, refuse);
  const bool reads_b = factor == nullptr || checker.settings.verify;
  const bool wants_vectors = checker.settings.goal == Goal::eigenpairs;
  check_pointer(problem.values, "values", refuse);
  if (wants_vectors) check_matrix(problem.vectors, n, last - first, vectors_fields, refuse);
  if (wants_vectors &&
      (problem.vectors.data == problem.a.data || (reads_b && problem.vectors.data == problem.b.data))) {
    refuse.in_place();
  }

  return Stack{.a = as_lower_triangle(problem.a, problem.triangle),
               .b = reads_b ? as_lower_triangle(problem.b, problem.triangle) : HermitianInput{},
               .vectors = wants_vectors ? as_output(problem.vectors) : MatrixOutput{},
               .values = {problem.values},
               .factor = factor,
               .interval = interval,
               .n = static_cast<std::int32_t>(n),
               .first = static_cast<std::int32_t>(first),
               .pairs = static_cast<std::int32_t>(last - first),
               .index = static_cast<std::uint32_t>(index)};
}

}  // namespace batcheig::core
