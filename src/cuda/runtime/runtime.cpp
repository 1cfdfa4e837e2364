#include "cuda/runtime/runtime.hpp"

#include <cudaTypedefs.h>
#include <cuda_runtime_api.h>
#include <nvtx3/nvToolsExt.h>

#include <array>
#include <string>

namespace batcheig::cuda::runtime {
namespace {

void check(cudaError_t error, const char* call) {
  if (error == cudaErrorMemoryAllocation) throw std::bad_alloc();
  if (error != cudaSuccess) throw Error(std::string(call) + ": " + cudaGetErrorString(error));
}

template <class Function>
Function driver_function(const char* name) noexcept {
  constexpr unsigned cuda_12 = 12000;
  void* address = nullptr;
  const cudaError_t error = cudaGetDriverEntryPointByVersion(name, &address, cuda_12, cudaEnableDefault, nullptr);
  return error == cudaSuccess ? reinterpret_cast<Function>(address) : nullptr;
}

/// What the runtime API lacks, looked up so that the library loads where there is no libcuda.
struct Driver {
  PFN_cuCtxGetCurrent_v4000 get_context = driver_function<PFN_cuCtxGetCurrent_v4000>("cuCtxGetCurrent");
  PFN_cuCtxSetCurrent_v4000 set_context = driver_function<PFN_cuCtxSetCurrent_v4000>("cuCtxSetCurrent");
  PFN_cuStreamGetCtx_v9020 context_of_stream = driver_function<PFN_cuStreamGetCtx_v9020>("cuStreamGetCtx");
  PFN_cuPointerGetAttributes_v7000 describe_pointer =
      driver_function<PFN_cuPointerGetAttributes_v7000>("cuPointerGetAttributes");

  [[nodiscard]] bool present() const {
    return get_context != nullptr && set_context != nullptr && context_of_stream != nullptr &&
           describe_pointer != nullptr;
  }
};

const Driver& driver() noexcept {
  static const Driver once;
  return once;
}

CUcontext current_context() noexcept {
  CUcontext context = nullptr;
  return driver().get_context(&context) == CUDA_SUCCESS ? context : nullptr;
}

cudaStream_t as_stream(void* handle) { return static_cast<cudaStream_t>(handle); }
cudaEvent_t as_event(void* handle) { return static_cast<cudaEvent_t>(handle); }

}  // namespace

bool has_driver() { return driver().present(); }

std::vector<Gpu> usable_gpus() {
  int count = 0;
  if (cudaGetDeviceCount(&count) != cudaSuccess || !driver().present()) return {};
  std::vector<Gpu> gpus;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    cudaDeviceProp properties{};
    if (cudaGetDeviceProperties(&properties, ordinal) != cudaSuccess || properties.major < 8) continue;
    int fp64_slowdown = 2;
    cudaDeviceGetAttribute(&fp64_slowdown, cudaDevAttrSingleToDoublePrecisionPerfRatio, ordinal);
    gpus.push_back({.ordinal = static_cast<core::Location>(ordinal),
                    .limits = {.multiprocessors = properties.multiProcessorCount,
                               .shared_bytes_per_block = properties.sharedMemPerBlockOptin,
                               .l2_cache_bytes = static_cast<std::size_t>(properties.l2CacheSize)},
                    .memory_bytes = properties.totalGlobalMem,
                    .fp64_slowdown = fp64_slowdown});
  }
  return gpus;
}

std::string name_of(const Gpu& gpu) {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, gpu.ordinal), "cudaGetDeviceProperties");
  return properties.name;
}

Allocation allocation_at(const void* address) noexcept {
  if (!driver().present()) return {};
  std::array questions{CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                       CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                       CU_POINTER_ATTRIBUTE_RANGE_SIZE};
  unsigned type = 0;
  unsigned managed = 0;
  int ordinal = 0;
  CUdeviceptr start = 0;
  std::size_t size = 0;
  std::array<void*, questions.size()> answers{&type, &managed, &ordinal, &start, &size};
  const CUresult result = driver().describe_pointer(questions.size(), questions.data(), answers.data(),
                                                    reinterpret_cast<CUdeviceptr>(address));
  if (result != CUDA_SUCCESS || type == 0) return {.answered = result == CUDA_SUCCESS};
  const bool on_device = type == CU_MEMORYTYPE_DEVICE || managed != 0;
  return {.start = start, .size = size, .location = on_device ? static_cast<core::Location>(ordinal) : core::on_host};
}

// Restoring with cudaSetDevice would create a context on device 0 for a thread that never had one.
DeviceGuard::DeviceGuard(int ordinal) : previous_(current_context()) { check(cudaSetDevice(ordinal), "cudaSetDevice"); }

DeviceGuard::DeviceGuard(int ordinal, std::nothrow_t /*for_destructors*/) noexcept : previous_(current_context()) {
  cudaSetDevice(ordinal);
}

DeviceGuard::~DeviceGuard() { driver().set_context(static_cast<CUcontext>(previous_)); }

