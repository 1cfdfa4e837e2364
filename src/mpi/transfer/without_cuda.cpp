// The GPUs of a build without CUDA: it finds none, so nothing asks to open one.
#include <stdexcept>

#include "mpi/transfer/gpu.hpp"

namespace batcheig::mpi {

std::vector<GpuInfo> visible_gpus() { return {}; }

std::unique_ptr<Gpu> open_gpu(core::Location /*ordinal*/) { throw std::logic_error("this build has no CUDA"); }

}  // namespace batcheig::mpi
