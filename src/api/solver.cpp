#include "batcheig/solver.hpp"

#include <complex>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

#include "api/backends.hpp"
#include "api/report_contents.hpp"
#include "api/versioned.hpp"
#include "core/check.hpp"
#include "core/scalar.hpp"
#include "dispatch/dispatcher.hpp"
#include "dispatch/schedule.hpp"

namespace batcheig {
namespace {

/// The host memory that one call works in.
struct Batch {
  std::vector<core::Task> tasks;
  dispatch::Scheduler scheduler;
};

/// Keeps a batch's buffers for the next call: the page faults of new ones would cost more than checking the problems.
class SpareBatch {
 public:
  Batch take(std::size_t tasks) {
    std::unique_lock lock(mutex_);
    Batch batch = std::exchange(spare_, {});
    lock.unlock();
    batch.tasks.reserve(tasks);
    return batch;
  }

  void keep(Batch batch) {
    constexpr std::size_t most_tasks_kept = std::size_t{1} << 17U;
    if (batch.tasks.capacity() > most_tasks_kept) return;
    batch.tasks.clear();
    const std::lock_guard lock(mutex_);
    spare_ = std::move(batch);
  }

 private:
  std::mutex mutex_;
  Batch spare_;
};

void record_outcome(const core::Task& task, const core::Settings& settings, ProblemReport& report) {
  const core::Outcome& outcome = task.outcome;
  report.status = outcome.status;
  report.stage = outcome.stage;
  report.minor = outcome.minor;
  if (settings.goal != core::Goal::factors) report.found = outcome.found;
  if (outcome.status != Status::ok) return;
  report.rank = settings.cutoff > 0 ? outcome.rank : task.n;
  if (!settings.verify) return;
  report.residual = outcome.residual;
  report.orthogonality = outcome.orthogonality;
}

void record_outcomes(std::span<const dispatch::Group> groups, dispatch::Devices devices, const core::Settings& settings,
                     Report::Contents& report) {
  for (const dispatch::Group& group : groups) {
    const core::Location device = devices[group.device]->location();
    for (const core::Task& task : group.tasks) {
      report.problems[task.index].device = device;
      record_outcome(task, settings, report.problems[task.index]);
      report.failures += task.outcome.status == Status::ok ? 0 : 1;
    }
  }
}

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
  explicit Implementation(const Options& options) : options_(options), dispatcher_(api::open_devices(options)) {}

  [[nodiscard]] Backend backend() const { return dispatcher_.devices().front()->backend(); }

  template <class T>
  Report solve(const Problems<T>& problems, const Request& request) {
    core::Settings settings = settings_for<T>();
    core::apply_request(request, settings);
    const core::Call call{settings, backend()};
    Batch batch = spare_.take(problems.size());
    for (std::size_t k = 0; k < problems.size(); ++k) core::append_task(problems[k], k, call, batch.tasks);
    return run(std::move(batch), problems.size(), settings);
  }

  template <class T>
  Factorisation factorise(const Problems<T>& problems) {
    Batch batch = spare_.take(problems.size());
    for (std::size_t k = 0; k < problems.size(); ++k) core::append_factor_task(problems[k], k, batch.tasks);
    std::vector<std::shared_ptr<const core::Factor>> kept(problems.size());
    core::Settings settings = settings_for<T>();
    settings.goal = core::Goal::factors;
    settings.factors = kept;

    Factorisation result{std::vector<Factor>(kept.size()), run(std::move(batch), kept.size(), settings)};
    for (std::size_t k = 0; k < kept.size(); ++k) {
      if (result.report[k].status == Status::ok) result.factors[k] = Factor(std::move(kept[k]));
    }
    return result;
  }

 private:
  template <class T>
  [[nodiscard]] core::Settings settings_for() const {
    return {core::scalar_type_of<T>, options_.tridiagonal, options_.time_stages};
  }

  Report run(Batch batch, std::size_t problem_count, const core::Settings& settings) {
    auto report = std::make_shared<Report::Contents>();
    report->problems.assign(problem_count, {.backend = backend()});

    api::locate(backend(), batch.tasks, settings.scalar);
    const auto groups = batch.scheduler.plan(batch.tasks, dispatcher_.devices(), settings);
    report->statistics = dispatcher_.run(groups, settings);
    record_outcomes(groups, dispatcher_.devices(), settings, *report);
    spare_.keep(std::move(batch));
    return Report(std::move(report));
  }

  Options options_;
  dispatch::Dispatcher dispatcher_;
  SpareBatch spare_;
};

Solver::Solver(const Options* options, std::size_t options_size)
    : implementation_(std::make_unique<Implementation>(api::read_versioned<Options>(options, options_size))) {}

Solver::Solver(Solver&& other) noexcept = default;
Solver& Solver::operator=(Solver&& other) noexcept = default;
Solver::~Solver() = default;

Backend Solver::backend() const noexcept { return implementation_->backend(); }

template <class T>
Report Solver::solve(const Problem<T>* problems, std::size_t count, std::size_t problem_size, const Request* request,
                     std::size_t request_size) {
  return implementation_->solve(Problems(problems, count, problem_size),
                                api::read_versioned<Request>(request, request_size));
}

template <class T>
Factorisation Solver::keep_factors(const Problem<T>* problems, std::size_t count, std::size_t problem_size,
                                   const Request*, std::size_t) {
  return implementation_->factorise(Problems(problems, count, problem_size));
}

template Report Solver::solve(const Problem<float>*, std::size_t, std::size_t, const Request*, std::size_t);
template Report Solver::solve(const Problem<double>*, std::size_t, std::size_t, const Request*, std::size_t);
template Report Solver::solve(const Problem<std::complex<float>>*, std::size_t, std::size_t, const Request*,
                              std::size_t);
template Report Solver::solve(const Problem<std::complex<double>>*, std::size_t, std::size_t, const Request*,
                              std::size_t);

template Factorisation Solver::keep_factors(const Problem<float>*, std::size_t, std::size_t, const Request*,
                                            std::size_t);
template Factorisation Solver::keep_factors(const Problem<double>*, std::size_t, std::size_t, const Request*,
                                            std::size_t);
template Factorisation Solver::keep_factors(const Problem<std::complex<float>>*, std::size_t, std::size_t,
                                            const Request*, std::size_t);
template Factorisation Solver::keep_factors(const Problem<std::complex<double>>*, std::size_t, std::size_t,
                                            const Request*, std::size_t);

Solver& default_solver() {
  // Never destroyed: at exit another thread may still be using it, and the CUDA runtime may be gone already.
  static auto* const solver = new Solver;
  return *solver;
}

const char* version() noexcept { return BATCHEIG_VERSION_STRING; }

}  // namespace batcheig
