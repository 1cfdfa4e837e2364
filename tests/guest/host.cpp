#include "host.hpp"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>

extern "C" void dsygv_(const int* itype, const char* jobz, const char* uplo, const int* n, double* a, const int* lda,
                       double* b, const int* ldb, double* w, double* work, const int* lwork, int* info);

namespace batcheig::guest {
namespace {

void replace_environment(const std::vector<std::string>& entries) {
  clearenv();
  for (const std::string& entry : entries) {
    const std::size_t equals = entry.find('=');
    setenv(entry.substr(0, equals).c_str(), entry.c_str() + equals + 1, 1);
  }
}

}  // namespace

void run_as_program(const Environment& environment, const std::function<void()>& program, const char* stderr_pattern) {
  std::vector<std::string> outer;
  for (char** entry = environ; *entry != nullptr; ++entry) outer.emplace_back(*entry);
  unsetenv("OMP_NUM_THREADS");
  setenv("BATCHEIG_BACKEND", "cpu", 1);
  for (const auto& [name, value] : environment) setenv(name.c_str(), value.c_str(), 1);

  testing::GTEST_FLAG(death_test_style) = "threadsafe";  // It executes the test's binary again.
  const auto main = [&] {
    alarm(60);
    program();
    std::exit(0);
  };
  EXPECT_EXIT(main(), testing::ExitedWithCode(0), stderr_pattern);
  replace_environment(outer);
}

void require(bool condition, const char* what) {
  if (condition) return;
  std::fprintf(stderr, "not true: %s\n", what);
  _exit(1);
}

std::set<pid_t> threads_of_process() {
  std::set<pid_t> threads;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/task")) {
    threads.insert(std::stoi(entry.path().filename()));
  }
  return threads;
}

cpu_set_t cores_of(pid_t thread) {
  cpu_set_t cores;
  require(sched_getaffinity(thread, sizeof(cores), &cores) == 0, "the thread has an affinity mask");
  return cores;
}

void solve_through_drop_in(int n) {
  const Strings<> string(1, n);
  const Problem<double>& problem = string.problems.front();
  std::vector<double> a(problem.a.data, problem.a.data + n * n);
  std::vector<double> b(problem.b.data, problem.b.data + n * n);
  const int type = 1;
  const int work_size = 3 * n;
  std::vector<double> work(work_size);
  int info = -1;
  dsygv_(&type, "V", "L", &n, a.data(), &n, b.data(), &n, problem.values, work.data(), &work_size, &info);
  require(info == 0 && string.values_are_right(), "the drop-in gives the right values");
}

}  // namespace batcheig::guest
