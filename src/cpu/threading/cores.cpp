#include "cpu/threading/cores.hpp"

#include <algorithm>
#include <atomic>
#include <system_error>
#include <utility>

#include "cpu/threading/lease.hpp"
#include "cpu/threading/solve_environment.hpp"
#include "cpu/threading/stack.hpp"

namespace batcheig::cpu {
namespace {

/// The threads of a lease. The leader is thread 0, and the pool's threads of the other cores help it.
class Team {
 public:
  explicit Team(int threads) : lease_(threads) {
    for (Core* core = lease_.first().next; core != nullptr && core->thread.start() == 0; core = core->next) ++size_;
  }

  [[nodiscard]] int size() const { return size_; }

  /// Calls `work` on the leader. That is the caller, so that a team of one wakes nobody, unless its stack is too small.
  void lead(FunctionRef<> work) const {
    if (has_stack_for_a_solve()) {
      const SolveEnvironment environment;
      return work();
    }
    PoolThread& leader = lease_.first().thread;
    if (const int error = leader.start()) {
      throw std::system_error(error, std::generic_category(), "the caller's stack is small, and no thread can start");
    }
    const auto call = [&](int) { work(); };
    const FunctionRef<int> task(call);
    leader.offer(task, 0);
    leader.wait();
  }

  /// Thread k starts with item k, and the other items go to whoever is free. The leader never waits for a helper that
  /// has not begun, and which may be asleep or without a core: it takes that item back.
  void for_each(std::size_t items, FunctionRef<std::size_t, int> work) const {
    if (items == 0) return;
    const std::size_t threads = std::min<std::size_t>(size_, items);
    alignas(128) std::atomic<std::size_t> next = threads;
    const auto take_items = [&next, items, threads, work](int thread) {
      work(thread, thread);
      if (items == threads) return;
      for (std::size_t item = next++; item < items; item = next++) work(item, thread);
    };
    const FunctionRef<int> task(take_items);
    for_each_helper(threads, [&](PoolThread& helper, int thread) { helper.offer(task, thread); });
    take_items(0);
    for_each_helper(threads, [&](PoolThread& helper, int thread) {
      if (helper.withdraw()) work(thread, 0);
    });
    for_each_helper(threads, [](PoolThread& helper, int) { helper.wait(); });
  }

 private:
  template <class Function>
  void for_each_helper(std::size_t threads, Function function) const {
    Core* core = lease_.first().next;
    for (int thread = 1; std::cmp_less(thread, threads); ++thread, core = core->next) function(core->thread, thread);
  }

  Lease lease_;
  int size_ = 1;
};

/// Set on the leader under run_alone, except while it shares work out.
thread_local const Team* idle_team = nullptr;

}  // namespace

void run_on_team(int threads, std::size_t items, FunctionRef<std::size_t, int> work) {
  const Team team(threads);
  team.lead([&] { team.for_each(items, work); });
}

void run_alone(FunctionRef<> work) {
  const Team team(team_limit());
  team.lead([&] {
    idle_team = &team;
    work();
    idle_team = nullptr;
  });
}

void share_out(int items, FunctionRef<int> work) {
  const Team* const team = std::exchange(idle_team, nullptr);
  if (team == nullptr) {
    for (int item = 0; item < items; ++item) work(item);
  } else {
    team->for_each(std::max(items, 0), [work](std::size_t item, int) { work(static_cast<int>(item)); });
  }
  idle_team = team;
}

int shared_cores() { return idle_team == nullptr ? 1 : idle_team->size(); }

}  // namespace batcheig::cpu
