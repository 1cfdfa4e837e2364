// batcheig-bench: the public call beside the vendor's best, in one run. See usage() in options.cpp.
#include <cstdio>
#include <exception>
#include <stdexcept>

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
  try {
    const bench::Options options = bench::parse_options(argc, argv);
    if (options.help) {
      std::fputs(bench::usage(), stdout);
      return 0;
    }
    return run(options) ? 0 : 1;
  } catch (const std::invalid_argument& error) {
    std::fprintf(stderr, "batcheig-bench: %s\nTry 'batcheig-bench --help'.\n", error.what());
    return 2;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "batcheig-bench: %s\n", error.what());
    return 1;
  }
}
