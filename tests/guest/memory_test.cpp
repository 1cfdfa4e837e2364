#include <sys/resource.h>
#include <unistd.h>

#include <fstream>

#include "batcheig/errors.hpp"
#include "host.hpp"
#include "mocks.hpp"

namespace batcheig::guest {
namespace {

void leave_address_space(std::size_t mebibytes) {
  std::size_t pages_in_use = 0;
  std::ifstream("/proc/self/statm") >> pages_in_use;
  rlimit limit{};
  getrlimit(RLIMIT_AS, &limit);
  limit.rlim_cur = pages_in_use * sysconf(_SC_PAGESIZE) + (mebibytes << 20U);
  require(setrlimit(RLIMIT_AS, &limit) == 0, "the cap is set");
}

TEST(Memory, UnderACapOnAddressSpaceACallFailsOrUsesFewerThreads) {
  run_as_program({{mocks::cores_variable, "8"}, {"OPENBLAS_NUM_THREADS", "1"}}, [] {
    Strings strings(32, 150);
    leave_address_space(60);
    const Report report = default_solver().solve_batch(strings.problems);
    for (std::size_t k = 0; k < report.size(); ++k) require(report[k].status == Status::out_of_memory, "out_of_memory");
    for (const std::size_t mebibytes : {200, 20, 300}) {
      leave_address_space(mebibytes);
      strings.solve();
    }
  });
}

/// The files must give a limit of 4 MB.
void expect_cgroup_limit(std::map<std::string, std::string> files) {
  run_as_program({{mocks::cores_variable, "16"}}, [&] {
    mocks::cgroup_files = &files;
    Strings small(64, 150);
    const Report report = default_solver().solve_batch(small.problems);
    require(report.ok() && report.peak_workspace() <= 4'000'000, "a batch keeps within the limit");
    try {
      Strings(1, 800).solve();
    } catch (const InvalidProblem&) {
      return;
    }
    require(false, "a problem that needs more is refused");
  });
}

TEST(Memory, TheLimitOfACgroupAboveOursHolds) {
  expect_cgroup_limit({{"/proc/self/cgroup", "0::/job/step/task\n"},
                       {"/sys/fs/cgroup/job/step/task/memory.max", "max\n"},
                       {"/sys/fs/cgroup/job/step/memory.max", "8000000000\n"},
                       {"/sys/fs/cgroup/job/memory.max", "4000000\n"}});
}

TEST(Memory, TheLimitOfAContainerUnderCgroupsVersion1Holds) {
  expect_cgroup_limit({{"/proc/self/cgroup", "5:cpu,cpuacct:/docker/1\n4:memory:/docker/1\n0::/\n"},
                       {"/sys/fs/cgroup/memory/memory.limit_in_bytes", "4000000\n"}});
}

}  // namespace
}  // namespace batcheig::guest
