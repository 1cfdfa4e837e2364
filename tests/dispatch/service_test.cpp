// The public Solver and Job with real threads, on fake devices that are held up by latches, never by sleeps.
#include <gtest/gtest.h>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <barrier>
#include <cmath>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <latch>
#include <optional>
#include <random>
#include <string>
#include <thread>

#include "api/backends.hpp"
#include "batcheig/batcheig.hpp"
#include "tests/dispatch/fake_device.hpp"

namespace batcheig {
namespace test {
namespace {

using namespace std::chrono_literals;

std::vector<FakeBehaviour> next_gpus;
Cpu next_cpu = Cpu::in_reserve;

/// "Solves" a problem by adding one to its eigenvalue.
void count_solves(core::StackSpan group) {
  for (const core::Stack& stack : group) {
    for (std::size_t k = 0; k < stack.count; ++k) ++*static_cast<double*>(stack.member(k).values.data);
  }
}

Solver solver_on(std::vector<FakeBehaviour> gpus, const Options& options = {}, Cpu cpu = Cpu::in_reserve) {
  next_cpu = cpu;
  next_gpus = std::move(gpus);
  return Solver(options);
}

struct Batch {
  explicit Batch(std::size_t count) : solves(count), vectors(count) {
    static const double a = 1;
    for (std::size_t k = 0; k < count; ++k) {
      problems.push_back({.a = {&a, 1, 1}, .values = &solves[k], .vectors = {&vectors[k], 1, 1}});
    }
  }

  std::vector<double> solves;
  std::vector<double> vectors;
  std::vector<Problem<double>> problems;
};

/// A device of one worker, whose first group waits to be let through.
struct Gate {
  FakeBehaviour device(std::size_t group_size = 1) {
    const auto solve = [this](core::StackSpan group) {
      if (groups++ == 0) reached.count_down();
      open.wait();
      count_solves(group);
    };
    return {.workers = 1, .group_size = group_size, .solve = solve};
  }

