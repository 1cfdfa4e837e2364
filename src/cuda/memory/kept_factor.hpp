// A Cholesky factor that stays on its GPU from call to call.
#pragma once

#include <cstddef>
#include <memory>
#include <utility>

#include "core/factor.hpp"
#include "cuda/memory/factor_store.hpp"

namespace batcheig::cuda {

class KeptFactor final : public core::Factor {
 public:
  /// `workspace` is that of the problem which made the factor, and comes from the store.
  KeptFactor(const Description& description, std::shared_ptr<std::byte> workspace, FactorStore& store)
      : Factor(description), workspace_(std::move(workspace)), store_(store) {}

  [[nodiscard]] std::byte* workspace() const { return workspace_.get(); }

  void copy_to(const core::MatrixOutput& out, bool conjugated) const override;

 private:
  void copy_on_device(const core::MatrixOutput& out, bool conjugated, runtime::Stream& stream) const;

  std::shared_ptr<std::byte> workspace_;
  FactorStore& store_;
};

}  // namespace batcheig::cuda
