#include "cuda/runtime/runtime.hpp"

#include <nvtx3/nvToolsExt.h>

#include <array>
#include <map>
#include <mutex>

#include "cuda/runtime/driver.hpp"

namespace batcheig::cuda::runtime {
namespace {

CUcontext current_context() noexcept {
  CUcontext context = nullptr;
  return driver().get_context(&context) == CUDA_SUCCESS ? context : nullptr;
}

cudaEvent_t as_event(void* handle) { return static_cast<cudaEvent_t>(handle); }

}  // namespace

core::Location current_device() {
  CUdevice device = 0;
  return driver().device_of_context(&device) == CUDA_SUCCESS ? static_cast<core::Location>(device) : core::on_host;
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
  const auto owner = static_cast<core::Location>(ordinal);
  return {.start = start, .size = size, .location = on_device ? owner : core::on_host, .owner = owner};
}

RelaxedCapture::RelaxedCapture() noexcept {
  CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
  driver().exchange_capture_mode(&mode);
  previous_mode_ = mode;
}

RelaxedCapture::~RelaxedCapture() {
  auto mode = static_cast<CUstreamCaptureMode>(previous_mode_);
  driver().exchange_capture_mode(&mode);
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
  const RelaxedCapture relaxed;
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

void CallerEvent::synchronize() const {
  const RelaxedCapture relaxed;
  check(cudaEventSynchronize(as_event(handle_.get())), "cudaEventSynchronize");
}

bool is_default_stream(void* stream) {
  return stream == nullptr || stream == cudaStreamLegacy || stream == cudaStreamPerThread;
}

bool is_per_thread_stream(void* stream) { return stream == cudaStreamPerThread; }

/// The streams are never destroyed, since CUDA may be gone before them.
void* after_legacy_stream() {
  static std::mutex mutex;
  static auto* const streams = new std::map<core::Location, Stream>;
  const std::lock_guard lock(mutex);
  return (*streams)[current_device()].handle();
}

/// Only an error that has broken the context comes back from a new stream, which nobody can be capturing.
bool is_broken() noexcept {
  cudaStream_t stream = nullptr;
  cudaError_t error = cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  if (error != cudaSuccess) return error != cudaErrorMemoryAllocation;
  error = cudaStreamQuery(stream);
  cudaStreamDestroy(stream);
  return error != cudaSuccess;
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
  check(cudaMemcpyAsync(to_device, from_pinned, bytes, cudaMemcpyHostToDevice, as_stream(handle_.get())),
        "cudaMemcpyAsync");
}

void Stream::download(void* to_pinned, const void* from_device, std::size_t bytes) {
  check(cudaMemcpyAsync(to_pinned, from_device, bytes, cudaMemcpyDeviceToHost, as_stream(handle_.get())),
        "cudaMemcpyAsync");
}

void Stream::copy_lines(Pitched to, Pitched from, std::size_t line_bytes, std::size_t lines) {
  cudaStream_t stream = as_stream(handle_.get());
  // A line may be longer than any pitch.
  if (lines == 1)
    return check(cudaMemcpyAsync(to.data, from.data, line_bytes, cudaMemcpyDefault, stream), "cudaMemcpyAsync");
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
