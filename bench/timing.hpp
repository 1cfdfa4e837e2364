// The one rule by which batcheig and its peers are timed.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <functional>
#include <optional>
#include <vector>

#include "threads.hpp"

namespace bench {

/// The median wall time of `call` after one warm-up, with `prepare` untimed before each. Unless `repeat` fixes the
/// number of calls there are three, and more while they are short enough to be noisy.
inline double median_ms(std::optional<int> repeat, const std::function<void()>& prepare,
                        const std::function<void()>& call) {
  using Clock = std::chrono::steady_clock;
  constexpr double enough_ms = 50;
  const auto least_calls = static_cast<std::size_t>(repeat.value_or(3));
  const auto most_calls = static_cast<std::size_t>(repeat.value_or(101));

  dismiss_idle_threads();
  prepare();
  call();

  std::vector<double> times;
  double total_ms = 0;
  while (times.size() < least_calls || (times.size() < most_calls && total_ms < enough_ms)) {
    prepare();
    const Clock::time_point start = Clock::now();
    call();
    times.push_back(std::chrono::duration<double, std::milli>(Clock::now() - start).count());
    total_ms += times.back();
  }
  std::sort(times.begin(), times.end());
  return (times[(times.size() - 1) / 2] + times[times.size() / 2]) / 2;
}

}  // namespace bench
