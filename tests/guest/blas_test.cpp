#include <dlfcn.h>

#include <cstdlib>
#include <filesystem>

#include "host.hpp"
#include "mocks.hpp"

namespace batcheig::guest {
namespace {

TEST(Blas, TheSystemsMayBeOneWithoutLocks) {
  if (!std::filesystem::exists(SERIAL_OPENBLAS_FOLDER)) GTEST_SKIP() << "libopenblas0-serial is not installed";
  const char* path = std::getenv("LD_LIBRARY_PATH");
  const std::string serial_first = SERIAL_OPENBLAS_FOLDER + (path == nullptr ? "" : ":" + std::string(path));
  run_as_program({{"LD_LIBRARY_PATH", serial_first}}, [] {
    Strings strings(1000, 40);
    for (int round = 0; round < 10; ++round) strings.solve();
  });
}

TEST(Blas, ItServesANodeOf256Cores) {
  run_as_program({{mocks::cores_variable, "256"}}, [] {
    mocks::buffers_come_slowly = true;
    Strings(256, 100).solve();
  });
}

TEST(PrivateBlas, LoadingTheLibraryLoadsNoBlasAndStartsNoThread) {
  run_as_program({{"OPENBLAS_NUM_THREADS", "2"}}, [] {
    require(dlsym(RTLD_DEFAULT, "dgemm_") == nullptr, "no BLAS is visible");
    require(threads_of_process().size() == 1, "the process has one thread");
  });
}

TEST(PrivateBlas, TheProgramsThreadCountStaysItsOwn) {
  run_as_program({}, [] {
    void* openblas = dlopen("libopenblas.so.0", RTLD_NOW | RTLD_GLOBAL);
    require(openblas != nullptr, "the system has OpenBLAS");
    const auto threads = reinterpret_cast<int (*)()>(dlsym(openblas, "openblas_get_num_threads"));
    const auto set_threads = reinterpret_cast<void (*)(int)>(dlsym(openblas, "openblas_set_num_threads"));
    set_threads(2);
    const int before = threads();
    Strings strings(400, 60);
    Job job = default_solver().submit(strings.problems);
    while (job.progress() < job.size() / 2) require(threads() == before, "the count is the same during a job");
    set_threads(1);
    require(job.wait().ok() && threads() == 1, "a count that is set during a job stays");
  });
}

#ifdef __x86_64__
// With OPENBLAS_VERBOSE, OpenBLAS names each set of kernels that it chooses.

TEST(PrivateBlas, AProcessorWithAvx2GetsKernelsForItWhateverItsModel) {
  if (!__builtin_cpu_supports("avx2")) GTEST_SKIP() << "this processor has no AVX2";
  if (std::getenv("OPENBLAS_CORETYPE") != nullptr) GTEST_SKIP() << "OPENBLAS_CORETYPE chooses the kernels";
  const auto program = [] {
    Strings(2, 200).solve();
    require(std::getenv("OPENBLAS_CORETYPE") == nullptr, "the environment is unchanged");
  };
  run_as_program({{"OPENBLAS_VERBOSE", "2"}}, program,
                 "Core: (Haswell|Excavator|Zen|SkylakeX|Cooperlake|SapphireRapids)\n$");
}

TEST(PrivateBlas, TheUsersChoiceOfKernelsStands) {
  const auto program = [] { Strings(2, 200).solve(); };
  run_as_program({{"OPENBLAS_VERBOSE", "2"}, {"OPENBLAS_CORETYPE", "Prescott"}}, program, "^Core: Prescott\n$");
}
#endif

}  // namespace
}  // namespace batcheig::guest
