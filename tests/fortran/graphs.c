/* Device memory and graphs for enqueue_tests.inc: those of the emulated GPU, or CUDA's, or just the host's memory. */
#include <stdbool.h>
#include <stdlib.h>

#if defined(EMULATED)
#include "emulation/controls.h"

static void finish(void* argument) { (void)argument; }
static struct batcheig_emulated_stream only_stream = {finish, NULL};

bool has_gpu(void) { return true; }
void* device_memory(size_t bytes) { return batcheig_emulated_allocate(0, bytes); }
void* new_stream(void) { return &only_stream; }
void begin_capture(void* stream) { batcheig_emulated_begin_capture(stream); }
void* end_capture(void* stream) { return batcheig_emulated_end_capture(stream); }
void replay(void* graph) { batcheig_emulated_replay(graph); }

#elif defined(WITH_CUDA)
#include <cuda_runtime_api.h>
#include <stdio.h>

static void check(cudaError_t error) {
  if (error == cudaSuccess) return;
  fprintf(stderr, "%s\n", cudaGetErrorString(error));
  abort();
}

bool has_gpu(void) {
  int count = 0;
  return cudaGetDeviceCount(&count) == cudaSuccess && count > 0;
}

void* device_memory(size_t bytes) {
  if (!has_gpu()) return malloc(bytes);
  void* memory = NULL;
  check(cudaMalloc(&memory, bytes));
  return memory;
}

void* new_stream(void) {
  cudaStream_t stream = NULL;
  if (has_gpu()) check(cudaStreamCreate(&stream));
  return stream;
}

void begin_capture(void* stream) { check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal)); }

void* end_capture(void* stream) {
  cudaGraph_t graph = NULL;
  cudaGraphExec_t executable = NULL;
  check(cudaStreamEndCapture(stream, &graph));
  check(cudaGraphInstantiate(&executable, graph, 0));
  return executable;
}

void replay(void* graph) { check(cudaGraphLaunch(graph, NULL)); }

#else
bool has_gpu(void) { return false; }
void* device_memory(size_t bytes) { return malloc(bytes); }
void* new_stream(void) { return NULL; }

/* Without a GPU, nothing calls these. */
void begin_capture(void* stream) { (void)stream; }
void* end_capture(void* stream) { return stream; }
void replay(void* graph) { (void)graph; }
#endif