  std::latch reached{1};
  std::latch open{1};
  std::atomic<int> groups = 0;
};

TEST(Service, RunsALoneCallOnTheCallersThread) {
  std::vector<std::thread::id> threads;
  Solver solver = solver_on({{.workers = 4, .solve = [&](auto) { threads.push_back(std::this_thread::get_id()); }}});
  for (int call = 0; call < 3; ++call) solver.solve_batch(Batch(2).problems);
  EXPECT_EQ(threads, std::vector(3, std::this_thread::get_id()));
}

TEST(Service, OverlapsAllWorkersAndReportsTheLoadOfEachDevice) {
  std::barrier all_workers(4);
  const auto meet = [&](auto) { all_workers.arrive_and_wait(); };
  Solver solver = solver_on({{.location = 3, .group_size = 1, .solve = meet}, {.group_size = 1, .solve = meet}});
  const Report report = solver.solve_batch(Batch(4).problems);
  ASSERT_EQ(report.device_count(), 3U);
  EXPECT_EQ(report.load(0).device, 3);
  EXPECT_EQ(report.load(0).problems, 2U);
  EXPECT_GT(report.load(1).seconds, 0);
  EXPECT_EQ(report.load(2).backend, Backend::cpu);
  EXPECT_EQ(report.load(2).problems, 0U);
}

TEST(Service, AJobTimesOutShowsProgressAndIsCancelled) {
  Gate gate;
  Solver solver = solver_on({gate.device()});
  Batch batch(4);
  batch.problems[3].select = lowest(0);
  Job job = solver.submit(batch.problems);
  gate.reached.wait();
  EXPECT_FALSE(job.wait_for(1ms));
  EXPECT_EQ(job.progress(), 1U);
  job.cancel();
  EXPECT_EQ(job.progress(), 3U);
  gate.open.count_down();
  EXPECT_TRUE(job.wait_for(std::chrono::duration<double>(1e300)));
  const Report report = job.wait();
  EXPECT_EQ(job.progress(), job.size());
  EXPECT_EQ(batch.solves, (std::vector<double>{1, 0, 0, 0}));
  EXPECT_EQ(report[1].status, Status::cancelled);
  EXPECT_EQ(job.wait().failures(), 2U);
}

TEST(Service, AFullQueueMakesTheCallerWait) {
  Gate gate;
  Solver solver = solver_on({gate.device()}, {.queue_limit = 1});
  const Batch first(1);
  const Batch second(1);
  const Job running = solver.submit(first.problems);
  const std::jthread caller([&] {
    const Job queued = solver.submit(second.problems);
    EXPECT_EQ(running.progress(), 1U);
  });
  gate.reached.wait();
  for (int turn = 0; turn < 1000; ++turn) std::this_thread::yield();
  gate.open.count_down();
}

TEST(Service, MergesTheJobsThatWaitUnlessAskedNotTo) {
  for (const bool coalesce : {true, false}) {
    Gate gate;
    Solver solver = solver_on({gate.device(100)}, {.coalesce = coalesce});
    const Batch batch(6);
    std::vector<Job> jobs;
    for (const Problem<double>& problem : batch.problems) jobs.push_back(solver.submit(&problem, 1));
    gate.open.count_down();
    for (Job& job : jobs) EXPECT_TRUE(job.wait().ok());
    EXPECT_EQ(batch.solves, std::vector(6, 1.0));
    EXPECT_EQ(gate.groups, coalesce ? 2 : 6);
  }
}

TEST(Service, ADestroyedSolverFinishesItsJobsWhichOutliveIt) {
  const Batch batch(50);
  Job job;
  {
    Solver solver = solver_on({{.group_size = 1, .solve = count_solves}});
    job = solver.submit(batch.problems);
  }
  EXPECT_EQ(batch.solves, std::vector(50, 1.0));
  job.cancel();
  EXPECT_TRUE(job.wait().ok());
}

TEST(Service, ADestroyedJobNoLongerTouchesItsArrays) {
  Solver solver = solver_on({{.group_size = 1, .solve = count_solves}});
  for (int round = 0; round < 100; ++round) {
    const Batch batch(20);
    static_cast<void>(solver.submit(batch.problems));
    EXPECT_LE(std::ranges::max(batch.solves), 1);
  }
}

TEST(Service, LosesAndRepeatsNothingAmongManyCallersAndFaults) {
  std::atomic<int> groups = 0;
  const auto unreliable = [&](core::StackSpan group) {
    const int turn = ++groups;
    if (turn % 7 == 0) throw std::bad_alloc();
    if (turn % 11 == 0) throw std::runtime_error("a fault");
    count_solves(group);
  };
  const auto lost_after = [&](int turn) { return [&, turn] { return groups > turn; }; };
  Solver solver = solver_on({{.location = 0, .group_size = 3, .solve = unreliable, .is_lost = lost_after(500)},
                             {.location = 1, .group_size = 5, .solve = unreliable, .is_lost = lost_after(1000)}},
                            {.queue_limit = 3, .trace_file = "/dev/null"});
  std::atomic<int> rerouted = 0;
  const auto call_often = [&](unsigned seed) {
    std::mt19937 random(seed);
    for (int call = 0; call < 150; ++call) {
      const Batch batch(random() % 8 == 0 ? 20 : 1 + random() % 9);
      std::optional<Job> job;
      if (random() % 2 == 0) job = solver.submit(batch.problems);
      if (job && random() % 3 == 0) job->cancel();
      if (random() % 20 == 0) solver.release_workspace();
      const Report report = job ? job->wait() : solver.solve_batch(batch.problems);
      for (std::size_t k = 0; k < report.size(); ++k) {
        const Status status = report[k].status;
        ASSERT_EQ(batch.solves[k] == 1, status == Status::ok);
        ASSERT_EQ(batch.solves[k] == 0, status == Status::cancelled);
        rerouted += report[k].rerouted && report[k].backend == Backend::cpu ? 1 : 0;
      }
    }
  };
  std::vector<std::jthread> callers;
  for (unsigned seed = 0; seed < 8; ++seed) callers.emplace_back(call_often, seed);
  callers.clear();
  EXPECT_GT(rerouted, 0);
}

struct GpuIsFull : std::bad_alloc {
  [[nodiscard]] const char* what() const noexcept override { return "the GPU is full"; }
};

TEST(Service, OnlyTheAutomaticBackendSolvesOnTheCpuWhatAFullOrFailingGpuCannot) {
  for (const Status fault : {Status::out_of_memory, Status::device_failure}) {
    const auto fail = [fault](auto) {
      fault == Status::out_of_memory ? throw GpuIsFull() : throw std::runtime_error("a bad launch");
    };
    for (const Cpu cpu : {Cpu::when_sooner, Cpu::in_reserve}) {
      const bool reroutes = cpu == Cpu::when_sooner;
      const Batch batch(40);
      const Report report = solver_on({{.group_size = 16, .solve = fail}}, {}, cpu).solve_batch(batch.problems);
      EXPECT_STREQ(report.cause(), fault == Status::out_of_memory ? "the GPU is full" : "a bad launch");
      EXPECT_FALSE(report.load(0).lost);
      for (std::size_t k = 0; k < report.size(); ++k) {
        EXPECT_EQ(report[k].status, reroutes ? Status::ok : fault);
        EXPECT_EQ(report[k].backend, reroutes ? Backend::cpu : Backend::cuda);
        EXPECT_EQ(report[k].rerouted, reroutes);
        EXPECT_TRUE(reroutes ? batch.solves[k] == 1 : std::isnan(batch.solves[k]));
      }
    }
  }
}

TEST(Service, AFaultThatASmallerGroupAvoidsLeavesNoCause) {
  const auto solve_few = [](core::StackSpan group) { group.size() > 2 ? throw GpuIsFull() : count_solves(group); };
  const Report report = solver_on({{.solve = solve_few}}, {}, Cpu::when_sooner).solve_batch(Batch(40).problems);
  EXPECT_EQ(report.load(0).problems, 40U);
  EXPECT_STREQ(report.cause(), "");
}

/// While it lasts, a new thread asks for a stack that no machine has.
class NoMoreThreads {
 public:
  NoMoreThreads() {
    pthread_getattr_default_np(&before_);
    pthread_attr_t huge;
    pthread_attr_init(&huge);
    pthread_attr_setstacksize(&huge, std::size_t{1} << 60U);
    pthread_setattr_default_np(&huge);
  }
  ~NoMoreThreads() { pthread_setattr_default_np(&before_); }

