// batcheig-bench-mpi: all the ranks beside one of them, or the planner on a simulated cluster. See `usage`.
#include <mpi.h>

#include <algorithm>
#include <complex>
#include <cstdio>
#include <exception>
#include <functional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "accuracy.hpp"
#include "batch.hpp"
#include "batcheig/mpi.hpp"
#include "shape.hpp"
#include "simulation.hpp"
#include "timing.hpp"

namespace bench {
namespace {

namespace mpi = batcheig::mpi;

constexpr const char* usage = R"(Usage: mpirun batcheig-bench-mpi [OPTION]... [SHAPE]...
       batcheig-bench-mpi --simulate

Rank 0 holds all the problems of each SHAPE, which is as in batcheig-bench and z:256-256:64:2 by default. It solves them
alone and then with the other ranks, warm, and checks the shared solution against the accuracy gates.

  --backend cpu|cuda
  --memory host|device           where rank 0's arrays are; host by default
  --transport auto|mpi|nccl
  --balance auto|never|always
  --repeat N                     take the median of N calls; 5 by default
  --simulate                     run the planner for 64 nodes of 4 modelled GPUs and 100,000 k-points
  --help                         print this text

The exit status is 1 if a problem fails or misses a gate, and 2 for a bad command line.
)";

struct Options {
  std::vector<Shape> shapes;
  batcheig::Options solver;
  mpi::Options front_end;
  Memory memory = Memory::host;
  int repeat = 5;
  bool simulate = false;
  bool help = false;
};

/// The enumerator whose number is the place of `word` among `names`.
template <class Enum>
Enum choose(const std::string& flag, const std::string& word, const std::vector<std::string>& names) {
  const auto found = std::ranges::find(names, word);
  if (found == names.end()) throw std::invalid_argument(flag + " cannot be '" + word + "'");
  return static_cast<Enum>(found - names.begin());
}

Options parse_options(int argc, char** argv) {
  Options options;
  for (int next = 1; next < argc;) {
    const std::string word = argv[next++];
    const auto value = [&]() -> std::string {
      if (next == argc) throw std::invalid_argument(word + " needs a value");
      return argv[next++];
    };
    if (word == "--backend") {
      options.solver.backend = choose<batcheig::Backend>(word, value(), {"auto", "cpu", "cuda"});
    } else if (word == "--memory") {
      options.memory = choose<Memory>(word, value(), {"host", "device"});
    } else if (word == "--transport") {
      options.front_end.transport = choose<mpi::Transport>(word, value(), {"auto", "mpi", "nccl"});
    } else if (word == "--balance") {
      options.front_end.balance = choose<mpi::Balance>(word, value(), {"auto", "never", "always"});
    } else if (word == "--repeat") {
      options.repeat = parse_positive(value(), word);
    } else if (word == "--simulate") {
      options.simulate = true;
    } else if (word == "--help" || word == "-h") {
      options.help = true;
    } else if (word.starts_with('-')) {
      throw std::invalid_argument("unknown option " + word);
    } else {
      for (Shape& shape : parse_shapes(word)) options.shapes.push_back(std::move(shape));
    }
  }
  for (const Shape& shape : options.shapes) {
    if (!shape.flags.wants_vectors) throw std::invalid_argument("this benchmark takes no shape with the flag v");
  }
  if (options.shapes.empty()) options.shapes = parse_shapes("z:256-256:64:2");
  return options;
}

void print_simulations() {
  std::printf("%-10s %-9s %9s %8s %9s %7s %8s %8s\n", "owners", "orders", "ideal_ms", "unaided", "balanced", "moved",
              "plan_ms", "plan_MB");
  const auto print = [](const char* name, Owners owners, int least, int greatest) {
    const Simulated run = simulate({.least_order = least, .greatest_order = greatest, .owners = owners});
    std::printf("%-10s %4d-%-4d %9.1f %7.1f%% %8.1f%% %7zu %8.2f %8.2f\n", name, least, greatest,
                1e3 * run.ideal_seconds, 100 * run.ideal_seconds / run.unbalanced_seconds,
                100 * run.ideal_seconds / (run.balanced_seconds + run.planning_seconds), run.moved,
                1e3 * run.planning_seconds, 1e-6 * static_cast<double>(run.planning_bytes));
  };
  for (const int least : {512, 256, 128, 32}) print("pools", Owners::pools, least, 4 * least);
  print("node-roots", Owners::node_roots, 256, 1024);
  print("root", Owners::root, 256, 1024);
}

template <class T>
mpi::Report time_together(batcheig::Solver& solver, const std::vector<batcheig::Problem<T>>& problems,
                          const Options& options, const std::function<void()>& prepare, double& ms) {
  mpi::Report report;
  const auto line_up = [&] {
    prepare();
    MPI_Barrier(MPI_COMM_WORLD);
  };
  ms = median_ms({.repeat = options.repeat}, line_up,
                 [&] { report = mpi::solve_batch(solver, MPI_COMM_WORLD, problems, {}, options.front_end); });
  return report;
}

/// On rank 0. Returns whether the solution is right.
template <class T>
bool measure(batcheig::Solver& solver, const Shape& shape, const Options& options) {
  const Inputs<T> inputs(make_batch<T>(shape.batches.front(), shape.flags), options.memory);
  Solution<T> solution(inputs.on_host().slots, options.memory);
  const auto problems = describe_problems(inputs.at_home(), solution);
  const auto poison = [&] {
    solution.values.poison();
    solution.vectors.poison();
  };
  const double alone_ms = median_ms({.repeat = options.repeat}, poison, [&] { solver.solve_batch(problems); });
  double together_ms = 0;
  const mpi::Report report = time_together(solver, problems, options, poison, together_ms);

  Solution<T> on_host(inputs.on_host().slots, Memory::host);
  on_host.values.assign(solution.values);
  on_host.vectors.assign(solution.vectors);
  const Accuracy accuracy = measure_accuracy(inputs.on_host(), on_host, false);
  std::printf("%-18s %9.2f %11.2f %8.2f %6zu %9s %9.2g %13.2g\n", shape.name.c_str(), alone_ms, together_ms,
              alone_ms / together_ms, report.sent(), to_string(report.transport()), accuracy.residual.worst,
              accuracy.orthogonality.worst);
  return report.ok() && accuracy.residual.holds() && accuracy.orthogonality.holds();
}

bool measure_all(const Options& options, int rank) {
  batcheig::Solver solver = mpi::make_solver(MPI_COMM_WORLD, options.solver);
  const int threads = mpi::place(MPI_COMM_WORLD).threads();
  if (options.memory == Memory::device && solver.backend() != batcheig::Backend::cuda) {
    throw std::invalid_argument("--memory device needs the cuda backend");
  }
  if (rank != 0) {
    double ms = 0;
    for (std::size_t row = 0; row < options.shapes.size(); ++row)
      time_together<double>(
          solver, {}, options, [] {}, ms);
    return true;
  }

  int ranks = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  std::printf("ranks: %d, with %d host thread(s) and the %s backend on rank 0\n", ranks, threads,
              to_string(solver.backend()));
  std::printf("%-18s %9s %11s %8s %6s %9s %9s %13s\n", "shape", "alone_ms", "together_ms", "speedup", "moved",
              "transport", "residual", "orthogonality");
  bool passed = true;
  for (const Shape& shape : options.shapes) {
    const auto of_its_type = shape.type == 's'   ? measure<float>
                             : shape.type == 'd' ? measure<double>
                             : shape.type == 'c' ? measure<std::complex<float>>
                                                 : measure<std::complex<double>>;
    passed = of_its_type(solver, shape, options) && passed;
  }
  return passed;
}

}  // namespace
}  // namespace bench

// A rank that returns without MPI_Finalize makes mpirun end the others.
int main(int argc, char** argv) try {
  const bench::Options options = bench::parse_options(argc, argv);
  if (options.help) std::fputs(bench::usage, stdout);
  if (options.simulate) bench::print_simulations();
  if (options.help || options.simulate) return 0;

  int support = 0;
  int rank = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &support);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const bool passed = bench::measure_all(options, rank);
  MPI_Finalize();
  return passed ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "batcheig-bench-mpi: %s\n", error.what());
  return dynamic_cast<const std::invalid_argument*>(&error) != nullptr ? 2 : 1;
}
