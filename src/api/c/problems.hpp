// The problems of a C batch: a stack for as long as the caller's settings allow, and otherwise a list.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <vector>

#include "batcheig/factor.hpp"
#include "batcheig/stack.hpp"
#include "core/check_stack.hpp"

struct batcheig_factor : batcheig::Factor {};

namespace batcheig::c {

template <class T>
class Problems {
 public:
  /// The pairs that a strided call gave a problem room for. That holds for as long as it keeps those outputs.
  struct Room {
    const void* values = nullptr;
    Index pairs = 0;
  };

  [[nodiscard]] std::size_t size() const { return stack ? static_cast<std::size_t>(stack->count) : list_.size(); }

  void make_stack(const Stack<T>& problems) {
    make_list(0);
    stack = problems;
    stack_room = problems.select.last;
  }

  /// Of blank problems.
  void make_list(std::size_t count) {
    list_.assign(count, {});
    rooms.clear();
    stack.reset();
  }

  /// Empty while there is a stack.
  [[nodiscard]] const std::vector<Problem<T>>& list() const { return list_; }

  /// Turns a stack into a list.
  std::vector<Problem<T>>& as_list() {
    if (!stack) return list_;
    if (stack->sizes != nullptr || stack->pair_counts != nullptr) {
      throw std::invalid_argument("a stack with sizes is for batcheig_enqueue only, and cannot become a list");
    }
    core::check_counts_and_strides(*stack);
    list_.resize(size());
    rooms.resize(size());
    for (std::size_t k = 0; k < list_.size(); ++k) {
      list_[k] = core::problem_of(*stack, static_cast<Index>(k));
      rooms[k] = {list_[k].values, stack_room};
    }
    stack.reset();
    return list_;
  }

  /// One that all problems share, one for each, or none.
  void set_stack_factors(std::span<const batcheig_factor* const> handles) {
    factors_.resize(handles.size());
    std::ranges::transform(handles, factors_.begin(), [](const batcheig_factor* handle) {
      // The batch does not own its factors, so this pointer has no owner.
      return Factor({std::shared_ptr<void>(), handle->contents()});
    });
    stack->factors = handles.empty() ? nullptr : factors_.data();
    stack->factor_count = std::ssize(handles);
  }

  void set_each_factor(std::span<const batcheig_factor* const> handles) {
    if (stack && std::ranges::count(handles, nullptr) == 0) return set_stack_factors(handles);
    for (std::size_t k = 0; Problem<T> & problem : as_list()) problem.factor = handles[k++];
  }

  std::optional<Stack<T>> stack;
  Index stack_room = 0;
  std::vector<Room> rooms;  ///< One for each problem of a list that came from strided arrays.

 private:
  std::vector<Problem<T>> list_;
  std::vector<Factor> factors_;  ///< Those of the stack, or of the list that it became.
};

}  // namespace batcheig::c
