#include "cpu/tiny/kernels.hpp"

template struct batcheig::cpu::tiny::Kernels<16>;
