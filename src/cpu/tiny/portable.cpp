#include "cpu/tiny/stages.hpp"

void batcheig::cpu::tiny::solve_portably(const Batch& batch) { solve<16>(batch); }
