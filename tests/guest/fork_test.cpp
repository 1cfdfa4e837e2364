#include <sys/wait.h>
#include <unistd.h>

#include <thread>

#include "host.hpp"
#include "mocks.hpp"

namespace batcheig::guest {
namespace {

void require_of_a_child(const std::function<void()>& program) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(30);
    program();
    _exit(0);
  }
  int status = -1;
  require(waitpid(child, &status, 0) == child && status == 0, "the child ends well");
}

std::jthread call_the_drop_in_until_stopped(int n) {
  return std::jthread([n](const std::stop_token& stop) {
    while (!stop.stop_requested()) solve_through_drop_in(n);
  });
}

TEST(Fork, AChildCanUseTheDropInThatOtherThreadsWereIn) {
  run_as_program({{mocks::cores_variable, "2"}}, [] {
    const std::jthread tiny = call_the_drop_in_until_stopped(2);
    const std::jthread medium = call_the_drop_in_until_stopped(70);
    const std::jthread large = call_the_drop_in_until_stopped(400);
    for (int child = 0; child < 40; ++child) require_of_a_child([] { solve_through_drop_in(70); });
  });
}

TEST(Fork, AChildCanUseTheDropInThatAnotherThreadWasStarting) {
  run_as_program({}, [] {
    for (int delay = 0; delay < 400; delay += 10) {
      require_of_a_child([delay] {
        const std::jthread first(solve_through_drop_in, 10);
        std::this_thread::sleep_for(std::chrono::microseconds(delay));
        require_of_a_child([] { solve_through_drop_in(10); });
      });
    }
  });
}

TEST(Fork, ALargeJobEndsInTheParentAndTheChildrenHaveTeams) {
  run_as_program({}, [] {
    Strings large(1, 900);
    Job job = default_solver().submit(large.problems);
    do {
      require_of_a_child([] { Strings(8, 40).solve(); });
    } while (!job.wait_for(std::chrono::milliseconds(5)));
    require(job.wait().ok() && large.values_are_right(), "the job is right");
  });
}

}  // namespace
}  // namespace batcheig::guest
