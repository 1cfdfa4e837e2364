#include "cuda/solver/stream_solver.hpp"

#include <algorithm>
#include <string>
#include <vector>

#include "batcheig/errors.hpp"
#include "core/cost.hpp"
#include "cuda/scalar.hpp"
#include "cuda/solver/pipeline.hpp"
#include "cuda/solver/placement.hpp"
#include "kernels/io/check_sizes.hpp"
#include "kernels/tuning.hpp"

namespace batcheig::cuda {
namespace {

using std::to_string;

/// Of the problems [begin, begin + count), numbered from zero.
std::vector<kernels::FactorRun> factor_runs(const core::ResidentStack& problems, std::size_t begin, std::size_t count) {
  const auto run_of = [](const core::Factor* factor, std::size_t k) {
    if (factor == nullptr) return kernels::FactorRun{.begin = static_cast<std::int32_t>(k), .count = 1};
    return kernels::FactorRun{static_cast<const KeptFactor*>(factor)->workspace(), 0, factor->description().n,
                              static_cast<std::int32_t>(k), 1};
  };
  std::vector<kernels::FactorRun> runs;
  if (problems.stack.factor == nullptr) return runs;
  if (problems.factors.empty()) {
    runs.push_back(run_of(problems.stack.factor, 0));
    runs.back().count = static_cast<std::int32_t>(count);
    return runs;
  }
  for (std::size_t k = 0; k < count; ++k) {
    const kernels::FactorRun next = run_of(problems.factors[begin + k].contents(), k);
    if (!runs.empty() && runs.back().n == next.n) {
      kernels::FactorRun& last = runs.back();
      const auto distance = static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(next.first) -
                                                      reinterpret_cast<std::uintptr_t>(last.first));
      if (last.count == 1) last.stride = distance;
      if (distance == last.count * last.stride) {
        ++last.count;
        continue;
      }
    }
    runs.push_back(next);
  }
  return runs;
}

template <class T>
void enqueue_piece(const core::ResidentStack& problems, std::size_t begin, std::size_t count,
                   const core::Settings& settings, const runtime::Gpu& gpu, std::byte* workspace, void* stream) {
  const auto from_begin = [begin](auto* array) { return array == nullptr ? nullptr : array + begin; };
  const core::Stack stack = problems.stack.part(begin, count);
  // Problems of different orders cannot share the factor of a B, so each is planned as if it had its own.
  core::Stack planned = stack;
  if (problems.sizes != nullptr || problems.pair_counts != nullptr) planned.b.stride = 1;

  const Plan plan = make_plan(planned, settings, gpu);
  const Regions regions = plan.workspace.lay_out(workspace);
  kernels::PlacedStack<T> placed;
  Placer<T>(plan, regions, settings, gpu.ordinal).place(planned, false, placed);
  describe(stack, placed.stack);
  placed.stack.sizes = from_begin(problems.sizes);
  placed.stack.pair_counts = from_begin(problems.pair_counts);
  const std::vector<kernels::FactorRun> factors = factor_runs(problems, begin, count);

  StageClock untimed;
  const GroupData<T> data{{&placed, 1}, tables_in<T>(regions), {.statuses = problems.statuses + begin}, factors};
  Pipeline<T>(plan, settings, data, {stream, gpu.limits}, untimed).enqueue();
}

std::size_t most_in_a_piece(std::size_t each) { return each == 0 ? max_batch_size : kernels::max_group_size; }

/// The pieces follow each other in the stream, and so share the workspace.
void enqueue_pieces(const core::ResidentStack& problems, const core::Settings& settings, const runtime::Gpu& gpu,
                    std::span<std::byte> workspace, std::size_t each, void* stream) {
  const std::size_t count = problems.stack.count;
  const std::size_t room = each == 0 ? count : (workspace.size() - (Footprint::padded(each) - each)) / each;
  const std::size_t most = std::min(room, most_in_a_piece(each));
  const std::size_t pieces = (count + most - 1) / most;
  for (std::size_t piece = 0; piece < pieces; ++piece) {
    const std::size_t begin = count * piece / pieces;
    with_kernel_type(settings.scalar, [&]<class T>(T /*type*/) {
      enqueue_piece<T>(problems, begin, count * (piece + 1) / pieces - begin, settings, gpu, workspace.data(), stream);
    });
  }
}

/// Everything on which the launches of a call depend.
GraphCache::Key key_of(const core::ResidentStack& problems, const core::Settings& settings,
                       std::span<std::byte> workspace, void* stream) {
  const core::Stack& s = problems.stack;
  GraphCache::Key key;
  const auto add = [&](auto... numbers) { (key.push_back(static_cast<std::int64_t>(numbers)), ...); };
  const auto add_addresses = [&](const auto*... pointers) { add(reinterpret_cast<std::uintptr_t>(pointers)...); };
  key.reserve(40);
  add_addresses(s.a.data, s.b.data, s.values.data, s.vectors.data, problems.sizes, problems.pair_counts,
                problems.statuses, workspace.data(), stream);
  add(s.count, s.n, s.first, s.pairs, settings.scalar, settings.goal, settings.type, workspace.size());
  add(s.a.ld, s.a.stride, s.a.transposed, s.a.conjugated, s.b.ld, s.b.stride, s.b.transposed);
  add(s.values.stride, s.vectors.ld, s.vectors.stride, s.vectors.transposed);
  for (const kernels::FactorRun& run : factor_runs(problems, 0, s.count)) {
    add_addresses(run.first);
    add(run.stride, run.n, run.count);
  }
  return key;
}

}  // namespace

