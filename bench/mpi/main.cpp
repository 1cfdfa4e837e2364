// batcheig-bench-mpi: all the ranks beside one of them, or the planner on a simulated cluster.
#include <mpi.h>

#include <algorithm>
#include <complex>
#include <cstdio>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "accuracy.hpp"
#include "batch.hpp"
#include "batcheig/mpi.hpp"
#include "command_line.hpp"
#include "shape.hpp"
#include "simulation.hpp"
#include "timing.hpp"

namespace bench {
namespace {

namespace mpi = batcheig::mpi;

constexpr const char* program = "batcheig-bench-mpi";

constexpr const char* description =
    R"(Start it with mpirun. Rank 0 holds all the problems of each SHAPE. It solves them alone and then with the other ranks,
warm, and checks the shared solution against the accuracy gates.
)";

constexpr const char* notes = "The exit status is 1 if a problem fails or misses a gate, and 2 for a bad command line.";

struct Options {
  std::vector<Shape> shapes;
  batcheig::Options solver;
  mpi::Options front_end;
  Memory memory = Memory::host;
  int repeat = 5;
  bool simulate = false;
};

/// Nothing, once it has printed the help that was asked for.
std::optional<Options> parse_options(int argc, const char* const* argv) {
  using batcheig::Backend;
  using mpi::Balance;
  using mpi::Transport;

  Options options;
  CommandLine line(program, description, notes);
  line.operands("SHAPE", "as in batcheig-bench; z:256-256:64:2 by default", [&](const std::string& word) {
    for (Shape& shape : parse_shapes(word)) options.shapes.push_back(std::move(shape));
  });
  line.choice<Backend>("--backend", "where batcheig runs", options.solver.backend,
                       {{"auto", Backend::automatic}, {"cpu", Backend::cpu}, {"cuda", Backend::cuda}});
  line.choice<Memory>("--memory", "where rank 0's arrays are; host by default", options.memory,
                      {{"host", Memory::host}, {"device", Memory::device}});
  line.choice<Transport>("--transport", "what carries device arrays", options.front_end.transport,
                         {{"auto", Transport::automatic}, {"mpi", Transport::mpi}, {"nccl", Transport::nccl}});
  line.choice<Balance>("--balance", "when problems go to other ranks", options.front_end.balance,
                       {{"auto", Balance::automatic}, {"never", Balance::never}, {"always", Balance::always}});
  line.positive("--repeat", "take the median of N calls; 5 by default", options.repeat);
  line.flag("--simulate", "without mpirun: run the planner for 64 nodes of 4 modelled GPUs and 100,000 k-points",
            options.simulate);
  if (!line.parse(argc, argv)) return std::nullopt;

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

// A rank that throws skips MPI_Finalize, which makes mpirun end the others.
bool run(int argc, char** argv) {
  const std::optional<Options> options = parse_options(argc, argv);
  if (options && options->simulate) print_simulations();
  if (!options || options->simulate) return true;

  int support = 0;
  int rank = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &support);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const bool passed = measure_all(*options, rank);
  MPI_Finalize();
  return passed;
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  return bench::exit_status(bench::program, [&] { return bench::run(argc, argv); });
}
