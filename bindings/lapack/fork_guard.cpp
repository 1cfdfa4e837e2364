#include "fork_guard.hpp"

#include <pthread.h>
#include <unistd.h>

#include <atomic>

namespace batcheig::lapack {
namespace {

constexpr int pause_microseconds = 100;
constexpr int most_pauses = 20'000;

std::atomic<int> guards;
std::atomic<int> forks;
bool overrun = false;

/// The wait has a limit, since the forking thread may hold a lock that a guarded one needs: before glibc 2.36, that of
/// pthread_atfork.
void before_fork() {
  ++forks;
  for (int pauses = 0; guards > 0 && pauses < most_pauses; ++pauses) usleep(pause_microseconds);
}

void in_child() {
  forks = 0;
  if (guards.exchange(0) > 0) overrun = true;
}

[[gnu::constructor]] void at_start() {
  pthread_atfork(
      before_fork, [] { --forks; }, in_child);
}

/// A fork that is under way does not run the handlers that the solver has just added, so no solve may start during it.
void leave() {
  --guards;
  while (forks > 0) usleep(pause_microseconds);
}

}  // namespace

ForkGuard::ForkGuard() {
  for (++guards; forks > 0; ++guards) leave();
}

ForkGuard::~ForkGuard() { leave(); }

bool ForkGuard::was_overrun() { return overrun; }

}  // namespace batcheig::lapack
