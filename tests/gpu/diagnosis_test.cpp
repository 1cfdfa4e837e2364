// What the library says of GPUs that it cannot use. This file answers CUDA's queries, and the emulator does the rest.
#include <gtest/gtest.h>

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "batcheig/batcheig.hpp"
#include "cuda/runtime/driver.hpp"
#include "emulation/configuration.hpp"

namespace {

struct MockGpu {
  std::string name;
  int capability = 90;
  int compute_mode = cudaComputeModeDefault;
  bool is_held_elsewhere = false;
  cudaError_t error = cudaSuccess;
  int retains = 0;
  int releases = 0;
};

std::vector<MockGpu> mock_gpus;

CUresult retain_context(CUcontext* /*context*/, CUdevice ordinal) {
  MockGpu& gpu = mock_gpus.at(ordinal);
  if (gpu.is_held_elsewhere) return CUDA_ERROR_DEVICE_UNAVAILABLE;
  ++gpu.retains;
  return CUDA_SUCCESS;
}

CUresult release_context(CUdevice ordinal) {
  ++mock_gpus.at(ordinal).releases;
  return CUDA_SUCCESS;
}

void unexpected_call() { FAIL() << "a survey of the GPUs called another function of the driver"; }

}  // namespace

// These take precedence over those of the shared runtime, which still gives the names and texts of errors.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

cudaError_t cudaGetDeviceCount(int* count) {
  *count = static_cast<int>(mock_gpus.size());
  return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int ordinal) {
  const MockGpu& gpu = mock_gpus.at(ordinal);
  gpu.name.copy(properties->name, sizeof(properties->name) - 1);
  properties->major = gpu.capability / 10;
  properties->minor = gpu.capability % 10;
  properties->multiProcessorCount = batcheig::emulation::configuration().limits.multiprocessors;
  properties->sharedMemPerBlockOptin = batcheig::emulation::configuration().limits.shared_bytes_per_block;
  properties->totalGlobalMem = batcheig::emulation::configuration().memory_bytes;
  return gpu.error;
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr name, int ordinal) {
  if (name != cudaDevAttrComputeMode) return cudaErrorInvalidValue;
  *value = mock_gpus.at(ordinal).compute_mode;
  return cudaSuccess;
}

cudaError_t cudaGetDriverEntryPointByVersion(const char* symbol, void** function, unsigned /*version*/,
                                             unsigned long long /*flags*/, cudaDriverEntryPointQueryResult* /*found*/) {
  const std::string_view name = symbol;
  *function = reinterpret_cast<void*>(unexpected_call);
  if (name == "cuDevicePrimaryCtxRetain") *function = reinterpret_cast<void*>(retain_context);
  if (name == "cuDevicePrimaryCtxRelease") *function = reinterpret_cast<void*>(release_context);
  return cudaSuccess;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)

