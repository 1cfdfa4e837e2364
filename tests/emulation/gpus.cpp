// The emulated GPUs, in place of src/cuda/runtime/gpus.cpp.
#include <string>
#include <vector>

#include "cuda/runtime/runtime.hpp"
#include "emulation/configuration.hpp"

namespace batcheig::cuda::runtime {

bool is_in_use() { return true; }

std::string diagnose_gpus() { return emulation::configuration().devices > 0 ? "" : "no GPU is emulated"; }

std::vector<Gpu> usable_gpus() {
  const emulation::Configuration& configuration = emulation::configuration();
  std::vector<Gpu> gpus(configuration.devices);
  for (core::Location ordinal = 0; Gpu & gpu : gpus) {
    gpu = {.ordinal = ordinal++, .limits = configuration.limits, .memory_bytes = configuration.memory_bytes};
  }
  return gpus;
}

std::string name_of(const Gpu& /*gpu*/) { return "Emulated GPU"; }

}  // namespace batcheig::cuda::runtime
