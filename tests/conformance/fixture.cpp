#include "tests/conformance/fixture.hpp"

#include <complex>

namespace batcheig::test {
namespace {

std::vector<Target> all_targets() {
  std::vector<Target> targets;
  for (const Scalar& scalar :
       {Scalar::of<float>("float32"), Scalar::of<double>("float64"), Scalar::of<std::complex<float>>("complex64"),
        Scalar::of<std::complex<double>>("complex128")}) {
    targets.push_back({"cpu", {Backend::cpu}, scalar});
    targets.push_back({"cuda_device", {Backend::cuda, Tridiagonal::device}, scalar});
    targets.push_back({"cuda_host", {Backend::cuda, Tridiagonal::host}, scalar});
  }
  return targets;
}

std::vector<Target> without_host_stedc(std::vector<Target> targets) {
  std::erase_if(targets, [](const Target& target) { return target.options.tridiagonal == Tridiagonal::host; });
  return targets;
}

}  // namespace

INSTANTIATE_TEST_SUITE_P(, Conformance, testing::ValuesIn(all_targets()), testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(, Large, testing::ValuesIn(all_targets()), testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(, Stacks, testing::ValuesIn(without_host_stedc(all_targets())),
                         testing::PrintToStringParamName());

std::ostream& operator<<(std::ostream& stream, const Target& target) {
  return stream << target.name << '_' << target.scalar.name;
}

void Conformance::SetUp() {
  if (on_gpu() && gpu_count() == 0) GTEST_SKIP() << "no GPU";
}

Case Conformance::by_value(Case original, Stretch stretch, Index capacity, ProblemType type) {
  const Index n = original.a.rows();
  const std::vector<double> spectrum = eigenvalues(original.a, original.b.value_or(identity(n)), type);
  const auto below = [&](Index k) {
    return k == 0 ? -infinity : k == n ? infinity : (spectrum[k - 1] + spectrum[k]) / 2;
  };
  original.select = value_interval(below(stretch.first), below(stretch.first + stretch.count), capacity);
  original.found = stretch;
  return original;
}

Selection Conformance::random_range(Index n) {
  const Index first = random_.integer(0, n - 1);
  return index_range(first, random_.integer(first + 1, n));
}

Report Conformance::expect_solved(const std::vector<Case>& cases, const Request& request,
                                  const Options& solver_options) {
  Solver solver(solver_options);
  Batch batch(scalar(), cases, request);
  Report report = batch.solve(solver);
  batch.expect_correct(report);
  for (std::size_t k = 0; k < report.size(); ++k) EXPECT_EQ(report[k].backend, solver_options.backend);
  return report;
}

}  // namespace batcheig::test
