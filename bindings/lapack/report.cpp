#include "report.hpp"

#include <pthread.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstdio>
#include <ctime>
#include <functional>

#include "settings.hpp"
#include "solver_library.hpp"

namespace batcheig::lapack {
namespace {

/// The calls of one routine that went to one destination, and whose orders have the same number of bits.
struct Row {
  std::int64_t calls;
  std::int64_t nanoseconds;
  Index smallest;
  Index largest;
};

constexpr int size_classes = 17;
using Rows = std::array<std::array<Row, 2>, size_classes>;

// Not std::atomic, so that a forked child can clear it at once.
std::array<std::array<Rows, scalar_count>, family_count> table;
std::atomic<bool> has_rows;
std::int64_t process_start;
bool is_forked = false;

thread_local bool is_in_a_call = false;
thread_local std::int64_t served_nanoseconds = 0;

std::int64_t now() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

/// Zero stands for a bound that no call has set yet.
template <class Better>
void widen(Index& bound, Index order, Better is_better) {
  const std::atomic_ref<Index> shared(bound);
  Index seen = shared;
  while ((seen == 0 || is_better(order, seen)) && !shared.compare_exchange_weak(seen, order)) continue;
}

template <class Visit>
void for_each_row(Visit visit) {
  for (int family = 0; family < family_count; ++family) {
    for (int scalar = 0; scalar < scalar_count; ++scalar) {
      for (const auto& rows : table[family][scalar]) {
        for (const Destination destination : {Destination::batcheig, Destination::program}) {
          const Row& row = rows[static_cast<int>(destination)];
          if (row.calls > 0) visit(Routine(Family{family}, Scalar{scalar}), destination, row);
        }
      }
    }
  }
}

void print_row(const Routine& routine, Destination destination, const Row& row) {
  std::array<char, 48> orders;
  std::snprintf(orders.data(), orders.size(), row.smallest == row.largest ? "%ld" : "%ld to %ld", row.smallest,
                row.largest);
  std::fprintf(stderr, "batcheig:   %-6s  n = %-14s %9ld calls %10.3f s  %s\n", routine.name().data(), orders.data(),
               row.calls, 1e-9 * static_cast<double>(row.nanoseconds),
               destination == Destination::batcheig ? "served" : "passed on");
}

[[gnu::constructor]] void at_start() {
  process_start = now();
  pthread_atfork(nullptr, nullptr, [] {
    if (has_rows.exchange(false)) table = {};
    is_forked = true;
    process_start = now();
  });
}

/// Runs after the exit handler in which the solver prints the first line. An idle child, such as a subshell, is silent.
[[gnu::destructor]] void at_exit() {
  if (!settings().wants_report || (is_forked && !has_rows)) return;
  const Interface* const solver = loaded_solver();
  if (solver == nullptr || !solver->prints_report()) {
    std::fputs("batcheig: solved 0 problems (0 cpu, 0 cuda)\n", stderr);
  }
  if (!has_rows) return;

  std::int64_t passed_on = 0;
  std::int64_t nanoseconds = 0;
  for_each_row([&](const Routine& /*routine*/, Destination destination, const Row& row) {
    if (destination == Destination::program) passed_on += row.calls;
    nanoseconds += row.nanoseconds;
  });
  std::fprintf(stderr, "batcheig: passed on %ld calls to the program's own LAPACK\n", passed_on);
  for_each_row(print_row);
  std::fprintf(stderr, "batcheig: these calls took %.3f s, summed over threads, in a run of %.3f s\n",
               1e-9 * static_cast<double>(nanoseconds), 1e-9 * static_cast<double>(now() - process_start));
}

}  // namespace

void CallRecord::start() {
  order_ = arguments_.integer(Argument::n);
  is_nested_ = is_in_a_call;
  // XERBLA may never return.
  if (order_ <= 0 || arguments_.first_illegal() != 0) {
    is_wanted_ = false;
    return;
  }
  is_in_a_call = true;
  served_before_ = served_nanoseconds;
  start_nanoseconds_ = now();
}

void CallRecord::add_to_report(Destination destination) const {
  const std::int64_t nanoseconds = now() - start_nanoseconds_ - (served_nanoseconds - served_before_);
  is_in_a_call = is_nested_;
  if (destination == Destination::batcheig) {
    served_nanoseconds += nanoseconds;
  } else if (is_nested_) {
    return;
  }

  const Routine& routine = arguments_.routine();
  const int size_class = std::min<int>(std::bit_width(static_cast<std::uint64_t>(order_)), size_classes) - 1;
  Rows& rows = table[static_cast<int>(routine.family)][static_cast<int>(routine.scalar)];
  Row& row = rows[size_class][static_cast<int>(destination)];
  widen(row.smallest, order_, std::less{});
  widen(row.largest, order_, std::greater{});
  std::atomic_ref(row.nanoseconds) += nanoseconds;
  ++std::atomic_ref(row.calls);
  has_rows = true;
}

}  // namespace batcheig::lapack
