// A view of consecutive problems in a list of stacks. It may begin and end in the middle of a stack.
#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <span>
#include <utility>

#include "core/stack.hpp"

namespace batcheig::core {

/// Sizes count problems. Iterating gives each stack, trimmed to the view, by value.
class StackSpan {
 public:
  class Iterator {
   public:
    using value_type = Stack;
    using difference_type = std::ptrdiff_t;

    Iterator() = default;
    Iterator(const StackSpan& span, std::size_t k) : span_(&span), k_(k) {}

    Stack operator*() const { return span_->stack(k_); }
    Iterator& operator++() { return *this = {*span_, k_ + 1}; }
    Iterator operator++(int) { return {*span_, k_++}; }
    bool operator==(const Iterator&) const = default;

   private:
    const StackSpan* span_ = nullptr;
    std::size_t k_ = 0;
  };

  StackSpan() = default;

  explicit StackSpan(std::span<const Stack> stacks) : stacks_(stacks) {
    for (const Stack& stack : stacks) size_ += stack.count;
  }

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] std::size_t stack_count() const { return stacks_.size(); }

  [[nodiscard]] Stack stack(std::size_t k) const {
    const std::size_t before = k == 0 ? left_out_before_ : 0;
    const std::size_t after = k + 1 == stacks_.size() ? left_out_after_ : 0;
    return before + after == 0 ? stacks_[k] : stacks_[k].part(before, stacks_[k].count - before - after);
  }

  [[nodiscard]] Stack front() const { return stack(0); }
  [[nodiscard]] Stack back() const { return stack(stacks_.size() - 1); }

  [[nodiscard]] Iterator begin() const { return {*this, 0}; }
  [[nodiscard]] Iterator end() const { return {*this, stacks_.size()}; }

  /// Calls visit(stack, whether it shares the B of the one before it). Unlike iterating, it copies only the two ends.
  template <class Visit>
  void for_each(Visit visit) const {
    if (empty()) return;
    const Stack first = front();
    visit(first, false);
    const Stack* previous = &first;
    for (std::size_t k = 1; k + 1 < stacks_.size(); previous = &stacks_[k++])
      visit(stacks_[k], share_b(*previous, stacks_[k]));
    if (stacks_.size() == 1) return;
    const Stack last = back();
    visit(last, share_b(*previous, last));
  }

  /// Removes at most this many problems from the front, and returns them.
  StackSpan take_front(std::size_t problems) {
    if (problems >= size_) return std::exchange(*this, {});
    if (problems == 0) return {};
    std::size_t k = 0;
    std::size_t within = left_out_before_ + problems;
    while (within > stacks_[k].count) within -= stacks_[k++].count;
    return split(k, within, problems);
  }

  /// Removes at most this many problems from the back, and returns them.
  StackSpan take_back(std::size_t problems) {
    if (problems >= size_) return std::exchange(*this, {});
    if (problems == 0) return {};
    std::size_t k = stacks_.size() - 1;
    std::size_t beyond = left_out_after_ + problems;
    while (beyond >= stacks_[k].count) beyond -= stacks_[k--].count;
    return std::exchange(*this, split(k, stacks_[k].count - beyond, size_ - problems));
  }

  [[nodiscard]] StackSpan first(std::size_t problems) const { return StackSpan(*this).take_front(problems); }

 private:
  /// Returns the front, which has `problems` in all and ends after `within` >= 1 of those of stack k. Keeps the rest.
  StackSpan split(std::size_t k, std::size_t within, std::size_t problems) {
    StackSpan front = *this;
    front.stacks_ = stacks_.first(k + 1);
    front.left_out_after_ = stacks_[k].count - within;
    front.size_ = problems;

    const bool between_stacks = front.left_out_after_ == 0;
    stacks_ = stacks_.subspan(between_stacks ? k + 1 : k);
    left_out_before_ = between_stacks ? 0 : within;
    size_ -= problems;
    return front;
  }

  std::span<const Stack> stacks_;
  std::size_t left_out_before_ = 0;  ///< Problems of the first stack.
  std::size_t left_out_after_ = 0;   ///< Problems of the last.
  std::size_t size_ = 0;
};

static_assert(std::forward_iterator<StackSpan::Iterator>);

}  // namespace batcheig::core
