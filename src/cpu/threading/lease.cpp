#include "cpu/threading/lease.hpp"

#include <pthread.h>

#include <algorithm>
#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <new>
#include <vector>

#include "cpu/threading/blas_runtime.hpp"
#include "cpu/threading/cores.hpp"

namespace batcheig::cpu {
namespace {

class Budget {
 public:
  /// Never destroyed, so that a static destructor may still solve.
  static Budget& of_process() {
    static auto* const budget = new Budget;
    return *budget;
  }

  /// First come, first served, or a stream of small requests would starve a large one.
  Core* take(int wanted) {
    std::unique_lock lock(mutex_);
    if (cores_.empty()) cores_ = std::vector<Core>(core_count());
    const std::uint64_t ticket = next_ticket_++;
    changed_.wait(lock, [&] { return ticket == now_serving_ && in_use_ + wanted <= core_count(); });
    const int most = blas::prepare_for_threads(in_use_ + wanted);
    const int granted = std::min(wanted, most);
    changed_.wait(lock, [&] { return in_use_ + granted <= most; });
    ++now_serving_;
    changed_.notify_all();
    if (granted == 0) throw std::bad_alloc();
    if (in_use_ == 0) blas::begin_use();
    in_use_ += granted;
    return link_free_cores(granted);
  }

  void give_back(Core* first) {
    const std::lock_guard lock(mutex_);
    for (Core* core = first; core != nullptr; core = core->next) {
      core->is_leased = false;
      --in_use_;
    }
    if (in_use_ == 0) blas::end_use();
    changed_.notify_all();
  }

  void before_fork() { mutex_.lock(); }
  void after_fork_in_parent() { mutex_.unlock(); }

  /// The child has neither the pool's threads nor those that held or awaited a lease.
  void after_fork_in_child() {
    if (in_use_ > 0) blas::end_use();
    std::destroy_at(&cores_);
    std::construct_at(this);
  }

 private:
  /// Always the lowest, so that the same few threads serve a caller each time.
  Core* link_free_cores(int count) {
    Core* first = nullptr;
    Core** link = &first;
    for (Core* core = cores_.data(); count > 0; ++core) {
      if (core->is_leased) continue;
      core->is_leased = true;
      *link = core;
      link = &core->next;
      --count;
    }
    *link = nullptr;
    return first;
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Core> cores_;
  std::uint64_t next_ticket_ = 0;
  std::uint64_t now_serving_ = 0;
  int in_use_ = 0;
};

/// At load, when no fork can find the budget half made.
[[maybe_unused]] const int fork_handlers = [] {
  Budget::of_process();
  return pthread_atfork([] { Budget::of_process().before_fork(); }, [] { Budget::of_process().after_fork_in_parent(); },
                        [] { Budget::of_process().after_fork_in_child(); });
}();

}  // namespace

Lease::Lease(int cores) : first_(Budget::of_process().take(cores)) {}

Lease::~Lease() { Budget::of_process().give_back(first_); }

}  // namespace batcheig::cpu