StreamSolver::~StreamSolver() {
  if (pool_ == nullptr && graphs_.empty()) return;
  const runtime::DeviceGuard guard(gpu_.ordinal, std::nothrow);
  graphs_.clear();
  pool_.reset();
}

void StreamSolver::release_workspace() {
  const std::lock_guard lock(mutex_);
  if (pool_ == nullptr) return;
  const runtime::DeviceGuard guard(gpu_.ordinal, std::nothrow);
  pool_->trim();
}

std::size_t StreamSolver::bytes_for_one(const core::Stack& stack, bool has_factors,
                                        const core::Settings& settings) const {
  if (const int most = kernels::largest_order; stack.n > most) {
    throw InvalidProblem(0, "a.n",
                         "is " + to_string(stack.n) + ", but GPU " + to_string(gpu_.ordinal) + " takes at most " +
                             to_string(most) + " in " + core::name_of(settings.scalar));
  }
  const Method method = has_factors ? general_method(core::StackSpan({&stack, 1}), settings, gpu_)
                                    : choose_method(core::StackSpan({&stack, 1}), settings, gpu_);
  return FootprintMeter(method, false, settings, gpu_.ordinal)(stack).sum();
}

/// As a blocking call, it holds at most five times the bytes of A and a constant, unless one problem needs more.
std::size_t StreamSolver::bytes_for_all(const core::Stack& stack, std::size_t each,
                                        const core::Settings& settings) const {
  if (each == 0) return 0;
  std::size_t most_bytes =
      std::min(kernels::tuning::group_bytes, core::workspace_allowance(core::StackSpan({&stack, 1}), settings.scalar));
  if (workspace_limit_ > 0)
    most_bytes = std::min(most_bytes, workspace_limit_ - std::min(workspace_limit_, Footprint::padded(each) - each));
  return Footprint::padded(
      each * std::clamp<std::size_t>(most_bytes / each, 1, std::min<std::size_t>(stack.count, most_in_a_piece(each))));
}

std::size_t StreamSolver::workspace_bytes(const core::Stack& stack, bool has_factors,
                                          const core::Settings& settings) const {
  core::Stack resident = stack;
  resident.a.location = resident.b.location = resident.values.location = resident.vectors.location = gpu_.ordinal;
  return bytes_for_all(resident, bytes_for_one(resident, has_factors, settings), settings);
}

void StreamSolver::enqueue(const core::ResidentStack& problems, const core::Settings& settings,
                           std::span<std::byte> workspace, void* stream) try {
  const runtime::DeviceGuard guard(gpu_.ordinal);
  if (problems.stack.pairs == 0) {
    return kernels::check_sizes(static_cast<int>(problems.stack.count), problems.stack.n, problems.sizes,
                                problems.pair_counts, problems.statuses, {stream, gpu_.limits});
  }

  const std::size_t each = bytes_for_one(problems.stack, problems.stack.factor != nullptr, settings);
  const std::size_t available = workspace.data() != nullptr ? workspace.size()
                                : workspace_limit_ > 0      ? workspace_limit_
                                                            : gpu_.memory_bytes;
  if (Footprint::padded(each) > available) {
    throw InvalidProblem(0, "a.n",
                         "is " + to_string(problems.stack.n) + ", which needs " + to_string(Footprint::padded(each)) +
                             " bytes of workspace, but " + to_string(available) + " are available on GPU " +
                             to_string(gpu_.ordinal));
  }
  if (each > 0 && workspace.data() == nullptr) return enqueue_with_own_workspace(problems, settings, each, stream);
  enqueue_or_replay(problems, settings, workspace, each, stream);
} catch (const runtime::OutOfMemory& error) {
  throw DeviceError(error.what());
} catch (const std::runtime_error& error) {
  throw DeviceError(error.what());
}

/// If the GPU is short of memory, the pieces get smaller.
void StreamSolver::enqueue_with_own_workspace(const core::ResidentStack& problems, const core::Settings& settings,
                                              std::size_t each, void* stream) {
  {
    const std::lock_guard lock(mutex_);
    if (pool_ == nullptr) pool_ = std::make_unique<runtime::MemoryPool>(gpu_.ordinal);
  }
  const std::size_t least = Footprint::padded(each);
  runtime::StreamMemory memory;
  std::size_t bytes = bytes_for_all(problems.stack, each, settings);
  while (memory == nullptr) try {
      memory = pool_->allocate(bytes, stream);
    } catch (const runtime::OutOfMemory&) {
      if (bytes == least) throw;
      bytes = std::max(bytes / 2, least);
    }
  enqueue_or_replay(problems, settings, {memory.get(), bytes}, each, stream);
}

/// The launches of an on-chip solve cost the host several times as much as one launch of a graph of them. A larger
/// solve lasts so much longer than its launches that their cost does not matter.
void StreamSolver::enqueue_or_replay(const core::ResidentStack& problems, const core::Settings& settings,
                                     std::span<std::byte> workspace, std::size_t each, void* stream) {
  const auto enqueue_on = [&](void* target) { enqueue_pieces(problems, settings, gpu_, workspace, each, target); };
  const Algorithm algorithm = choose_method(core::StackSpan({&problems.stack, 1}), settings, gpu_).algorithm;
  if (algorithm != Algorithm::on_chip || runtime::is_capturing(stream)) return enqueue_on(stream);
  graphs_.launch(key_of(problems, settings, workspace, stream), stream, enqueue_on);
}

}  // namespace batcheig::cuda
