// Stacks and the stream-ordered call, which release 0.2.0 added.
#include <array>
#include <batcheig/batcheig.hpp>
#include <cmath>
#include <complex>
#include <cstdint>
#include <stdexcept>
#include <string>

namespace {

using Complex = std::complex<double>;

void check(bool condition, const char* what) {
  if (!condition) throw std::logic_error(what);
}

bool near(double x, double y) { return std::abs(x - y) < 1e-14; }

}  // namespace

int main() {
  const std::array<Complex, 4> a{2, -1, -1, 2};
  const std::array<Complex, 8> b{4, 1, 1, 4, 1, 2, 2, 1};
  std::array<double, 4> w{};
  std::array<Complex, 8> z{};
  batcheig::Stack<Complex> stack;
  stack.count = 2;
  stack.n = 2;
  stack.a = {a.data(), 2, 0};
  stack.b = {b.data(), 2, 4, batcheig::Layout::row_major};
  stack.values = w.data();
  stack.values_stride = 2;
  stack.vectors = {z.data(), 2, 4};

  batcheig::Options options;
  options.backend = batcheig::Backend::cpu;
  batcheig::Solver solver(options);
  const batcheig::Report report = solver.solve_batch(stack);
  check(report.failures() == 1 && report[1].matrix == batcheig::InputMatrix::b, "the input at fault");
  check(report.cause() == std::string(), "no device has failed");
  check(near(w[0], 0.2) && near(w[1], 1) && near(std::norm(z[0]), 0.1), "the pairs");
  check(solver.estimate(stack).seconds > 0 && solver.workspace_bytes(stack) == 0, "the estimates");

  // The first problem shrinks to 2 x = lambda 4 x, and the second is past its bound.
  const std::array<std::int32_t, 2> sizes{1, 3}, pair_counts{1, 1};
  std::array<batcheig::Status, 2> statuses{};
  batcheig::Stack<Complex> ragged = stack;
  ragged.sizes = sizes.data();
  ragged.pair_counts = pair_counts.data();
  try {
    batcheig::enqueue(ragged, statuses.data(), batcheig::Request{}, batcheig::Workspace{});
  } catch (const batcheig::DeviceError&) {
    check(false, batcheig::gpu_diagnosis());
  }
  check(statuses[0] == batcheig::Status::ok && statuses[1] == batcheig::Status::invalid_size, "the statuses");
  check(near(w[0], 0.5), "the smaller problem");

  const batcheig::Factorisation overlaps = solver.factorise(stack);
  stack.b = {};
  stack.factors = &overlaps.factors[0];
  stack.factor_count = 1;
  check(solver.submit(stack).wait().ok() && near(w[2], 0.2), "a job with one kept factor for all");
}
