// Objects that are used again once their last owner has let go, so that a warm call allocates nothing.
#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <vector>

#include "core/reuse.hpp"
#include "dispatch/process.hpp"

namespace batcheig::api {

template <class T>
class Recycler {
 public:
  /// In the state in which it was left, unless it is new. One for very many records is not kept.
  template <class... Arguments>
  std::shared_ptr<T> take(std::size_t records, const Arguments&... arguments) {
    if (records > core::most_kept_records) return std::make_shared<T>(arguments...);
    const std::lock_guard lock(mutex_);
    for (const std::shared_ptr<T>& kept : kept_) {
      if (kept.use_count() > 1) continue;
      // Unlike reading the count, lowering it orders this thread after the last owner.
      std::shared_ptr<T>(kept).reset();
      return kept;
    }
    auto made = std::make_shared<T>(arguments...);
    if (kept_.size() < most_kept) kept_.push_back(made);
    return made;
  }

  void clear() {
    const std::lock_guard lock(mutex_);
    kept_.clear();
  }

 private:
  static constexpr std::size_t most_kept = 64;

  dispatch::ForkSafeMutex mutex_;
  std::vector<std::shared_ptr<T>> kept_;
};

}  // namespace batcheig::api
