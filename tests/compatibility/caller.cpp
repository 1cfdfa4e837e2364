#include <array>
#include <batcheig/batcheig.hpp>
#include <cmath>
#include <complex>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

using Complex = std::complex<double>;

void check(bool condition, const char* what) {
  if (!condition) throw std::logic_error(what);
}

bool near(double x, double y) { return std::abs(x - y) < 1e-14; }

}  // namespace

int main() {
  const std::array<Complex, 4> a{2, -1, -1, 2}, b{4, 1, 1, 4};
  std::array<double, 2> w{};
  std::array<Complex, 4> z{};
  std::vector<batcheig::Problem<Complex>> problems(1);
  problems[0].a = {a.data(), 2, 2};
  problems[0].b = {b.data(), 2, 2, batcheig::Layout::row_major};
  problems[0].select = batcheig::lowest(1);
  problems[0].values = w.data();
  problems[0].vectors = {z.data(), 2, 2};

  const batcheig::Report report = batcheig::solve_batch(problems);
  check(report.ok() && report[0].status == batcheig::Status::ok && report[0].found == 1, "the report");
  check(near(w[0], 0.2) && near(std::norm(z[0]), 0.1), "the lowest pair");

  batcheig::Options options;
  options.backend = batcheig::Backend::cpu;
  batcheig::Solver solver(options);
  const batcheig::Factorisation overlaps = solver.factorise(problems);
  problems[0].factor = &overlaps.factors[0];
  problems[0].select = batcheig::value_interval(0.5, 1.5);
  batcheig::Request request;
  request.eigenvalues_only = true;
  check(solver.submit(problems, request).wait()[0].found == 1 && near(w[0], 1), "a job with a kept factor");

  problems[0].a.ld = 1;
  try {
    solver.solve_batch(problems);
  } catch (const batcheig::InvalidProblem& misuse) {
    check(misuse.problem() == 0 && misuse.field() == std::string("a.ld"), "the field at fault");
    return 0;
  }
  return 1;
}
