#include "cpu/tiny/target.hpp"

#ifdef __x86_64__
BATCHEIG_BEGIN_TARGET("avx512f,fma")
#include "cpu/tiny/stages.hpp"
BATCHEIG_END_TARGET

void batcheig::cpu::tiny::solve_with_avx512(const Batch& batch) { solve<64>(batch); }
#endif
