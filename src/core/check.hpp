// From a caller's problem to a task. This runs for every problem of every call, so it is inline and its
// messages are made out of line.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "batcheig/problem.hpp"
#include "core/task.hpp"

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
  [[noreturn]] void selection(Index first, Index last, Index n) const;
};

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

/// Checks problem number `index`, and appends its task unless it selects nothing. Throws InvalidProblem.
template <class T>
inline void append_task(const Problem<T>& problem, std::size_t index, std::vector<Task>& tasks) {
  const Refusal refuse{index};
  const Index n = problem.a.n;
  if (n < 0) refuse.number(a_fields.n, n, "at least", 0);
  if (n > max_order) refuse.number(a_fields.n, n, "at most", max_order);
  check_matrix(problem.a, n, n, a_fields, refuse);
  if (!is_left_out(problem.b)) check_matrix(problem.b, n, n, b_fields, refuse);
  if (problem.triangle != Triangle::lower && problem.triangle != Triangle::upper) {
    refuse.enumerator("triangle", static_cast<std::int32_t>(problem.triangle));
  }

  const Index first = problem.select.first;
  const Index last = problem.select.last == Selection::to_end ? n : problem.select.last;
  if (first < 0 || first > last || last > n) refuse.selection(first, last, n);
  if (first == last) return;

  check_pointer(problem.values, "values", refuse);
  check_matrix(problem.vectors, n, last - first, vectors_fields, refuse);

  Task& task = tasks.emplace_back();
  task.a = as_lower_triangle(problem.a, problem.triangle);
  task.b = as_lower_triangle(problem.b, problem.triangle);
  task.vectors.data = problem.vectors.data;
  task.vectors.ld = problem.vectors.ld;
  task.vectors.transposed = problem.vectors.layout == Layout::row_major;
  task.values = problem.values;
  task.n = static_cast<std::int32_t>(n);
  task.first = static_cast<std::int32_t>(first);
  task.count = static_cast<std::int32_t>(last - first);
  task.index = static_cast<std::uint32_t>(index);
}

}  // namespace batcheig::core
