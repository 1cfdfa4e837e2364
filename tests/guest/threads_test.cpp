#include <omp.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "host.hpp"
#include "mocks.hpp"

namespace batcheig::guest {
namespace {

int mark = 0;
#pragma omp threadprivate(mark)

void require_threadprivate_data_to_survive(const std::function<void()>& action) {
  constexpr int team = 6;
#pragma omp parallel num_threads(team)
  mark = 1;
  action();
  int marks = 0;
#pragma omp parallel num_threads(team) reduction(+ : marks)
  marks += mark;
  require(marks == team, "every thread has its data");
}

TEST(Threads, ThreadprivateDataSurvivesASolve) {
  run_as_program({{mocks::cores_variable, "2"}}, [] {
    require_threadprivate_data_to_survive([] { Strings(8, 100).solve(); });
    require_threadprivate_data_to_survive([] { solve_through_drop_in(400); });
  });
}

TEST(Threads, ThreadprivateDataSurvivesAFork) {
  run_as_program({}, [] {
    require_threadprivate_data_to_survive([] {
      if (fork() == 0) _exit(0);
      wait(nullptr);
    });
  });
}

/// The threads that `action` leaves behind.
std::set<pid_t> threads_started_by(const std::function<void()>& action) {
  const std::set<pid_t> before = threads_of_process();
  action();
  std::set<pid_t> started = threads_of_process();
  for (const pid_t thread : before) started.erase(thread);
  return started;
}

/// Requires that a batch gets a thread for each of the launcher's cores, and that the library's may run on all of them.
void require_all_cores_for_a_batch() {
  const cpu_set_t given = cores_of(getppid());
  const cpu_set_t callers = cores_of(0);
  const std::set<pid_t> started = threads_started_by([&] { Strings(4 * CPU_COUNT(&given), 100).solve(); });
  require(std::cmp_equal(started.size() + 1, CPU_COUNT(&given)), "each core has a thread");
  for (const pid_t thread : started) {
    const cpu_set_t cores = cores_of(thread);
    require(CPU_EQUAL(&cores, &given), "our threads may use every core");
  }
  const cpu_set_t afterwards = cores_of(0);
  require(CPU_EQUAL(&callers, &afterwards), "the caller is pinned as it was");
}

TEST(Threads, OpenMpBindingDoesNotPinOurs) {
  run_as_program({{"OMP_PROC_BIND", "true"}}, require_all_cores_for_a_batch);
}

TEST(Threads, APinnedThreadThatSolvesFirstDoesNotPinOurs) {
  run_as_program({}, [] {
    std::jthread([] {
      cpu_set_t one{};
      CPU_SET(sched_getcpu(), &one);
      sched_setaffinity(0, sizeof(one), &one);
      require_all_cores_for_a_batch();
    }).join();
  });
}

TEST(Threads, OpenMpSettingsLimitACall) {
  run_as_program({{mocks::cores_variable, "8"}, {"OMP_NUM_THREADS", "3"}}, [] {
    Strings strings(32, 100);
#pragma omp parallel num_threads(2)
#pragma omp master
    require(threads_started_by([&] { strings.solve(); }).empty(), "a call in a parallel region has one thread");
    require(threads_started_by([&] { strings.solve(); }).size() == 2, "the variable gives three");
    omp_set_num_threads(5);
    require(threads_started_by([&] { strings.solve(); }).size() == 2, "the function gives five");
    require(omp_get_max_threads() == 5, "the setting is as it was");
  });
}

TEST(Threads, OursDoNotGetOpenMpsStackSize) {
  run_as_program({{"OMP_STACKSIZE", "32K"}}, [] { Strings(16, 100).solve(); });
}

void solve_in_a_parallel_region() {
#pragma omp parallel num_threads(3)
  {
    Strings<std::complex<double>>(2, 200).solve();
    solve_through_drop_in(100);
  }
}

/// A shared OpenBLAS takes 60 KiB of each stack for its thread-local arrays.
TEST(Threads, ACallerMayHaveASmallStack) { run_as_program({{"OMP_STACKSIZE", "96K"}}, solve_in_a_parallel_region); }

TEST(PrivateBlas, ItTakesNothingFromTheProgramsStacks) {
  run_as_program({{"OMP_STACKSIZE", "32K"}}, solve_in_a_parallel_region);
}

TEST(Threads, ACallGoesOnWithThoseThatStart) {
  run_as_program({{mocks::cores_variable, "8"}}, [] {
    for (const int threads : {0, 2}) {
      mocks::threads_that_can_start = threads;
      const std::set<pid_t> started = threads_started_by([] {
        Strings(32, 100).solve();
        Strings(1, 400).solve();
      });
      require(std::cmp_equal(started.size(), threads), "it starts those that it can");
    }
  });
}

TEST(Threads, OursLeaveSignalsToTheProgram) {
  run_as_program({{mocks::cores_variable, "4"}, {"OPENBLAS_NUM_THREADS", "1"}}, [] {
    Strings(16, 100).solve();
    sigset_t awaited;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &awaited, nullptr);
    kill(getpid(), SIGTERM);
    require(sigwaitinfo(&awaited, nullptr) == SIGTERM, "the program gets the signal");
  });
}

TEST(Threads, ASmallCallStartsNoneAndAWarmOneAllocatesNothing) {
  run_as_program({{mocks::cores_variable, "4"}}, [] {
    require(threads_started_by([] { Strings(1, 20).solve(); }).empty(), "one small problem starts no thread");
    Strings batch(16, 60);
    Strings large(1, 400);
    for (const bool warm : {false, true}) {
      const int before = mocks::allocations;
      batch.solve();
      large.solve();
      require((mocks::allocations == before) == warm, "only the first calls allocate");
    }
  });
}

}  // namespace
}  // namespace batcheig::guest
