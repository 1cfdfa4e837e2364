// The functions and classes of batcheig/mpi.hpp.
#include <algorithm>
#include <array>
#include <complex>
#include <optional>
#include <utility>

#include "api/versioned.hpp"
#include "core/check.hpp"
#include "core/scalar.hpp"
#include "mpi/api/collective.hpp"
#include "mpi/api/context.hpp"
#include "mpi/api/node_sharing.hpp"
#include "mpi/transfer/exchange.hpp"

namespace batcheig::mpi {
namespace {

// Padding at the end would be copied over the default of a field that is added there later.
static_assert(offsetof(Options, buffer_limit) + sizeof(std::size_t) == sizeof(Options));

template <class Struct>
Struct read(detail::Versioned given, std::size_t index = 0) {
  return api::read_versioned<Struct>(static_cast<const std::byte*>(given.data) + index * given.size, given.size);
}

/// Returns the caller's array. If the caller was compiled with a shorter Problem, it fills and returns `copies`.
template <class T>
Batch::Problems<T> read_problems(detail::Versioned given, std::size_t count, std::vector<Problem<T>>& copies) {
  core::check_batch(given.data, count);
  if (given.size == sizeof(Problem<T>)) return {static_cast<const Problem<T>*>(given.data), count};
  while (copies.size() < count) copies.push_back(read<Problem<T>>(given, copies.size()));
  return copies;
}

template <class Enum>
const char* name_of(Enum value, const std::array<const char*, 3>& names) {
  const auto index = static_cast<std::size_t>(value);
  return index < names.size() ? names[index] : "unknown";
}

}  // namespace

const char* to_string(Transport transport) noexcept { return name_of(transport, {"auto", "mpi", "nccl"}); }
const char* to_string(Balance balance) noexcept { return name_of(balance, {"auto", "never", "always"}); }

Report::Report() noexcept = default;

Report::Report(batcheig::Report outcomes, std::shared_ptr<const Traffic> traffic) noexcept
    : batcheig::Report(std::move(outcomes)), traffic_(std::move(traffic)) {}

Transport Report::transport() const noexcept { return traffic_ ? traffic_->transport : Transport::mpi; }

int Report::solved_by(std::size_t problem) const {
  static_cast<void>((*this)[problem]);
  return traffic_->solved_by.empty() ? traffic_->rank : traffic_->solved_by[problem];
}

std::size_t Report::sent() const noexcept {
  return traffic_ ? traffic_->solved_by.size() - std::ranges::count(traffic_->solved_by, traffic_->rank) : 0;
}

std::size_t Report::received() const noexcept { return traffic_ ? traffic_->received : 0; }
std::size_t Report::bytes_sent() const noexcept { return traffic_ ? traffic_->bytes_sent : 0; }

Placement::Placement(std::shared_ptr<const Contents> contents) noexcept : contents_(std::move(contents)) {}

const std::vector<std::int32_t>& Placement::devices() const noexcept { return contents_->devices; }
std::int32_t Placement::threads() const noexcept { return contents_->threads; }
std::size_t Placement::workspace_limit() const noexcept { return contents_->workspace_limit; }

Placement place(MPI_Comm comm) {
  Context& context = Context::of(comm);
  context.start_call([] { return CallHeader{.kind = CallKind::place}; });
  return context.place();
}

Solver detail::make_solver(MPI_Comm comm, Versioned options) {
  Context& context = Context::of(comm);
  context.start_call([] { return CallHeader{.kind = CallKind::make_solver}; });
  context.place();
  std::optional<Solver> solver;
  context.comm.agree_on([&] { solver.emplace(context.make_solver(read<batcheig::Options>(options))); });
  return std::move(*solver);
}

template <class T>
Report detail::solve(Solver* solver, MPI_Comm comm, Versioned problems, std::size_t count, Versioned request,
                     Versioned options) {
  std::vector<Problem<T>> copies;
  return mpi::solve(solver, comm, [&] {
    return Arguments{{read_problems(problems, count, copies), read<Request>(request)}, read<Options>(options)};
  });
}

template <class T>
std::vector<std::vector<Real<T>>> detail::allgather_values(MPI_Comm comm, Versioned problems, std::size_t count,
                                                           const batcheig::Report& report) {
  std::vector<Problem<T>> copies;
  const auto solved = [&] { return Solved{{read_problems(problems, count, copies), {}}, report}; };
  std::vector<std::vector<Real<T>>> values;
  for (const std::vector<double>& each : gather_values(comm, solved)) values.emplace_back(each.begin(), each.end());
  return values;
}

template <class T>
using Values = std::vector<std::vector<Real<T>>>;

#define BATCHEIG_INSTANTIATE(T)                                                                      \
  template Report detail::solve<T>(Solver*, MPI_Comm, Versioned, std::size_t, Versioned, Versioned); \
  template Values<T> detail::allgather_values<T>(MPI_Comm, Versioned, std::size_t, const batcheig::Report&);
BATCHEIG_FOR_EACH_HOST_SCALAR(BATCHEIG_INSTANTIATE)

}  // namespace batcheig::mpi
