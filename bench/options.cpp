#include "options.hpp"

#include <stdexcept>
#include <string>
#include <utility>

#include "command_line.hpp"
#include "trace.hpp"

namespace bench {
namespace {

constexpr const char* description =
    R"(Times Solver::solve_batch, warm, beside the best of cuSOLVER, and checks every solution that it timed.
The cpu backend, which is the default without a GPU, is timed beside the best of LAPACK.
)";

constexpr const char* notes =
    R"(A SHAPE is TYPE:NMIN-NMAX:COUNT:DIVISOR, such as z:64-128:8:2. It stands for COUNT problems of TYPE s, d, c or z,
problem k of size n = NMAX - 37 k mod (NMAX - NMIN + 1), each solved for its lowest max(1, n / DIVISOR) pairs.
It may end in :i for B = I, :v for eigenvalues alone, or :iv. The problems are passed as a list, largest first,
or as a Stack if there are more than 4096 of one size.
The words throughput, davidson and latency stand for a class of shapes each. The default is all three.
Further classes are standard (B = I), values, tiny (n = 2 to 16), few (a tenth of the pairs), large and float.
The word sweep stands for 22 sizes from 2 to 8192, with 1, 16 and 256 problems as far as A stays within 1.1 GB.

Two more words print tables of their own, on a GPU:
  enqueue  the host's microseconds for a warm Solver::enqueue: with the library's workspace, with the caller's, and with
           an array that moves at every call. busy counts the calls that returned while the stream was at work.
  sharing  the ms of a solve alone, and beside four blocks of another stream's kernel that are still there afterwards.

A FILE for --trace is like bench/davidson-trace.tsv: of its lines "scf k n m", the j-th of every k in one scf make a
batch of type z.

Columns: ratio is peer_ms / ours_ms. peer is the variant that won, with its number of threads, streams or processes.
A trace is compared with the best variant for each of its batches, which is called mixed unless one wins them all.
residual and orthogonality are the worst of the batch, in the units of the accuracy gates, which are 5 and 30.

The exit status is 1 if a problem fails or misses a gate, and 2 for a bad command line.
)";

void add_rows(const std::string& word, Options& options) {
  if (word == "enqueue") {
    options.enqueue = true;
  } else if (word == "sharing") {
    options.sharing = true;
  } else {
    for (Shape& shape : parse_shapes(word)) options.shapes.push_back(std::move(shape));
  }
}

}  // namespace

std::optional<Options> parse_options(int argc, const char* const* argv) {
  using batcheig::Backend;
  using batcheig::Tridiagonal;

  Options options;
  CommandLine line("batcheig-bench", description, notes);
  line.operands("SHAPE", "what to solve, as described below", [&](const auto& word) { add_rows(word, options); });
  line.option("--trace", "FILE", "add a row for all the calls of a recorded run",
              [&](const auto& path) { options.shapes.push_back(read_trace(path)); });
  line.choice<Backend>("--backend", "where batcheig runs", options.solver.backend,
                       {{"cpu", Backend::cpu}, {"cuda", Backend::cuda}});
  line.choice<Tridiagonal>("--tridiagonal", "where the cuda backend solves the tridiagonal problems",
                           options.solver.tridiagonal, {{"host", Tridiagonal::host}, {"device", Tridiagonal::device}});
  line.choice<Memory>("--memory", "where the arrays are: pageable host memory, or the GPU's (cuda's default)",
                      options.memory, {{"host", Memory::host}, {"device", Memory::device}});
  line.positive("--callers", "solve one problem at a time from N threads, beside cuSOLVER's hegvdx from N threads",
                options.callers);
  line.flag("--no-coalesce", "do not let those calls share launches", options.solver.coalesce, false);
  line.positive("--repeat", "take the median of N calls, instead of 3 to 101 as fit in 50 ms", options.repeat);
  line.flag("--no-peer", "time and check batcheig alone", options.peer, false);
  line.flag("--floor", "add the ms that the flops would take at the rate of an H100's GEMM", options.floor);
  line.flag("--stages", "add ms by stage, summed over streams or cores, and peak workspace over the bytes of A",
            options.stages);
  line.flag("--tsv", "print tab-separated rows, and send everything else to standard error", options.tsv);
  if (!line.parse(argc, argv)) return std::nullopt;

  // Not `automatic`, which would give the smallest rows to the CPU.
  if (options.solver.backend == Backend::automatic) options.solver.backend = batcheig::Solver().backend();
  const bool needs_streams = options.enqueue || options.sharing;
  if (needs_streams && options.solver.backend != Backend::cuda) {
    throw std::invalid_argument("enqueue and sharing need the cuda backend");
  }
  if (options.shapes.empty() && !needs_streams) options.shapes = default_shapes();
  return options;
}

}  // namespace bench
