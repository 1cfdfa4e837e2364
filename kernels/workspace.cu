// A job's workspace is what lasts, plus the largest scratch of any stage.
#include "kernels/common/workspace.cuh"

#include <algorithm>

#include "kernels/hetrd/panel_layout.cuh"
#include "kernels/stages.hpp"
#include "kernels/stedc/merge.cuh"

namespace batcheig::kernels {

template <class T>
std::size_t workspace_bytes(int n, bool on_chip) {
  std::size_t scratch = bytes_of<TreeScratch<Real<T>>>(n);
  if (!on_chip) {
    scratch =
        std::max({scratch, bytes_of<HalfReduced<T>>(n), bytes_of<PanelScratch<T>>(n), bytes_of<BackTransform<T>>(n)});
  }
  return (bytes_of<Workspace<T>>(n) + scratch + workspace_alignment - 1) / workspace_alignment * workspace_alignment;
}

#define BATCHEIG_INSTANTIATE(T) template std::size_t workspace_bytes<T>(int, bool);
BATCHEIG_FOR_EACH_SCALAR(BATCHEIG_INSTANTIATE)

}  // namespace batcheig::kernels
