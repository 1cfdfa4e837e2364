// What a worker keeps from group to group, so that a warm call allocates nothing.
#pragma once

#include "cuda/memory/factor_store.hpp"
#include "cuda/memory/pinned_buffer.hpp"
#include "cuda/memory/staging.hpp"
#include "cuda/runtime/runtime.hpp"
#include "cuda/runtime/stage_clock.hpp"
#include "cuda/solver/host_stedc.hpp"
#include "cuda/solver/table.hpp"

namespace batcheig::cuda {

struct Resources {
  Resources(core::Location gpu, FactorStore& store) : factors(store), staging(stream, gpu) {}

  FactorStore& factors;
  runtime::Stream stream;
  StageClock clock{stream};
  Staging staging;
  HostStedc host_stedc{stream};
  TableBuffers tasks;
  TableBuffers standard_problems;
  PinnedBuffer fetched_problems;
  PinnedBuffer accuracies;
};

}  // namespace batcheig::cuda
