// A Cholesky factor that stays on its GPU from call to call.
#pragma once

#include <cstddef>
#include <memory>
#include <utility>

#include "core/factor.hpp"
#include "cuda/runtime.hpp"

namespace batcheig::cuda {

/// Device memory that any thread may be the last to let go of. The GPU must be current.
std::shared_ptr<std::byte> allocate_shared(core::Location gpu, std::size_t bytes);

class KeptFactor final : public core::Factor {
 public:
  /// `workspace` is that of the job which made the factor.
  KeptFactor(const Description& description, std::shared_ptr<std::byte> workspace)
      : Factor(description), workspace_(std::move(workspace)) {}

  [[nodiscard]] std::byte* workspace() const { return workspace_.get(); }

  void copy_to(const core::MatrixOutput& out, bool conjugated) const override;

 private:
  void copy_on_device(const core::MatrixOutput& out, bool conjugated) const;

  std::shared_ptr<std::byte> workspace_;
};

}  // namespace batcheig::cuda
