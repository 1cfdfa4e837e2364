// A problem's workspace is what lasts, plus the largest scratch of any stage.
#include "kernels/common/workspace.cuh"

#include <algorithm>

#include "kernels/hetrd/exchange.cuh"
#include "kernels/hetrd/panel_layout.cuh"
#include "kernels/stages.hpp"
#include "kernels/stedc/merge.cuh"
#include "kernels/unmtr_hb2st/scratch.cuh"
#include "kernels/verify/scratch.cuh"

namespace batcheig::kernels {
namespace {

std::size_t aligned(std::size_t bytes) {
  return (bytes + workspace_alignment - 1) / workspace_alignment * workspace_alignment;
}

}  // namespace

template <class T>
std::size_t workspace_bytes(int n, bool on_chip) {
  std::size_t scratch = bytes_of<TreeScratch<Real<T>>>(n);
  if (!on_chip) {
    scratch = std::max({scratch, bytes_of<HalfReduced<T>>(n), bytes_of<PanelScratch<T>>(n), bytes_of<Exchange<T>>(n),
                        bytes_of<BackTransform<T>>(n)});
  }
  return aligned(bytes_of<Workspace<T>>(n) + scratch);
}

template <class T>
std::size_t two_stage_workspace_bytes(int n) {
  const std::size_t scratch =
      std::max({bytes_of<BandScratch<T>>(n), bytes_of<ChaseScratch<T>>(n), bytes_of<SweepScratch<T>>(n)});
  return std::max(workspace_bytes<T>(n, false), aligned(bytes_of<Workspace<T>>(n) + scratch));
}

template <class T>
std::size_t factor_bytes(int n) {
  return aligned(bytes_of<FactoredB<T>>(n));
}

template <class T>
std::size_t verification_bytes(int n) {
  return aligned(bytes_of<Workspace<T>>(n) + bytes_of<VerifyScratch<T>>(n));
}

#define BATCHEIG_INSTANTIATE(T)                           \
  template std::size_t workspace_bytes<T>(int, bool);     \
  template std::size_t two_stage_workspace_bytes<T>(int); \
  template std::size_t factor_bytes<T>(int);              \
  template std::size_t verification_bytes<T>(int);
BATCHEIG_FOR_EACH_SCALAR(BATCHEIG_INSTANTIATE)

}  // namespace batcheig::kernels
