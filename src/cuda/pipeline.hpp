// The solve of one group, from matrices in device memory to eigenpairs in device memory.
#pragma once

#include "batcheig/types.hpp"
#include "cuda/host_stedc.hpp"
#include "cuda/stage_clock.hpp"
#include "kernels/stages.hpp"

namespace batcheig::cuda {

/// Enqueues every stage. Only a stedc on the host waits for the stream; other workers keep the GPU busy meanwhile.
template <class T>
void run_pipeline(const kernels::Group<T>& group, Tridiagonal tridiagonal, HostStedc& host_stedc, StageClock& clock) {
  const auto run = [&](Stage stage, void (*enqueue)(const kernels::Group<T>&)) {
    clock.run(stage, [&] { enqueue(group); });
  };
  const auto stedc = [&] {
    if (tridiagonal == Tridiagonal::host) return host_stedc.solve(group.jobs);
    return kernels::stedc(group);
  };

  if (group.largest_n() <= kernels::on_chip_limit<T>(group.queue.limits)) {
    // A fused kernel is charged to the dearest of its stages.
    run(Stage::hetrd, kernels::reduce_on_chip);
    clock.run(Stage::stedc, stedc);
    run(Stage::unmtr, kernels::finish_on_chip);
    return;
  }
  run(Stage::load, kernels::load);
  run(Stage::potrf, kernels::potrf);
  run(Stage::hegst, kernels::hegst);
  run(Stage::hetrd, kernels::hetrd);
  clock.run(Stage::stedc, stedc);
  run(Stage::unmtr, kernels::unmtr);
  run(Stage::trsm, kernels::trsm);
  run(Stage::store, kernels::store);
}

}  // namespace batcheig::cuda
