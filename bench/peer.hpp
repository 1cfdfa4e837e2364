// What batcheig is compared with: the best that a user gets from the vendor's library.
#pragma once

#include <string>
#include <vector>

#include "batch.hpp"
#include "timing.hpp"

namespace bench {

/// One way of calling the vendor's library. The fastest is the peer.
struct Variant {
  std::string name;
  double ms = 0;
  std::vector<std::vector<double>> values;  ///< By problem; empty for those that a sample left out.
};

/// hegvd and hegvx, or heevd and heevx without a B, each in one single-threaded process a core. They are spared the
/// copies that would preserve their inputs, and their allocations.
template <class T>
std::vector<Variant> time_lapack(const Batch<T>& batch, const Timing& timing);

namespace cuda {

/// hegvdx from 1, 4 and 16 host threads, and the chain of batched routines on 1, 2 and 4 streams, around XsyevBatched
/// or the batched Jacobi method. Without a B, heevdx and those two stand alone. They are spared
/// their padding, their allocations and the copies that would preserve their inputs. A variant that cannot win is cut
/// short or left out. If `callers` is not zero, the only variant is hegvdx from that many threads.
template <class T>
std::vector<Variant> time_cusolver(const Inputs<T>& inputs, const Timing& timing, int callers);

}  // namespace cuda
}  // namespace bench
