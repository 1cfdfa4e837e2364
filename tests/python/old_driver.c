/* A libcuda.so.1 for CUDA 11.0, which is too old for the runtime that batcheig is built with. */
int cuInit(unsigned flags) {
  (void)flags;
  return 0;
}

int cuDriverGetVersion(int* version) {
  *version = 11000;
  return 0;
}
