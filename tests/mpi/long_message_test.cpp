// A message with more bytes than an int can count, from rank 0 to rank 1.
#include <mpi.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>

#include "mpi/transfer/communicator.hpp"

namespace {

using namespace batcheig::mpi;

/// The sender's pages stay untouched, but for a mark in each stretch that says where it is, and one at the very end.
bool arrives_whole() {
  constexpr std::size_t stretch = 1 << 20;
  constexpr std::size_t size = 2049 * stretch + sizeof(std::size_t);
  const std::unique_ptr<std::byte, decltype(&std::free)> bytes(static_cast<std::byte*>(std::calloc(size, 1)),
                                                               std::free);
  const Communicator comm = Communicator::duplicate(MPI_COMM_WORLD);
  Requests requests;
  if (comm.rank() == 0) {
    for (std::size_t at = 0; at < size; at += stretch) std::memcpy(bytes.get() + at, &at, sizeof(at));
    comm.send({bytes.get(), size}, 1, Tag::host_arrays, requests);
  } else {
    comm.receive({bytes.get(), size}, 0, Tag::host_arrays, requests);
  }
  requests.wait();

  for (std::size_t at = 0; at < size; at += stretch) {
    if (std::memcmp(bytes.get() + at, &at, sizeof(at)) == 0) continue;
    std::printf("the bytes from %zu on are wrong\n", at);
    return false;
  }
  return true;
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const bool passed = arrives_whole();
  MPI_Finalize();
  return passed ? 0 : 1;
}