 private:
  pthread_attr_t before_{};
};

TEST(Service, WithoutThreadsACallerSolvesAloneAndAJobSaysWhyItCannot) {
  Solver solver = solver_on({{.workers = 4, .group_size = 3, .solve = count_solves}});
  const NoMoreThreads limit;
  const Batch batch(40);
  EXPECT_TRUE(solver.solve_batch(batch.problems).ok());
  EXPECT_EQ(batch.solves, std::vector(40, 1.0));

  const Report report = solver.submit(batch.problems).wait();
  EXPECT_EQ(report.failures(), 40U);
  EXPECT_EQ(report[39].status, Status::out_of_memory);
  EXPECT_TRUE(std::string(report.cause()).starts_with("no thread could be started: ")) << report.cause();
}

TEST(Service, OneThreadServesAllWorkersIfNoMoreCanStart) {
  Solver solver = solver_on({{.workers = 4, .group_size = 3, .solve = count_solves}});
  ASSERT_TRUE(solver.submit(Batch(1).problems).wait().ok());
  const NoMoreThreads limit;
  const Batch queued(40);
  const Batch awaited(40);
  Job job = solver.submit(queued.problems);
  EXPECT_TRUE(solver.solve_batch(awaited.problems).ok());
  EXPECT_TRUE(job.wait().ok());
  EXPECT_EQ(queued.solves, std::vector(40, 1.0));
  EXPECT_EQ(awaited.solves, queued.solves);
}

TEST(Service, RefusesATraceFileThatCannotBeWritten) {
  const std::string path = testing::TempDir() + "no such folder/trace.json";
  try {
    solver_on({}, {.trace_file = path.c_str()});
    ADD_FAILURE() << "nothing was thrown";
  } catch (const std::invalid_argument& error) {
    EXPECT_EQ(error.what(), "the trace file \"" + path + "\" cannot be written: No such file or directory");
  }
}

[[noreturn]] void outgrow_the_trace_file() {
  const std::string path = testing::TempDir() + "trace-" + std::to_string(getpid()) + ".json";
  Solver solver = solver_on({{.group_size = 1, .solve = count_solves}}, {.trace_file = path.c_str()});
  std::remove(path.c_str());
  std::signal(SIGXFSZ, SIG_IGN);
  const rlimit largest_file{2000, 2000};
  setrlimit(RLIMIT_FSIZE, &largest_file);
  std::_Exit(solver.solve_batch(Batch(100).problems).ok() ? EXIT_SUCCESS : EXIT_FAILURE);
}

TEST(ServiceDeathTest, ATraceFileThatFillsUpWarnsOnceAndTheSolveGoesOn) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(outgrow_the_trace_file(), testing::ExitedWithCode(0),
              "^batcheig: warning: the trace file [^\n]* cannot be written: File too large\n$");
}

[[noreturn]] void lose_a_gpu_in_two_solvers() {
  const FakeBehaviour broken{.location = 3,
                             .group_size = 1,
                             .solve = [](auto) { throw std::runtime_error("an illegal address"); },
                             .is_lost = [] { return true; }};
  bool names_the_cause = true;
  for (int turn = 0; turn < 2; ++turn) {
    Solver solver = solver_on({broken});
    for (int call = 0; call < 2; ++call) {
      const Report report = solver.solve_batch(Batch(8).problems);
      names_the_cause &= report.ok() && report[7].rerouted && std::string(report.cause()) == "an illegal address";
    }
  }
  std::_Exit(names_the_cause ? EXIT_SUCCESS : EXIT_FAILURE);
}

TEST(ServiceDeathTest, ALostGpuIsWarnedOfOnceAndNamedInEveryReport) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(lose_a_gpu_in_two_solvers(), testing::ExitedWithCode(0),
              "^batcheig: warning: GPU 3 is lost, and will not be used again \\(an illegal address\\)\n$");
}

TEST(Service, AForkedChildStartsItsOwnThreads) {
  Solver solver = solver_on({{.group_size = 1, .solve = count_solves}});
  const Batch batch(8);
  ASSERT_TRUE(solver.submit(batch.problems).wait().ok());
#ifdef __SANITIZE_THREAD__
  GTEST_SKIP() << "ThreadSanitizer cannot follow a fork";
#endif
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);  // Turns a hang into a failure.
    std::_Exit(solver.submit(batch.problems).wait().ok() && batch.solves[7] == 2 ? EXIT_SUCCESS : EXIT_FAILURE);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

/// The first group ends only once the rest has been cancelled, which nothing but the exit does.
[[noreturn]] void exit_with_work_in_flight(void (*after_the_group)() = [] {}) {
  setenv("BATCHEIG_REPORT", "1", 1);
  static std::atomic<Job*> job;
  const auto wait_for_exit = [=](auto) {
    while (job == nullptr || job.load()->progress() < 3) std::this_thread::yield();
    after_the_group();
  };
  static auto* const solver = new Solver(solver_on({{.workers = 1, .group_size = 2, .solve = wait_for_exit}}));
  static auto* const batch = new Batch(5);
  job = new Job(solver->submit(batch->problems));
  std::exit(EXIT_SUCCESS);
}

TEST(ServiceDeathTest, ExitCancelsWhatWaitsFinishesWhatRunsAndReports) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(exit_with_work_in_flight(), testing::ExitedWithCode(0),
              "^batcheig: solved 2 problems \\(0 cpu, 2 cuda\\)\n$");
}

