// CUDA graphs of the calls that a program repeats, as the steps of an iteration do.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "cuda/runtime/runtime.hpp"

namespace batcheig::cuda {

/// Any number of threads may use it at once. Its GPU must be current.
class GraphCache {
 public:
  using Key = std::vector<std::int64_t>;

  /// Does what enqueue(stream) does, which must depend on the key alone. A graph costs as much as many calls, so it is
  /// made only for a key that comes back.
  template <class Enqueue>
  void launch(Key key, void* stream, const Enqueue& enqueue) {
    const std::shared_ptr<Entry> entry = find_or_add(std::move(key));
    if (entry == nullptr) return enqueue(stream);
    // CUDA does not let two threads launch one graph at once.
    const std::lock_guard lock(entry->mutex);
    if (entry->graph == nullptr) entry->graph = std::make_unique<runtime::Graph>(std::cref(enqueue));
    entry->graph->launch(stream);
  }

  [[nodiscard]] bool empty() const { return entries_.empty(); }
  void clear() { entries_.clear(); }

 private:
  static constexpr std::size_t most_entries = 64;

  struct Entry {
    Key key;
    std::mutex mutex;
    std::unique_ptr<runtime::Graph> graph;
  };

  /// Null if the key is new.
  std::shared_ptr<Entry> find_or_add(Key key) {
    const std::lock_guard lock(mutex_);
    const auto found = std::ranges::find_if(entries_, [&](const auto& entry) { return entry->key == key; });
    if (found != entries_.end()) {
      entries_.splice(entries_.begin(), entries_, found);
      return entries_.front();
    }
    if (entries_.size() == most_entries) entries_.pop_back();
    entries_.emplace_front(std::make_shared<Entry>())->key = std::move(key);
    return nullptr;
  }

  std::mutex mutex_;
  std::list<std::shared_ptr<Entry>> entries_;  ///< The most recently used first.
};

}  // namespace batcheig::cuda
