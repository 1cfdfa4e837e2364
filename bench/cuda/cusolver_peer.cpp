#include <algorithm>
#include <cstdio>
#include <exception>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cuda/libraries.hpp"
#include "cuda/padded_stack.hpp"
#include "peer.hpp"
#include "threads.hpp"
#include "timing.hpp"

namespace bench::cuda {
namespace {

constexpr cublasFillMode_t lower = CUBLAS_FILL_MODE_LOWER;
constexpr int largest_n_for_jacobi = 32;

/// What one host thread needs to drive the libraries.
struct Lane {
  Owned<cudaStream_t> stream = make_stream();
  Owned<cublasHandle_t> blas = make_owned(cublasCreate, cublasDestroy, "cublasCreate");
  Owned<cusolverDnHandle_t> solver = make_owned(cusolverDnCreate, cusolverDnDestroy, "cusolverDnCreate");
  Owned<cusolverDnParams_t> params =
      make_owned(cusolverDnCreateParams, cusolverDnDestroyParams, "cusolverDnCreateParams");
  Owned<syevjInfo_t> jacobi =
      make_owned(cusolverDnCreateSyevjInfo, cusolverDnDestroySyevjInfo, "cusolverDnCreateSyevjInfo");

  Lane() {
    check(cublasSetStream(blas.get(), stream.get()), "cublasSetStream");
    check(cusolverDnSetStream(solver.get(), stream.get()), "cusolverDnSetStream");
  }
};

/// Handles are slow to make, so all rows share them. They are never destroyed, as CUDA may shut down first.
std::span<const Lane> shared_lanes(std::size_t count) {
  static auto& lanes = *new std::vector<Lane>;
  if (lanes.size() < count) lanes.resize(count);
  return {lanes.data(), count};
}

template <class T>
int hegvdx_workspace(const Lane& lane, PaddedStack<T>& problem) {
  const auto query = for_scalar<T>(cusolverDnSsygvdx_bufferSize, cusolverDnDsygvdx_bufferSize,
                                   cusolverDnChegvdx_bufferSize, cusolverDnZhegvdx_bufferSize);
  const int n = problem.n();
  int found = 0;
  int size = 0;
  if (!problem.has_b()) {
    const auto standard = for_scalar<T>(cusolverDnSsyevdx_bufferSize, cusolverDnDsyevdx_bufferSize,
                                        cusolverDnCheevdx_bufferSize, cusolverDnZheevdx_bufferSize);
    check(standard(lane.solver.get(), problem.job(), CUSOLVER_EIG_RANGE_I, lower, n, problem.a(), n, 0, 0, 1,
                   problem.m(), &found, problem.values(), &size),
          "heevdx_bufferSize");
    return size;
  }
  check(query(lane.solver.get(), CUSOLVER_EIG_TYPE_1, problem.job(), CUSOLVER_EIG_RANGE_I, lower, n, problem.a(), n,
              problem.b(), n, 0, 0, 1, problem.m(), &found, problem.values(), &size),
        "hegvdx_bufferSize");
  return size;
}

template <class T>
void hegvdx(const Lane& lane, PaddedStack<T>& problem, Array<T>& workspace) {
  const auto solve = for_scalar<T>(cusolverDnSsygvdx, cusolverDnDsygvdx, cusolverDnChegvdx, cusolverDnZhegvdx);
  const int n = problem.n();
  int found = 0;
  problem.begin(lane.stream.get());
  if (!problem.has_b()) {
    const auto standard = for_scalar<T>(cusolverDnSsyevdx, cusolverDnDsyevdx, cusolverDnCheevdx, cusolverDnZheevdx);
    check(standard(lane.solver.get(), problem.job(), CUSOLVER_EIG_RANGE_I, lower, n, problem.a(), n, 0, 0, 1,
                   problem.m(), &found, problem.values(), native(workspace.data()), static_cast<int>(workspace.size()),
                   problem.info()),
          "heevdx");
    return problem.finish(lane.stream.get());
  }
  check(solve(lane.solver.get(), CUSOLVER_EIG_TYPE_1, problem.job(), CUSOLVER_EIG_RANGE_I, lower, n, problem.a(), n,
              problem.b(), n, 0, 0, 1, problem.m(), &found, problem.values(), native(workspace.data()),
              static_cast<int>(workspace.size()), problem.info()),
        "hegvdx");
  problem.finish(lane.stream.get());
}

enum class Eigensolver : bool { syev, jacobi };

/// potrfBatched, two trsmBatched, XsyevBatched or syevjBatched, and trsmBatched over one part of a batch.
template <class T>
class Chain {
 public:
  Chain(const Lane& lane, PaddedStack<T> stack, Eigensolver eigensolver)
      : lane_(&lane),
        stack_(std::move(stack)),
        eigensolver_(eigensolver),
        each_a_(addresses(stack_.a())),
        each_b_(addresses(stack_.b())) {
    eigensolver == Eigensolver::syev ? allocate_for_syev() : allocate_for_jacobi();
  }

