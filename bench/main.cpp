// batcheig-bench: the public call beside the vendor's best, in one run. options.cpp has its help.
#include "command_line.hpp"
#include "cuda/stream_tables.hpp"
#include "options.hpp"
#include "row.hpp"
#include "table.hpp"

namespace {

/// Whether every row passed its checks.
bool run_shapes(const bench::Options& options) {
  bench::Benchmark benchmark(options);
  bench::Table table(options, benchmark.describe());
  bool passed = true;
  for (const bench::Shape& shape : options.shapes) {
    const bench::Row row = benchmark.measure(shape);
    table.add(row);
    passed = passed && row.misses.empty();
  }
  table.summarise();
  return passed;
}

bool run(const bench::Options& options) {
  bool passed = options.shapes.empty() || run_shapes(options);
  if constexpr (bench::cuda::is_built) {
    if (options.enqueue) passed &= bench::cuda::print_enqueue_table(options);
    if (options.sharing) passed &= bench::cuda::print_sharing_table(options);
  }
  return passed;
}

}  // namespace

int main(int argc, char** argv) {
  return bench::exit_status("batcheig-bench", [&] {
    const auto options = bench::parse_options(argc, argv);
    return !options || run(*options);
  });
}
