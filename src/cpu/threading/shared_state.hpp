// A small value that one thread changes and another waits for, first by spinning and then asleep on a futex.
#pragma once

#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <climits>
#include <cstdint>

namespace batcheig::cpu {

/// Starts as the enumerator of value zero.
template <class Enum>
class SharedState {
 public:
  void set(Enum value) { wake_if_needed(word_.exchange(word_of(value), std::memory_order_acq_rel)); }

  /// Returns false, and changes nothing, if the state is not `from`.
  bool change(Enum from, Enum to) {
    for (std::uint32_t seen = word_.load(std::memory_order_relaxed); holds(seen, from);) {
      if (!word_.compare_exchange_weak(seen, word_of(to), std::memory_order_acq_rel)) continue;
      wake_if_needed(seen);
      return true;
    }
    return false;
  }

  void wait_for(Enum value) {
    while (!spin_for(value)) sleep_unless(value);
  }

 private:
  static constexpr std::uint32_t has_sleeper = 1U << 31U;

  static std::uint32_t word_of(Enum value) { return static_cast<std::uint32_t>(value); }
  static bool holds(std::uint32_t word, Enum value) { return (word & ~has_sleeper) == word_of(value); }

  static void pause() {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    asm volatile("yield");
#endif
  }

  bool poll_for(Enum value) const {
    for (int poll = 0; poll < 32; ++poll) {
      if (holds(word_.load(std::memory_order_acquire), value)) return true;
      pause();
    }
    return false;
  }

  /// The first span covers the gaps within a stage. The second covers those between calls, and in it the thread gives
  /// way to any other that wants its core.
  bool spin_for(Enum value) const {
    using Clock = std::chrono::steady_clock;
    constexpr std::chrono::microseconds busy_span(50);
    constexpr std::chrono::microseconds yielding_span(2000);
    if (poll_for(value)) return true;
    for (const Clock::time_point start = Clock::now(); !poll_for(value);) {
      const Clock::duration spent = Clock::now() - start;
      if (spent > busy_span + yielding_span) return false;
      if (spent > busy_span) sched_yield();
    }
    return true;
  }

  void sleep_unless(Enum value) {
    const std::uint32_t seen = word_.fetch_or(has_sleeper, std::memory_order_relaxed) | has_sleeper;
    if (!holds(seen, value)) syscall(SYS_futex, &word_, FUTEX_WAIT_PRIVATE, seen, nullptr);
  }

  void wake_if_needed(std::uint32_t replaced) {
    if ((replaced & has_sleeper) != 0) syscall(SYS_futex, &word_, FUTEX_WAKE_PRIVATE, INT_MAX);
  }

  std::atomic<std::uint32_t> word_ = 0;
};

}  // namespace batcheig::cpu