  PaddedStack<T>& stack() { return stack_; }

  void solve() {
    stack_.begin(lane_->stream.get());
    if (stack_.has_b()) {
      potrf();
      trsm(CUBLAS_SIDE_LEFT, CUBLAS_OP_N, stack_.n());
      trsm(CUBLAS_SIDE_RIGHT, adjoint<T>, stack_.n());
    }
    eigensolver_ == Eigensolver::syev ? syev() : jacobi();
    if (stack_.has_b() && stack_.wants_vectors()) trsm(CUBLAS_SIDE_LEFT, adjoint<T>, stack_.m());
    stack_.finish(lane_->stream.get());
  }

 private:
  Array<Native<T>*> addresses(Native<T>* first) const {
    Array<Native<T>*> table(stack_.count(), Memory::host);
    for (std::size_t k = 0; k < table.size(); ++k) table.data()[k] = first + k * stack_.stride();
    return table.copy_in(Memory::device);
  }

  void allocate_for_syev() {
    std::size_t device_bytes = 0;
    std::size_t host_bytes = 0;
    check(cusolverDnXsyevBatched_bufferSize(lane_->solver.get(), lane_->params.get(), stack_.job(), lower, stack_.n(),
                                            data_type<T>, stack_.a(), stack_.n(), data_type<Real<T>>, stack_.values(),
                                            data_type<T>, &device_bytes, &host_bytes, stack_.count()),
          "XsyevBatched_bufferSize");
    device_workspace_ = {device_bytes, Memory::device};
    host_workspace_ = {host_bytes, Memory::host};
  }

  void allocate_for_jacobi() {
    const auto query = for_scalar<T>(cusolverDnSsyevjBatched_bufferSize, cusolverDnDsyevjBatched_bufferSize,
                                     cusolverDnCheevjBatched_bufferSize, cusolverDnZheevjBatched_bufferSize);
    int size = 0;
    check(query(lane_->solver.get(), stack_.job(), lower, stack_.n(), stack_.a(), stack_.n(), stack_.values(), &size,
                lane_->jacobi.get(), stack_.count()),
          "syevjBatched_bufferSize");
    device_workspace_ = {size * sizeof(T), Memory::device};
  }

  void potrf() {
    const auto factor = for_scalar<T>(cusolverDnSpotrfBatched, cusolverDnDpotrfBatched, cusolverDnCpotrfBatched,
                                      cusolverDnZpotrfBatched);
    check(factor(lane_->solver.get(), lower, stack_.n(), each_b_.data(), stack_.n(), stack_.info(), stack_.count()),
          "potrfBatched");
  }

  void trsm(cublasSideMode_t side, cublasOperation_t operation, int columns) {
    const auto divide = for_scalar<T>(cublasStrsmBatched, cublasDtrsmBatched, cublasCtrsmBatched, cublasZtrsmBatched);
    const Native<T> one = native_constant<T>(1);
    check(divide(lane_->blas.get(), side, lower, operation, CUBLAS_DIAG_NON_UNIT, stack_.n(), columns, &one,
                 each_b_.data(), stack_.n(), each_a_.data(), stack_.n(), stack_.count()),
          "trsmBatched");
  }

  void syev() {
    check(cusolverDnXsyevBatched(lane_->solver.get(), lane_->params.get(), stack_.job(), lower, stack_.n(),
                                 data_type<T>, stack_.a(), stack_.n(), data_type<Real<T>>, stack_.values(),
                                 data_type<T>, device_workspace_.data(), device_workspace_.bytes(),
                                 host_workspace_.data(), host_workspace_.bytes(), stack_.info(), stack_.count()),
          "XsyevBatched");
  }

  void jacobi() {
    const auto rotate = for_scalar<T>(cusolverDnSsyevjBatched, cusolverDnDsyevjBatched, cusolverDnCheevjBatched,
                                      cusolverDnZheevjBatched);
    check(rotate(lane_->solver.get(), stack_.job(), lower, stack_.n(), stack_.a(), stack_.n(), stack_.values(),
                 reinterpret_cast<Native<T>*>(device_workspace_.data()),
                 static_cast<int>(device_workspace_.bytes() / sizeof(T)), stack_.info(), lane_->jacobi.get(),
                 stack_.count()),
          "syevjBatched");
  }

  const Lane* lane_;
  PaddedStack<T> stack_;
  Eigensolver eigensolver_;
  Array<Native<T>*> each_a_;
  Array<Native<T>*> each_b_;
  Array<std::byte> device_workspace_{0, Memory::host};
  Array<std::byte> host_workspace_{0, Memory::host};
};

/// Times the variants on one batch.
template <class T>
class Contest {
 public:
  Contest(const Inputs<T>& inputs, const Timing& timing)
      : inputs_(&inputs), timing_(timing), sorted_(largest_first(inputs.on_host().slots)) {}

  std::vector<Variant> run(int callers) {
    if (callers > 0) {
      enter(driver(), &Contest::time_hegvdx, callers);
    } else {
      enter_all();
    }
    if (variants_.empty()) throw std::runtime_error("no variant of the peer could run");
    return std::move(variants_);
  }

