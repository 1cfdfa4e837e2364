// What stream-ordered calls ask of CUDA: memory in stream order, and graphs.
#include <cstdint>
#include <limits>

#include "cuda/runtime/driver.hpp"

namespace batcheig::cuda::runtime {

bool is_capturing(void* stream) {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  return driver().is_capturing(as_stream(stream), &status) == CUDA_SUCCESS && status != CU_STREAM_CAPTURE_STATUS_NONE;
}

MemoryPool::MemoryPool(core::Location gpu) {
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  properties.location.id = gpu;
  cudaMemPool_t pool = nullptr;
  check(cudaMemPoolCreate(&pool, &properties), "cudaMemPoolCreate");
  handle_.reset(pool);

  // By default a pool shrinks at every synchronisation, and may make one stream wait for another's memory.
  std::uint64_t keep_all = std::numeric_limits<std::uint64_t>::max();
  int never = 0;
  check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep_all), "cudaMemPoolSetAttribute");
  check(cudaMemPoolSetAttribute(pool, cudaMemPoolReuseAllowInternalDependencies, &never), "cudaMemPoolSetAttribute");
}

void MemoryPool::Destroy::operator()(void* pool) const noexcept {
  cudaMemPoolDestroy(static_cast<cudaMemPool_t>(pool));
}

StreamMemory MemoryPool::allocate(std::size_t bytes, void* stream) {
  void* memory = nullptr;
  check(cudaMallocFromPoolAsync(&memory, bytes, static_cast<cudaMemPool_t>(handle_.get()), as_stream(stream)),
        "cudaMallocFromPoolAsync");
  return {static_cast<std::byte*>(memory), FreeInStream{stream}};
}

void MemoryPool::trim() noexcept { cudaMemPoolTrimTo(static_cast<cudaMemPool_t>(handle_.get()), 0); }

void FreeInStream::operator()(std::byte* memory) const noexcept { cudaFreeAsync(memory, as_stream(stream)); }

Graph::Graph(const std::function<void(void* stream)>& enqueue) {
  // A blocking stream would forbid other threads the legacy stream while it captures.
  struct Capture {
    cudaStream_t stream = nullptr;
    cudaGraph_t graph = nullptr;

    ~Capture() {
      if (stream != nullptr && is_capturing(stream)) cudaStreamEndCapture(stream, &graph);
      if (graph != nullptr) cudaGraphDestroy(graph);
      if (stream != nullptr) cudaStreamDestroy(stream);
    }
  } capture;
  check(cudaStreamCreateWithFlags(&capture.stream, cudaStreamNonBlocking), "cudaStreamCreate");
  check(cudaStreamBeginCapture(capture.stream, cudaStreamCaptureModeRelaxed), "cudaStreamBeginCapture");
  enqueue(capture.stream);
  check(cudaStreamEndCapture(capture.stream, &capture.graph), "cudaStreamEndCapture");
  cudaGraphExec_t executable = nullptr;
  check(cudaGraphInstantiate(&executable, capture.graph), "cudaGraphInstantiate");
  handle_.reset(executable);
}

void Graph::Destroy::operator()(void* graph) const noexcept {
  cudaGraphExecDestroy(static_cast<cudaGraphExec_t>(graph));
}

void Graph::launch(void* stream) {
  check(cudaGraphLaunch(static_cast<cudaGraphExec_t>(handle_.get()), as_stream(stream)), "cudaGraphLaunch");
}

}  // namespace batcheig::cuda::runtime