/// As a handler of SIGTERM does, on the thread that it has interrupted.
[[noreturn]] void exit_in_the_middle_of_a_solve() {
  alarm(20);
  solver_on({{.solve = [](auto) { std::exit(EXIT_SUCCESS); }}}).solve_batch(Batch(1).problems);
  std::abort();
}

TEST(ServiceDeathTest, AnExitDoesNotWaitForTheSolveThatItInterrupts) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(exit_in_the_middle_of_a_solve(), testing::ExitedWithCode(0), "");
}

[[noreturn]] void exit_with_a_solver_that_is_older_than_cuda() {
  static auto* const on_cpu = new Solver(solver_on({}));
  on_cpu->solve_batch(Batch(1).problems);
  const auto shut_cuda_down = [] { std::fputs("CUDA is gone\n", stderr); };
  std::atexit(shut_cuda_down);
  exit_with_work_in_flight([] { std::fputs("the group has ended\n", stderr); });
}

TEST(ServiceDeathTest, WorkEndsBeforeCudaDoesThoughTheFirstSolverHadNoGpu) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(exit_with_a_solver_that_is_older_than_cuda(), testing::ExitedWithCode(0),
              "^the group has ended\nCUDA is gone\nbatcheig: solved 3 problems[^\n]*\n$");
}

}  // namespace
}  // namespace test

dispatch::DeviceSet api::open_devices(const Options& /*options*/) {
  return test::fake_device_set(test::next_gpus, test::next_cpu, {.solve = test::count_solves});
}
void api::locate(core::Location /*first*/, std::vector<core::Stack>& /*stacks*/, core::ScalarType /*scalar*/) {}
std::unique_ptr<core::Fence> api::make_fence(void* /*stream*/, std::span<const core::Stack> /*stacks*/,
                                             bool /*may_move*/) {
  return {};
}
bool api::wait_for_stream(void* /*stream*/, std::span<const core::Stack> /*stacks*/, bool /*may_move*/) { return true; }
void api::adopt_thread(std::thread& /*thread*/) {}
int api::threads_for_call(const Options& /*options*/) { return 1; }

}  // namespace batcheig
