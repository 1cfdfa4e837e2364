#include "batcheig/solver.hpp"

#include <complex>
#include <mutex>
#include <utility>
#include <vector>

#include "api/backends.hpp"
#include "api/job_state.hpp"
#include "api/recycler.hpp"
#include "api/versioned.hpp"
#include "core/check.hpp"
#include "core/scalar.hpp"

namespace batcheig {
namespace {

/// A caller's problems, each of `problem_size` bytes.
template <class T>
class Problems {
 public:
  Problems(const Problem<T>* problems, std::size_t count, std::size_t problem_size)
      : bytes_(reinterpret_cast<const std::byte*>(problems)), count_(count), problem_size_(problem_size) {
    core::check_batch(problems, count);
  }

  [[nodiscard]] std::size_t size() const { return count_; }

  Problem<T> operator[](std::size_t index) const {
    return api::read_versioned<Problem<T>>(bytes_ + index * problem_size_, problem_size_);
  }

 private:
  const std::byte* bytes_;
  std::size_t count_;
  std::size_t problem_size_;
};

}  // namespace

class [[gnu::visibility("hidden")]] Solver::Implementation {
 public:
  explicit Implementation(const Options& options)
      : options_(options),
        device_set_(api::open_devices(options)),
        dispatcher_(std::make_shared<dispatch::Dispatcher>(
            device_set_, dispatch::Policy{options.coalesce, options.queue_limit, options.trace_file})) {}
  Implementation(const Implementation&) = delete;
  Implementation& operator=(const Implementation&) = delete;

  /// Jobs keep the dispatcher, but not its devices.
  ~Implementation() { dispatcher_->close(); }

  [[nodiscard]] Backend backend() const { return device_set_[0].backend(); }

  template <class T>
  Report solve(const Problems<T>& problems, const Request& request) {
    return run(*check(problems, request), problems.size(), request);
  }

  template <class T>
  Job submit(const Problems<T>& problems, const Request& request) {
    std::shared_ptr<Job::State> state = check(problems, request);
    prepare(*state, problems.size(), request);
    dispatcher_->submit(state->call);
    return Job(std::move(state));
  }

  template <class T>
  Estimate estimate(const Problems<T>& problems, const Request& request) {
    const std::shared_ptr<Job::State> state = check(problems, request);
    plan(*state);
    const dispatch::Forecast forecast = dispatch::forecast(state->call, device_set_);
    return {.seconds = forecast.seconds, .workspace_bytes = forecast.workspace_bytes};
  }

  template <class T>
  Factorisation factorise(const Problems<T>& problems, const Request& request) {
    const std::shared_ptr<Job::State> state = blank_call<T>(problems.size());
    dispatch::Call& call = state->call;
    for (std::size_t k = 0; k < problems.size(); ++k) core::append_factor_task(problems[k], k, call.tasks);
    std::vector<std::shared_ptr<const core::Factor>> kept(problems.size());
    call.settings.goal = core::Goal::factors;
    call.settings.factors = kept;

    Factorisation result{std::vector<Factor>(kept.size()), run(*state, kept.size(), request)};
    for (std::size_t k = 0; k < kept.size(); ++k) {
      if (result.report[k].status == Status::ok) result.factors[k] = Factor(std::move(kept[k]));
    }
    return result;
  }

  void release_workspace() {
    dispatcher_->release_workspace();
    states_.clear();
    reports_.clear();
  }

 private:
  template <class T>
  std::shared_ptr<Job::State> blank_call(std::size_t problems) {
    std::shared_ptr<Job::State> state = states_.take(problems, dispatcher_);
    state->clear();
    state->call.tasks.clear();
    state->call.tasks.reserve(problems);
    state->call.settings = {.scalar = core::scalar_type_of<T>,
                            .tridiagonal = options_.tridiagonal,
                            .time_stages = options_.time_stages,
                            .threads = api::threads_for_call(options_)};
    return state;
  }

  template <class T>
  std::shared_ptr<Job::State> check(const Problems<T>& problems, const Request& request) {
    std::shared_ptr<Job::State> state = blank_call<T>(problems.size());
    core::apply_request(request, state->call.settings);
    const core::Call call{state->call.settings, device_set_.cpu_competes() ? Backend::automatic : backend()};
    for (std::size_t k = 0; k < problems.size(); ++k) core::append_task(problems[k], k, call, state->call.tasks);
    return state;
  }

