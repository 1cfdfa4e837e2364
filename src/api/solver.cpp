#include "batcheig/solver.hpp"

#include <complex>
#include <mutex>
#include <span>
#include <stdexcept>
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
  Batch take() {
    const std::lock_guard lock(mutex_);
    return std::exchange(spare_, {});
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

void record_outcomes(std::span<const dispatch::Group> groups, dispatch::Devices devices, Report::Contents& report) {
  for (const dispatch::Group& group : groups) {
    const Backend backend = devices[group.device]->backend();
    const core::Location device = devices[group.device]->location();
    for (const core::Task& task : group.tasks) {
      const core::Outcome& outcome = task.outcome;
      report.problems[task.index] = {outcome.status, outcome.stage, outcome.minor, backend, device};
      report.failures += outcome.status == Status::ok ? 0 : 1;
    }
  }
}

}  // namespace

class [[gnu::visibility("hidden")]] Solver::Implementation {
 public:
  explicit Implementation(const Options& options) : options_(options), dispatcher_(api::open_devices(options)) {}

  [[nodiscard]] Backend backend() const { return dispatcher_.devices().front()->backend(); }

  template <class T>
  Report solve(const Problem<T>* problems, std::size_t count, std::size_t problem_size) {
    if (problems == nullptr && count > 0) throw std::invalid_argument("problems is null, but their count is not zero");
    Batch batch = spare_.take();
    batch.tasks.reserve(count);
    const auto* bytes = reinterpret_cast<const std::byte*>(problems);
    for (std::size_t index = 0; index < count; ++index) {
      core::append_task(api::read_versioned<Problem<T>>(bytes + index * problem_size, problem_size), index,
                        batch.tasks);
    }
    Report report = run(batch, count, core::scalar_type_of<T>);
    spare_.keep(std::move(batch));
    return report;
  }

 private:
  Report run(Batch & batch, std::size_t problem_count, core::ScalarType scalar) {
    const core::Settings settings{scalar, options_.tridiagonal, options_.time_stages};
    auto report = std::make_shared<Report::Contents>();
    report->problems.assign(problem_count, {.backend = backend()});

    api::locate(backend(), batch.tasks, scalar);
    const auto groups = batch.scheduler.plan(batch.tasks, dispatcher_.devices(), settings);
    report->statistics = dispatcher_.run(groups, settings);
    record_outcomes(groups, dispatcher_.devices(), *report);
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
Report Solver::solve(const Problem<T>* problems, std::size_t count, std::size_t problem_size) {
  return implementation_->solve(problems, count, problem_size);
}

template Report Solver::solve(const Problem<float>*, std::size_t, std::size_t);
template Report Solver::solve(const Problem<double>*, std::size_t, std::size_t);
template Report Solver::solve(const Problem<std::complex<float>>*, std::size_t, std::size_t);
template Report Solver::solve(const Problem<std::complex<double>>*, std::size_t, std::size_t);

Solver& default_solver() {
  // Never destroyed: at exit another thread may still be using it, and the CUDA runtime may be gone already.
  static auto* const solver = new Solver;
  return *solver;
}

const char* version() noexcept { return BATCHEIG_VERSION_STRING; }

}  // namespace batcheig