 private:
  /// The likely winners go first, so that the others are soon seen to have lost.
  void enter_all() {
    for (const int parts : distinct_widths({4, 2, 1})) {
      enter("chain", &Contest::time_chain<Eigensolver::syev>, parts);
      if (sorted_.front().n <= largest_n_for_jacobi) enter("jacobi", &Contest::time_chain<Eigensolver::jacobi>, parts);
    }
    const std::optional<double> loop_ms = enter(driver(), &Contest::time_hegvdx, 1);
    for (const int threads : distinct_widths({16, 4})) {
      const bool could_win = loop_ms.value_or(0) / threads < timing_.rival_ms;  // If it scaled perfectly.
      if (threads > 1 && could_win) enter(driver(), &Contest::time_hegvdx, threads);
    }
  }

  [[nodiscard]] const char* driver() const { return inputs_->on_host().flags.has_b ? "hegvdx" : "heevdx"; }

  /// No thread or stream goes without a problem.
  [[nodiscard]] std::vector<int> distinct_widths(std::vector<int> widths) const {
    for (int& width : widths) width = std::min(width, static_cast<int>(sorted_.size()));
    widths.erase(std::unique(widths.begin(), widths.end()), widths.end());
    return widths;
  }

  /// The variant's time, if it could run.
  std::optional<double> enter(const std::string& method, void (Contest::*time)(int, Variant&) const, int width) {
    Variant variant{.name = method + "/" + std::to_string(width), .ms = 0, .values = {}};
    variant.values.resize(sorted_.size());
    try {
      (this->*time)(width, variant);
    } catch (const std::exception& error) {
      // The chain's workspace can be a hundred times its input, and its batch size has a limit.
      std::fprintf(stderr, "batcheig-bench: the peer goes without %s: %s\n", variant.name.c_str(), error.what());
      return std::nullopt;
    }
    timing_.rival_ms = std::min(timing_.rival_ms, variant.ms);
    return variants_.emplace_back(std::move(variant)).ms;
  }

  /// A loop over a long batch takes seconds, so an even sample is timed and scaled.
  void time_hegvdx(int threads, Variant& variant) const {
    const std::span<const Lane> lanes = shared_lanes(threads);
    const std::size_t sample_size = std::min<std::size_t>(sorted_.size(), threads == 1 ? 16 : 64);
    std::vector<PaddedStack<T>> sample;
    int workspace_size = 0;
    for (std::size_t i = 0; i < sample_size; ++i) {
      sample.emplace_back(*inputs_, std::span{sorted_}.subspan(i * sorted_.size() / sample_size, 1));
      workspace_size = std::max(workspace_size, hegvdx_workspace(lanes.front(), sample.back()));
    }
    std::vector<Array<T>> workspaces;
    while (workspaces.size() < lanes.size()) workspaces.emplace_back(workspace_size, Memory::device);

    const auto restore = [&] {
      for (PaddedStack<T>& problem : sample) problem.restore();
    };
    const auto solve = [&] {
      parallel_for(static_cast<int>(sample_size), threads,
                   [&](int i, int thread) { hegvdx(lanes[thread], sample[i], workspaces[thread]); });
    };
    const double share = static_cast<double>(sample_size) / static_cast<double>(sorted_.size());
    Timing of_sample = timing_;
    of_sample.rival_ms *= share;
    variant.ms = median_ms(of_sample, restore, solve) / share;
    for (PaddedStack<T>& problem : sample) problem.report_values(variant);
  }

  /// Cuts the batch by size, so that each part needs less padding.
  template <Eigensolver Which>
  void time_chain(int parts, Variant& variant) const {
    const std::span<const Lane> lanes = shared_lanes(parts);
    std::vector<Chain<T>> chains;
    for (std::size_t part = 0; part < lanes.size(); ++part) {
      const std::size_t first = part * sorted_.size() / parts;
      const std::size_t end = (part + 1) * sorted_.size() / parts;
      chains.emplace_back(lanes[part], PaddedStack<T>(*inputs_, std::span{sorted_}.subspan(first, end - first)), Which);
    }

    const auto restore = [&] {
      for (Chain<T>& chain : chains) chain.stack().restore();
    };
    const auto solve = [&] { parallel_for(parts, parts, [&](int part, int /*thread*/) { chains[part].solve(); }); };
    variant.ms = median_ms(timing_, restore, solve);
    for (Chain<T>& chain : chains) chain.stack().report_values(variant);
  }

  const Inputs<T>* inputs_;
  Timing timing_;
  std::vector<Slot> sorted_;
  std::vector<Variant> variants_;
};

}  // namespace

template <class T>
std::vector<Variant> time_cusolver(const Inputs<T>& inputs, const Timing& timing, int callers) {
  return Contest<T>(inputs, timing).run(callers);
}

#define INSTANTIATE(T) template std::vector<Variant> time_cusolver(const Inputs<T>&, const Timing&, int);
BENCH_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace bench::cuda
