// The one rule by which batcheig and its peers are timed.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <functional>
#include <limits>
#include <optional>
#include <vector>

#include "threads.hpp"

namespace bench {

struct Timing {
  std::optional<int> repeat;  ///< If empty, three calls, and more while they are short enough to be noisy.
  double enough_ms = 50;      ///< No more than three calls are made once they add up to this.
  double rival_ms = std::numeric_limits<double>::infinity();  ///< The time to beat, for the result to matter.

  [[nodiscard]] bool is_complete(std::size_t calls, double total_ms) const {
    if (repeat) return calls >= static_cast<std::size_t>(*repeat);
    return calls >= 101 || (calls >= 3 && total_ms >= enough_ms);
  }

  /// Whether more calls could not beat the rival. Noise can double a short call, but adds little to a long one.
  [[nodiscard]] bool is_lost(double fastest_ms) const {
    constexpr double long_ms = 20;
    return fastest_ms > (fastest_ms < long_ms ? 3 : 1.1) * rival_ms;
  }
};

/// The median wall time of `call` after one warm-up, with `prepare` untimed before each.
inline double median_ms(const Timing& timing, const std::function<void()>& prepare, const std::function<void()>& call) {
  using Clock = std::chrono::steady_clock;
  const auto time_one_call = [&] {
    prepare();
    const Clock::time_point start = Clock::now();
    call();
    return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
  };

  dismiss_idle_threads();
  double fastest_ms = time_one_call();
  std::vector<double> times;
  double total_ms = 0;
  while (times.empty() || !(timing.is_complete(times.size(), total_ms) || timing.is_lost(fastest_ms))) {
    times.push_back(time_one_call());
    total_ms += times.back();
    fastest_ms = std::min(fastest_ms, times.back());
  }
  std::sort(times.begin(), times.end());
  return (times[(times.size() - 1) / 2] + times[times.size() / 2]) / 2;
}

}  // namespace bench