ProfilerRange::ProfilerRange(const char* name) { nvtxRangePushA(name); }
ProfilerRange::~ProfilerRange() { nvtxRangePop(); }

CallerEvent::CallerEvent(void* stream) {
  // An event must be made in the context of its stream.
  struct Restore {
    CUcontext context = current_context();
    ~Restore() { driver().set_context(context); }
  } const restore;
  CUcontext context = nullptr;
  if (driver().context_of_stream(as_stream(stream), &context) == CUDA_SUCCESS) driver().set_context(context);
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "cudaEventCreate");
  handle_.reset(event);
  check(cudaEventRecord(event, as_stream(stream)), "cudaEventRecord");
}

void CallerEvent::Destroy::operator()(void* event) const noexcept { cudaEventDestroy(as_event(event)); }

void CallerEvent::synchronize() const { check(cudaEventSynchronize(as_event(handle_.get())), "cudaEventSynchronize"); }

bool is_default_stream(void* stream) {
  return stream == nullptr || stream == cudaStreamLegacy || stream == cudaStreamPerThread;
}

/// Such an error comes back from every later call.
bool is_broken() noexcept {
  const cudaError_t error = cudaStreamQuery(cudaStreamPerThread);
  return error != cudaSuccess && error != cudaErrorNotReady;
}

std::size_t free_memory() {
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "cudaMemGetInfo");
  return free;
}

DeviceMemory allocate_device(std::size_t bytes) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes), "cudaMalloc");
  return DeviceMemory(static_cast<std::byte*>(memory));
}

PinnedMemory allocate_pinned(std::size_t bytes) {
  void* memory = nullptr;
  check(cudaHostAlloc(&memory, bytes, cudaHostAllocMapped), "cudaHostAlloc");
  return PinnedMemory(static_cast<std::byte*>(memory));
}

void FreeDeviceMemory::operator()(std::byte* memory) const noexcept { cudaFree(memory); }
void FreePinnedMemory::operator()(std::byte* memory) const noexcept { cudaFreeHost(memory); }

Stream::Stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreate(&stream), "cudaStreamCreate");
  handle_.reset(stream);
}

void Stream::Destroy::operator()(void* stream) const noexcept { cudaStreamDestroy(as_stream(stream)); }

void Stream::upload(void* to_device, const void* from_pinned, std::size_t bytes) {
  check(cudaMemcpyAsync(to_device, from_pinned, bytes, cudaMemcpyHostToDevice, as_stream(handle_.get())), "upload");
}

void Stream::download(void* to_pinned, const void* from_device, std::size_t bytes) {
  check(cudaMemcpyAsync(to_pinned, from_device, bytes, cudaMemcpyDeviceToHost, as_stream(handle_.get())), "download");
}

void Stream::copy_lines(Pitched to, Pitched from, std::size_t line_bytes, std::size_t lines) {
  cudaStream_t stream = as_stream(handle_.get());
  if (to.location == core::on_host || from.location == core::on_host) {
    return check(
        cudaMemcpy2DAsync(to.data, to.pitch, from.data, from.pitch, line_bytes, lines, cudaMemcpyDefault, stream),
        "cudaMemcpy2DAsync");
  }
  // This one works whether or not the two GPUs have peer access.
  cudaMemcpy3DPeerParms copy{};
  copy.srcPtr = {from.data, from.pitch, line_bytes, lines};
  copy.srcDevice = from.location;
  copy.dstPtr = {to.data, to.pitch, line_bytes, lines};
  copy.dstDevice = to.location;
  copy.extent = {line_bytes, lines, 1};
  check(cudaMemcpy3DPeerAsync(&copy, stream), "cudaMemcpy3DPeerAsync");
}

void Stream::fill_lines(void* on_device, std::byte value, std::size_t line_bytes, std::size_t pitch,
                        std::size_t lines) {
  check(cudaMemset2DAsync(on_device, pitch, std::to_integer<int>(value), line_bytes, lines, as_stream(handle_.get())),
        "cudaMemset2DAsync");
}

void Stream::synchronize() { check(cudaStreamSynchronize(as_stream(handle_.get())), "cudaStreamSynchronize"); }

void Stream::drain() noexcept { cudaStreamSynchronize(as_stream(handle_.get())); }

Event::Event(Timing timing) {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, timing == Timing::on ? cudaEventDefault : cudaEventDisableTiming),
        "cudaEventCreate");
  handle_.reset(event);
}

void Event::Destroy::operator()(void* event) const noexcept { cudaEventDestroy(as_event(event)); }

void Event::record(Stream& stream) {
  check(cudaEventRecord(as_event(handle_.get()), as_stream(stream.handle())), "cudaEventRecord");
}

void Event::synchronize() { check(cudaEventSynchronize(as_event(handle_.get())), "cudaEventSynchronize"); }

double Event::seconds_since(const Event& earlier) const {
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, as_event(earlier.handle_.get()), as_event(handle_.get())),
        "cudaEventElapsedTime");
  return 1e-3 * milliseconds;
}

}  // namespace batcheig::cuda::runtime
