#include "batcheig/errors.hpp"
#include "mpi/transfer/gpu.hpp"

namespace batcheig::mpi {

std::unique_ptr<Nccl> open_nccl(core::Location /*ordinal*/) {
  throw BackendUnavailable("batcheig was built without NCCL");
}

}  // namespace batcheig::mpi
