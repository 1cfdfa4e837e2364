#include "mpi/transfer/communicator.hpp"

#include <algorithm>
#include <array>
#include <climits>
#include <new>
#include <stdexcept>

#include "batcheig/mpi.hpp"

namespace batcheig::mpi {
namespace {

template <class Byte, class Start>
void start_in_pieces(std::span<Byte> bytes, const Start& start) {
  for (std::size_t begin = 0; begin < bytes.size(); begin += longest_message) {
    require_success(start(bytes.data() + begin, static_cast<int>(std::min(longest_message, bytes.size() - begin))));
  }
}

}  // namespace

void require_success(int code) {
  if (code == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(code, text.data(), &length);
  throw std::runtime_error("MPI has failed: " + std::string(text.data(), length));
}

bool Requests::have_ended() {
  int ended = 0;
  require_success(MPI_Testall(static_cast<int>(requests_.size()), requests_.data(), &ended, MPI_STATUSES_IGNORE));
  if (ended != 0) requests_.clear();
  return ended != 0;
}

void Requests::wait() {
  require_success(MPI_Waitall(static_cast<int>(requests_.size()), requests_.data(), MPI_STATUSES_IGNORE));
  requests_.clear();
}

Communicator::Communicator(MPI_Comm owned) : comm_(owned) {
  require_success(MPI_Comm_rank(comm_, &rank_));
  require_success(MPI_Comm_size(comm_, &size_));
}

Communicator::~Communicator() { MPI_Comm_free(&comm_); }

Communicator Communicator::duplicate(MPI_Comm comm) {
  MPI_Comm copy = MPI_COMM_NULL;
  require_success(MPI_Comm_dup(comm, &copy));
  return Communicator(copy);
}

Communicator Communicator::on_this_node() const {
  MPI_Comm node = MPI_COMM_NULL;
  require_success(MPI_Comm_split_type(comm_, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &node));
  return Communicator(node);
}

void Communicator::send(std::span<const std::byte> bytes, int to, Tag tag, Requests& requests) const {
  start_in_pieces(bytes, [&](const std::byte* piece, int size) {
    return MPI_Isend(piece, size, MPI_BYTE, to, static_cast<int>(tag), comm_, requests.add());
  });
}

void Communicator::receive(std::span<std::byte> bytes, int from, Tag tag, Requests& requests) const {
  start_in_pieces(bytes, [&](std::byte* piece, int size) {
    return MPI_Irecv(piece, size, MPI_BYTE, from, static_cast<int>(tag), comm_, requests.add());
  });
}

std::vector<double> Communicator::concatenate(std::span<const double> mine) const {
  std::vector<int> counts;
  std::vector<int> starts;
  std::size_t total = 0;
  for (const std::size_t count : allgather(mine.size())) {
    starts.push_back(static_cast<int>(total));
    counts.push_back(static_cast<int>(count));
    total += count;
  }
  if (total > INT_MAX) {
    throw std::invalid_argument("the ranks have " + std::to_string(total) + " numbers to gather, but MPI counts to " +
                                std::to_string(INT_MAX));
  }
  std::vector<double> all;
  agree_on([&] { all.resize(total); });
  require_success(MPI_Allgatherv(mine.data(), counts[rank_], MPI_DOUBLE, all.data(), counts.data(), starts.data(),
                                 MPI_DOUBLE, comm_));
  return all;
}

Communicator::Fault Communicator::describe_current_exception(std::string& message) {
  try {
    throw;
  } catch (const std::bad_alloc&) {
    return Fault::out_of_memory;
  } catch (const std::exception& error) {
    message = error.what();
    if (dynamic_cast<const std::invalid_argument*>(&error) != nullptr) return Fault::misuse;
    return dynamic_cast<const BackendUnavailable*>(&error) != nullptr ? Fault::unavailable : Fault::other;
  }
}

void Communicator::raise(Fault fault, int rank, std::string message) const {
  int length = static_cast<int>(message.size());
  require_success(MPI_Bcast(&length, 1, MPI_INT, rank, comm_));
  message.resize(length);
  require_success(MPI_Bcast(message.data(), length, MPI_CHAR, rank, comm_));

  const InvalidCall named(rank, message);
  if (fault == Fault::misuse) throw InvalidCall(named);
  if (fault == Fault::unavailable) throw BackendUnavailable(named.what());
  if (fault == Fault::out_of_memory) throw std::bad_alloc();
  throw std::runtime_error(named.what());
}

}  // namespace batcheig::mpi
