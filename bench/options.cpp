#include "options.hpp"

#include <stdexcept>
#include <string>
#include <utility>

#include "trace.hpp"

namespace bench {
namespace {

template <class Value>
using Choice = std::pair<std::string, Value>;

template <class Value>
Value choose(const std::string& flag, const std::string& word, const Choice<Value>& one, const Choice<Value>& other) {
  if (word == one.first) return one.second;
  if (word == other.first) return other.second;
  throw std::invalid_argument(flag + " must be " + one.first + " or " + other.first + ", not '" + word + "'");
}

}  // namespace

Options parse_options(int argc, char** argv) {
  using batcheig::Backend;
  using batcheig::Tridiagonal;

  Options options;
  // Not `automatic`, which would give the smallest rows to the CPU.
  options.solver.backend = batcheig::Solver().backend();
  for (int next = 1; next < argc;) {
    const std::string word = argv[next++];
    const auto value = [&]() -> std::string {
      if (next == argc) throw std::invalid_argument(word + " needs a value");
      return argv[next++];
    };

    if (word == "--backend") {
      options.solver.backend = choose<Backend>(word, value(), {"cpu", Backend::cpu}, {"cuda", Backend::cuda});
    } else if (word == "--tridiagonal") {
      options.solver.tridiagonal =
          choose<Tridiagonal>(word, value(), {"host", Tridiagonal::host}, {"device", Tridiagonal::device});
    } else if (word == "--memory") {
      options.memory = choose<Memory>(word, value(), {"host", Memory::host}, {"device", Memory::device});
    } else if (word == "--repeat") {
      options.repeat = parse_positive(value(), word);
    } else if (word == "--callers") {
      options.callers = parse_positive(value(), word);
    } else if (word == "--no-coalesce") {
      options.solver.coalesce = false;
    } else if (word == "--trace") {
      options.shapes.push_back(read_trace(value()));
    } else if (word == "--floor") {
      options.floor = true;
    } else if (word == "--no-peer") {
      options.peer = false;
    } else if (word == "--stages") {
      options.stages = true;
    } else if (word == "--tsv") {
      options.tsv = true;
    } else if (word == "--help" || word == "-h") {
      options.help = true;
    } else if (word == "enqueue") {
      options.enqueue = true;
    } else if (word == "sharing") {
      options.sharing = true;
    } else if (word.starts_with('-')) {
      throw std::invalid_argument("unknown option " + word);
    } else {
      for (Shape& shape : parse_shapes(word)) options.shapes.push_back(std::move(shape));
    }
  }
  const bool needs_streams = options.enqueue || options.sharing;
  if (needs_streams && options.solver.backend != Backend::cuda) {
    throw std::invalid_argument("enqueue and sharing need the cuda backend");
  }
  if (options.shapes.empty() && !needs_streams) options.shapes = default_shapes();
  return options;
}

const char* usage() {
  return R"(Usage: batcheig-bench [OPTION]... [SHAPE]...

Times Solver::solve_batch, warm, beside the best of cuSOLVER, and checks every solution that it timed.
The cpu backend, which is the default without a GPU, is timed beside the best of LAPACK.

A SHAPE is TYPE:NMIN-NMAX:COUNT:DIVISOR, such as z:64-128:8:2. It stands for COUNT problems of TYPE s, d, c or z,
problem k of size n = NMAX - 37 k mod (NMAX - NMIN + 1), each solved for its lowest max(1, n / DIVISOR) pairs.
It may end in :i for B = I, :v for eigenvalues alone, or :iv. Problems of one size are passed as a Stack.
The words throughput, davidson and latency stand for a class of shapes each. The default is all three.
The word sweep stands for 17 sizes from 8 to 2048, with 1, 16 and 256 problems as far as A stays within 1.1 GB.
The word tiny stands for long stacks of n = 2 to 16.

Two more words print tables of their own, on a GPU:
  enqueue  the host's microseconds for a warm Solver::enqueue: with the library's workspace, with the caller's, and with
           an array that moves at every call. busy counts the calls that returned while the stream was at work.
  sharing  the ms of a solve alone, and beside four blocks of another stream's kernel that are still there afterwards.

  --trace FILE               add a row for all the calls of a recorded run, such as bench/davidson-trace.tsv: of its
                             lines "scf k n m", the j-th of every k in one scf make a batch of type z
  --backend cpu|cuda         where batcheig runs
  --tridiagonal host|device  where the cuda backend solves the tridiagonal problems
  --memory host|device       where inputs and outputs are: pageable host memory, or the GPU's (cuda's default)
  --callers N                solve one problem at a time from N threads, beside cuSOLVER's hegvdx from N threads
  --no-coalesce              do not let those calls share launches
  --repeat N                 take the median of N calls, instead of 3 to 101 as fit in 50 ms
  --no-peer                  time and check batcheig alone
  --floor                    add the least ms that an H100's GEMM rate and memory bandwidth allow for half the pairs
  --stages                   add ms by stage, summed over streams or cores, and peak workspace over the bytes of A
  --tsv                      print tab-separated rows, and send everything else to standard error
  --help                     print this text

Columns: ratio is peer_ms / ours_ms. peer is the variant that won, with its number of threads, streams or processes.
A trace is compared with the best variant for each of its batches, which is called mixed unless one wins them all.
residual and orthogonality are the worst of the batch, in the units of the accuracy gates, which are 5 and 30.

The exit status is 1 if a problem fails or misses a gate, and 2 for a bad command line.
)";
}

}  // namespace bench