  void plan(Job::State & state) {
    api::locate(device_set_[0].location(), state.call.tasks, state.call.settings.scalar);
    state.planner.plan(state.call, device_set_);
  }

  void prepare(Job::State & state, std::size_t problems, const Request& request) {
    plan(state);
    state.open_report(reports_.take(problems), problems, device_set_, backend());
    // A worker's stream waits for the legacy default stream of its own GPU by itself, but not for that of another.
    dispatch::Call& call = state.call;
    const bool may_move = call.plan.may_move;
    if (request.stream != nullptr || may_move) call.fence = api::make_fence(request.stream, call.tasks, may_move);
  }

  Report run(Job::State & state, std::size_t problems, const Request& request) {
    prepare(state, problems, request);
    dispatcher_->run(state.call);
    Report report = state.report();
    state.clear();
    return report;
  }

  Options options_;  ///< What it points to is gone.
  dispatch::DeviceSet device_set_;
  std::shared_ptr<dispatch::Dispatcher> dispatcher_;
  api::Recycler<Job::State> states_;
  api::Recycler<Report::Contents> reports_;
};

Solver::Solver(const Options* options, std::size_t options_size)
    : implementation_(std::make_unique<Implementation>(api::read_versioned<Options>(options, options_size))) {}

Solver::Solver(Solver&& other) noexcept = default;
Solver& Solver::operator=(Solver&& other) noexcept = default;
Solver::~Solver() = default;

Backend Solver::backend() const noexcept { return implementation_->backend(); }

void Solver::release_workspace() { implementation_->release_workspace(); }

template <class T>
Report Solver::solve(const Problem<T>* problems, std::size_t count, std::size_t problem_size, const Request* request,
                     std::size_t request_size) {
  return implementation_->solve(Problems(problems, count, problem_size),
                                api::read_versioned<Request>(request, request_size));
}

template <class T>
Job Solver::enqueue(const Problem<T>* problems, std::size_t count, std::size_t problem_size, const Request* request,
                    std::size_t request_size) {
  return implementation_->submit(Problems(problems, count, problem_size),
                                 api::read_versioned<Request>(request, request_size));
}

template <class T>
Estimate Solver::predict(const Problem<T>* problems, std::size_t count, std::size_t problem_size,
                         const Request* request, std::size_t request_size) {
  return implementation_->estimate(Problems(problems, count, problem_size),
                                   api::read_versioned<Request>(request, request_size));
}

template <class T>
Factorisation Solver::keep_factors(const Problem<T>* problems, std::size_t count, std::size_t problem_size,
                                   const Request* request, std::size_t request_size) {
  return implementation_->factorise(Problems(problems, count, problem_size),
                                    api::read_versioned<Request>(request, request_size));
}

#define BATCHEIG_INSTANTIATE(T)                                                                                \
  template Report Solver::solve(const Problem<T>*, std::size_t, std::size_t, const Request*, std::size_t);     \
  template Job Solver::enqueue(const Problem<T>*, std::size_t, std::size_t, const Request*, std::size_t);      \
  template Estimate Solver::predict(const Problem<T>*, std::size_t, std::size_t, const Request*, std::size_t); \
  template Factorisation Solver::keep_factors(const Problem<T>*, std::size_t, std::size_t, const Request*, std::size_t);
BATCHEIG_INSTANTIATE(float)
BATCHEIG_INSTANTIATE(double)
BATCHEIG_INSTANTIATE(std::complex<float>)
BATCHEIG_INSTANTIATE(std::complex<double>)

Solver& default_solver() {
  // Never destroyed: at exit another thread may still be using it, and the CUDA runtime may be gone already.
  static Solver* solver = nullptr;
  static std::once_flag once;  // Unlike the guard of a static, it survives a fork by another thread.
  std::call_once(once, [] { solver = new Solver; });
  return *solver;
}

const char* version() noexcept { return BATCHEIG_VERSION_STRING; }

}  // namespace batcheig
