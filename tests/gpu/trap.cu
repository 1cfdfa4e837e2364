namespace batcheig::test {
namespace {

__global__ void trap() { __trap(); }

}  // namespace

/// Leaves the process's CUDA context with a sticky error.
void break_context() {
  trap<<<1, 1>>>();
  cudaDeviceSynchronize();
}

}  // namespace batcheig::test
