#include "cpu/tiny/target.hpp"

#ifdef __x86_64__
BATCHEIG_BEGIN_TARGET("avx2,fma")
#include "cpu/tiny/stages.hpp"
BATCHEIG_END_TARGET

void batcheig::cpu::tiny::solve_with_avx2(const Batch& batch) { solve<32>(batch); }
#endif
