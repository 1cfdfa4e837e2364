// The C interface: solvers, and the calls that run on them.
#include "api/c/solver.hpp"

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "api/c/batch.hpp"
#include "api/c/guard.hpp"
#include "api/c/options.hpp"
#include "batcheig/solver.hpp"
#include "core/factor.hpp"
#include "core/scalar.hpp"

struct batcheig_job : batcheig::Job {};

namespace batcheig::c {
namespace {

/// "2 of 64 problems failed; problem 3: not_positive_definite in potrf, at B's leading minor of order 5".
std::string describe_failures(const Report& report) {
  std::size_t index = 0;
  while (report[index].status == Status::ok) ++index;
  const ProblemReport& first = report[index];

  std::string text = std::to_string(report.failures()) + " of " + std::to_string(report.size()) +
                     " problems failed; problem " + std::to_string(index) + ": " + to_string(first.status);
  if (first.stage != Stage::none) text += std::string(" in ") + to_string(first.stage);
  if (first.minor != 0) text += ", at B's leading minor of order " + std::to_string(first.minor);
  if (first.status == Status::output_too_small)
    text += ", with " + std::to_string(first.found) + " pairs in the interval";
  if (*report.cause() != '\0') text += std::string(" (") + report.cause() + ")";
  return text;
}

/// Calls use(the batch's stack), or use(its list).
template <class Use>
auto with_problems(const batcheig_batch& batch, const Use& use) {
  return std::visit([&](auto& problems) { return problems.stack ? use(*problems.stack) : use(problems.list()); },
                    batch.problems);
}

/// Either writes every handle, or none.
void hand_over(const std::vector<Factor>& factors, batcheig_factor** handles) {
  std::vector<std::unique_ptr<batcheig_factor>> owners;
  for (const Factor& factor : factors) owners.push_back(std::make_unique<batcheig_factor>(batcheig_factor{factor}));
  for (auto& owner : owners) *handles++ = owner.release();
}

}  // namespace

void conclude(batcheig_batch* batch, const Report& report) {
  if (batch != nullptr) batch->report = report;
  if (!report.ok()) throw ProblemFailed(describe_failures(report));
}

}  // namespace batcheig::c

using batcheig::c::conclude;
using batcheig::c::guard;
using batcheig::c::or_default;
using batcheig::c::required;
using batcheig::c::with_problems;

batcheig_error batcheig_solver_create(const batcheig_options* options, batcheig_solver** solver) {
  return guard([&] {
    required(solver, "solver") = nullptr;
    *solver = options == nullptr ? new batcheig_solver : new batcheig_solver(*options);
  });
}

void batcheig_solver_destroy(batcheig_solver* solver) { delete solver; }

batcheig_error batcheig_solver_release_workspace(batcheig_solver* solver) {
  return guard([&] { or_default(solver).release_workspace(); });
}

batcheig_error batcheig_solver_get_backend(const batcheig_solver* solver, batcheig_backend* backend) {
  return guard([&] {
    const batcheig::Solver& chosen = solver == nullptr ? std::as_const(batcheig::default_solver()) : *solver;
    required(backend, "backend") = static_cast<batcheig_backend>(chosen.backend());
  });
}

batcheig_error batcheig_solve(batcheig_solver* solver, batcheig_batch* batch) {
  return guard([&] {
    required(batch, "batch").report.reset();
    const auto solve = [&](const auto& problems) { return or_default(solver).solve_batch(problems, batch->request); };
    conclude(batch, with_problems(*batch, solve));
  });
}

batcheig_error batcheig_estimate(batcheig_solver* solver, const batcheig_batch* batch, double* seconds,
                                 int64_t* workspace_bytes) {
  return guard([&] {
    const auto ask = [&](const auto& problems) { return or_default(solver).estimate(problems, batch->request); };
    const batcheig::Estimate estimate = with_problems(required(batch, "batch"), ask);
    batcheig::c::give(seconds, estimate.seconds);
    batcheig::c::give(workspace_bytes, estimate.workspace_bytes);
  });
}

batcheig_error batcheig_submit(batcheig_solver* solver, const batcheig_batch* batch, batcheig_job** job) {
  return guard([&] {
    required(job, "job") = nullptr;
    const auto submit = [&](const auto& problems) { return or_default(solver).submit(problems, batch->request); };
    *job = new batcheig_job{with_problems(required(batch, "batch"), submit)};
  });
}

batcheig_error batcheig_job_wait(batcheig_job* job, batcheig_batch* batch) {
  return guard([&] { conclude(batch, required(job, "job").wait()); });
}

batcheig_error batcheig_job_wait_for(batcheig_job* job, double seconds, int32_t* ended) {
  return guard([&] {
    int32_t& answer = required(ended, "ended");
    answer = required(job, "job").wait_for(std::chrono::duration<double>(seconds)) ? 1 : 0;
  });
}

batcheig_error batcheig_job_cancel(batcheig_job* job) {
  return guard([&] { required(job, "job").cancel(); });
}

batcheig_error batcheig_job_get_progress(const batcheig_job* job, int64_t* problems) {
  return guard([&] { required(problems, "problems") = static_cast<int64_t>(required(job, "job").progress()); });
}

void batcheig_job_destroy(batcheig_job* job) { delete job; }

batcheig_error batcheig_factorise(batcheig_solver* solver, batcheig_batch* batch, int64_t count,
                                  batcheig_factor** factors) {
  return guard([&] {
    required(batch, "batch").report.reset();
    batcheig::c::require_count(count,
                               std::visit([](const auto& problems) { return problems.size(); }, batch->problems));
    batcheig::c::require_array(factors, count, "factors");
    const auto factorise = [&](const auto& problems) { return or_default(solver).factorise(problems, batch->request); };
    const batcheig::Factorisation made = with_problems(*batch, factorise);
    batcheig::c::hand_over(made.factors, factors);
    conclude(batch, made.report);
  });
}

void batcheig_factor_destroy(batcheig_factor* factor) { delete factor; }

batcheig_error batcheig_factor_copy(const batcheig_factor* factor, batcheig_triangle triangle, void* data, int64_t n,
                                    int64_t ld, batcheig_layout layout) {
  return guard([&] {
    if (required(factor, "factor").empty()) throw std::invalid_argument("the factor is empty");
    batcheig::core::with_scalar_type(factor->contents()->description().scalar, [&]<class T>(T) {
      factor->copy_to<T>({static_cast<T*>(data), n, ld, static_cast<batcheig::Layout>(layout)},
                         static_cast<batcheig::Triangle>(triangle));
    });
  });
}
