#include "cpu/tiny/target.hpp"

#ifdef __x86_64__
BATCHEIG_BEGIN_TARGET("avx512f,fma")
#include "cpu/tiny/kernels.hpp"
BATCHEIG_END_TARGET

template struct batcheig::cpu::tiny::Kernels<64>;
#endif
