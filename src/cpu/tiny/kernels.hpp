// All that is compiled for one instruction set.
#pragma once

#include "cpu/tiny/stages.hpp"
#include "cpu/tiny/tridiagonals.hpp"

namespace batcheig::cpu::tiny {

template <int Bytes>
void Kernels<Bytes>::solve(const Batch& batch) {
  tiny::solve<Bytes>(batch);
}

template <int Bytes>
bool Kernels<Bytes>::solve(std::span<TinyTridiagonal<float>> matrices) {
  return tiny::solve<Bytes>(matrices);
}

template <int Bytes>
bool Kernels<Bytes>::solve(std::span<TinyTridiagonal<double>> matrices) {
  return tiny::solve<Bytes>(matrices);
}

}  // namespace batcheig::cpu::tiny
