// The problems of one row, and room for their solutions.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include "array.hpp"
#include "batcheig/stack.hpp"
#include "scalar.hpp"
#include "shape.hpp"

namespace bench {

/// One problem's sizes, and where it starts in the arrays of its batch. Every matrix has n as its leading dimension.
struct Slot {
  int index = 0;
  int n = 0;
  int m = 0;  ///< The number of pairs wanted.
  std::size_t matrix = 0;
  std::size_t values = 0;
  std::size_t vectors = 0;

  [[nodiscard]] std::size_t matrix_size() const { return static_cast<std::size_t>(n) * n; }
  [[nodiscard]] std::size_t vectors_size() const { return static_cast<std::size_t>(n) * m; }
};

/// B is the identity plus a random Hermitian matrix of about this norm.
inline constexpr double b_spread = 0.8;
inline constexpr double b_condition = (1 + b_spread) / (1 - b_spread);

/// Both triangles are filled. Without a B, `b` holds the identity for the checks.
template <class T>
struct Batch {
  std::vector<Slot> slots;
  Array<T> a;
  Array<T> b;
  Flags flags{};

  [[nodiscard]] double condition() const { return flags.has_b ? b_condition : 1; }
};

/// A batch in host memory for the checks, and at `home`, where the timed calls find it and leave their results.
template <class T>
class Inputs {
 public:
  Inputs(Batch<T> batch, Memory home) : on_host_(std::move(batch)) {
    if (home == Memory::host) return;
    uploaded_ = {on_host_.slots, on_host_.a.copy_in(home), on_host_.b.copy_in(home), on_host_.flags};
  }

  [[nodiscard]] Memory home() const { return uploaded_ ? Memory::device : Memory::host; }
  [[nodiscard]] const Batch<T>& on_host() const { return on_host_; }
  [[nodiscard]] const Batch<T>& at_home() const { return uploaded_ ? *uploaded_ : on_host_; }

 private:
  Batch<T> on_host_;
  std::optional<Batch<T>> uploaded_;
};

template <class T>
struct Solution {
  Solution(const std::vector<Slot>& slots, Memory memory)
      : values(slots.back().values + slots.back().m, memory),
        vectors(slots.back().vectors + slots.back().vectors_size(), memory) {}

  Array<Real<T>> values;
  Array<T> vectors;
};

/// In host memory. The entries of A are uniform in (-1, 1). The same sizes always give the same matrices.
template <class T>
Batch<T> make_batch(const std::vector<Size>& sizes, Flags flags = {});

template <class T>
std::vector<batcheig::Problem<T>> describe_problems(const Batch<T>& batch, Solution<T>& solution) {
  std::vector<batcheig::Problem<T>> problems;
  problems.reserve(batch.slots.size());
  for (const Slot& slot : batch.slots) {
    problems.push_back({.a = {batch.a.data() + slot.matrix, slot.n, slot.n},
                        .b = {batch.b.data() + slot.matrix, slot.n, slot.n},
                        .select = batcheig::lowest(slot.m),
                        .values = solution.values.data() + slot.values,
                        .vectors = {solution.vectors.data() + slot.vectors, slot.n, slot.n}});
    if (!batch.flags.has_b) problems.back().b = {};
  }
  return problems;
}

/// Nothing unless all the problems have the same sizes.
template <class T>
std::optional<batcheig::Stack<T>> describe_stack(const Batch<T>& batch, Solution<T>& solution) {
  const batcheig::Index n = batch.slots.front().n;
  const batcheig::Index m = batch.slots.front().m;
  if (std::ranges::any_of(batch.slots, [&](const Slot& slot) { return slot.n != n || slot.m != m; })) return {};
  using Input = batcheig::StackView<const T>;
  return batcheig::Stack<T>{.count = std::ssize(batch.slots),
                            .n = n,
                            .a = {batch.a.data(), n, n * n},
                            .b = batch.flags.has_b ? Input{batch.b.data(), n, n * n} : Input{},
                            .select = batcheig::lowest(m),
                            .values = solution.values.data(),
                            .values_stride = m,
                            .vectors = {solution.vectors.data(), n, n * m}};
}

std::vector<Slot> largest_first(std::vector<Slot> slots);

}  // namespace bench