namespace batcheig::cuda::runtime {
namespace {

std::vector<int> usable_ordinals() {
  std::vector<int> ordinals;
  for (const Gpu& gpu : usable_gpus()) ordinals.push_back(gpu.ordinal);
  return ordinals;
}

std::string diagnosis() { return gpu_diagnosis(); }

template <class Exception, class Call>
std::string text_thrown_by(Call call) {
  try {
    call();
  } catch (const Exception& error) {
    return error.what();
  }
  return "nothing was thrown";
}

ProblemReport solve_a_problem(Backend backend) {
  const double a = 3;
  double w = 0;
  const std::vector<Problem<double>> problems{{.a = {&a, 1, 1}, .values = &w}};
  const Report report = Solver({backend}).solve_batch(problems, {.eigenvalues_only = true});
  EXPECT_EQ(w, a);
  return report[0];
}

// This program is built for compute capability 9.0.

TEST(Diagnosis, HasNothingToSayOfGpusThatTheBuildHasCodeFor) {
  mock_gpus = {{"H100", 90}, {"B200", 100}};
  EXPECT_EQ(diagnosis(), "");
  EXPECT_EQ(usable_ordinals(), (std::vector{0, 1}));
}

TEST(Diagnosis, NamesAGpuThatTheBuildHasNoCodeFor) {
  mock_gpus = {{"L40", 89}, {"H100", 90}};
  EXPECT_EQ(diagnosis(), "GPU 0 (L40) has compute capability 8.9, but this build has code only for 9.0 and later");
  EXPECT_EQ(usable_ordinals(), std::vector{1});
}

TEST(Diagnosis, ASolverGoesAroundSuchAGpu) {
  mock_gpus = {{"L40", 89}, {"H100", 90}};
  EXPECT_EQ(solve_a_problem(Backend::cuda).device, 1);
  mock_gpus.pop_back();
  EXPECT_EQ(solve_a_problem(Backend::automatic).backend, Backend::cpu);
}

TEST(Diagnosis, ASolverThatNeedsSuchAGpuNamesIt) {
  constexpr std::string_view fault = "(GPU 0 (L40) has compute capability 8.9, but this build has code only for 9.0";
  mock_gpus = {{"L40", 89}, {"H100", 90}};
  const std::int32_t first = 0;
  const std::string named =
      text_thrown_by<std::invalid_argument>([&] { const Solver solver({.devices = &first, .device_count = 1}); });
  EXPECT_NE(named.find(fault), std::string::npos) << named;

  mock_gpus.pop_back();
  const std::string only = text_thrown_by<BackendUnavailable>([] { const Solver solver({Backend::cuda}); });
  EXPECT_NE(only.find(fault), std::string::npos) << only;
}

TEST(Diagnosis, DoesNotBlameTheBuildForAGpuThatIsTooOld) {
  mock_gpus = {{"T4", 75}};
  EXPECT_EQ(diagnosis(), "GPU 0 (T4) has compute capability 7.5, but batcheig needs 8.0");
  EXPECT_TRUE(usable_gpus().empty());
}

TEST(Diagnosis, NamesAGpuThatIsBusyInExclusiveMode) {
  mock_gpus = {{"H100"}, {.name = "H200", .compute_mode = cudaComputeModeExclusiveProcess, .is_held_elsewhere = true}};
  EXPECT_EQ(diagnosis(), "GPU 1 (H200) is busy: another process holds it in exclusive mode");
  EXPECT_EQ(mock_gpus[1].releases, 0);
}

TEST(Diagnosis, LeavesAFreeGpuInExclusiveModeFree) {
  mock_gpus = {{"H100"}, {.name = "H200", .compute_mode = cudaComputeModeExclusiveProcess}};
  EXPECT_EQ(usable_ordinals(), (std::vector{0, 1}));
  EXPECT_EQ(mock_gpus[1].retains, 0);
  EXPECT_EQ(diagnosis(), "");
  EXPECT_EQ(mock_gpus[0].retains, 0);
  EXPECT_EQ(mock_gpus[1].retains, 1);
  EXPECT_EQ(mock_gpus[1].releases, 1);
}

TEST(Diagnosis, NamesEveryFaultyGpu) {
  mock_gpus = {{.name = "H100", .compute_mode = cudaComputeModeProhibited},
               {"H100"},
               {.name = "H200", .error = cudaErrorECCUncorrectable}};
  EXPECT_EQ(diagnosis(), "GPU 0 (H100) is in prohibited mode; GPU 2 (H200) gives cudaErrorECCUncorrectable: " +
                             std::string(cudaGetErrorString(cudaErrorECCUncorrectable)));
  EXPECT_EQ(usable_ordinals(), std::vector{1});
}

TEST(Diagnosis, ACallOnABusyGpuNamesExclusiveMode) {
  const std::string text = text_thrown_by<Error>([] { check(cudaErrorDevicesUnavailable, "cudaSetDevice"); });
  EXPECT_TRUE(text.starts_with("cudaSetDevice: cudaErrorDevicesUnavailable: ")) << text;
  EXPECT_TRUE(text.ends_with("; another process may hold it in exclusive mode")) << text;
}

}  // namespace
}  // namespace batcheig::cuda::runtime
