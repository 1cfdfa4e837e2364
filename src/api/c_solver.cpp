// The C interface: options, solvers, and the solve itself.
#include <string>
#include <utility>

#include "api/c_batch.hpp"
#include "api/c_guard.hpp"
#include "batcheig/solver.hpp"

struct batcheig_options : batcheig::Options {};

struct batcheig_solver : batcheig::Solver {
  using Solver::Solver;
};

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
  return text;
}

}  // namespace
}  // namespace batcheig::c

using batcheig::c::decode;
using batcheig::c::guard;
using batcheig::c::required;

const char* batcheig_version() { return batcheig::version(); }

batcheig_error batcheig_get_gpu_count(int32_t* count) {
  return guard([&] { required(count, "count") = batcheig::gpu_count(); });
}

batcheig_error batcheig_options_create(batcheig_options** options) {
  return guard([&] {
    required(options, "options") = nullptr;
    *options = new batcheig_options{};
  });
}

void batcheig_options_destroy(batcheig_options* options) { delete options; }

batcheig_error batcheig_options_set_backend(batcheig_options* options, batcheig_backend backend) {
  return guard([&] { required(options, "options").backend = decode(backend, batcheig::Backend::cuda, "backend"); });
}

batcheig_error batcheig_options_set_tridiagonal(batcheig_options* options, batcheig_tridiagonal tridiagonal) {
  return guard([&] {
    required(options, "options").tridiagonal = decode(tridiagonal, batcheig::Tridiagonal::device, "tridiagonal");
  });
}

batcheig_error batcheig_options_set_workspace_limit(batcheig_options* options, int64_t bytes) {
  return guard([&] {
    batcheig::c::require_not_negative(bytes, "bytes");
    required(options, "options").workspace_limit = static_cast<std::size_t>(bytes);
  });
}

batcheig_error batcheig_solver_create(const batcheig_options* options, batcheig_solver** solver) {
  return guard([&] {
    required(solver, "solver") = nullptr;
    *solver = new batcheig_solver(options == nullptr ? batcheig_options{} : *options);
  });
}

void batcheig_solver_destroy(batcheig_solver* solver) { delete solver; }

batcheig_error batcheig_solver_get_backend(const batcheig_solver* solver, batcheig_backend* backend) {
  return guard([&] {
    const batcheig::Solver& chosen = solver == nullptr ? std::as_const(batcheig::default_solver()) : *solver;
    required(backend, "backend") = static_cast<batcheig_backend>(chosen.backend());
  });
}

batcheig_error batcheig_solve(batcheig_solver* solver, batcheig_batch* batch) {
  return guard([&] {
    required(batch, "batch").report.reset();
    batcheig::Solver& chosen = solver == nullptr ? batcheig::default_solver() : *solver;
    const batcheig::Report& report = batch->report.emplace(
        std::visit([&](const auto& problems) { return chosen.solve_batch(problems); }, batch->problems));
    if (!report.ok()) throw batcheig::c::ProblemFailed(batcheig::c::describe_failures(report));
  });
}
