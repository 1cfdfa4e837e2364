#include "cpu/tiny/target.hpp"

#ifdef __x86_64__
BATCHEIG_BEGIN_TARGET("avx2,fma")
#include "cpu/tiny/kernels.hpp"
BATCHEIG_END_TARGET

template struct batcheig::cpu::tiny::Kernels<32>;
#endif
