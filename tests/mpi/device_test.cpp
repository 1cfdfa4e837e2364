// Problems in device memory, on real GPUs or on emulated ones with the NCCL of emulated_cluster.cpp.
//
// NCCL refuses two ranks on one GPU unless each has its own NCCL_HOSTID, which the ranks here take.
#include <complex>
#include <cstdlib>
#include <memory>
#include <new>
#include <string>
#include <vector>

#include "emulated_cluster.hpp"
#include "rank_batch.hpp"
#include "tests/support/device_copy.hpp"

namespace batcheig::test {
namespace {

using mpi::Balance;
using mpi::Transport;

std::vector<Case> on_device(std::vector<Case> cases) {
  for (Case& each : cases) each.a_storage = each.b_storage = each.output_storage = {.on_device = true};
  return cases;
}

/// The tests keep their arrays on GPU 0, so a machine with more gives each rank its own by CUDA_VISIBLE_DEVICES.
class OnDevice : public testing::Test {
 protected:
  void SetUp() override {
    if (gpu_count() == 0 || rank_count() == 1) GTEST_SKIP() << "needs a GPU and two ranks";
    setenv("NCCL_HOSTID", ("rank" + std::to_string(my_rank())).c_str(), 0);
    setenv("NCCL_SOCKET_IFNAME", "lo", 0);
    solver = mpi::make_solver(MPI_COMM_WORLD, {.backend = Backend::cuda, .devices = &first_gpu, .device_count = 1});
  }

  template <class T = Complex>
  void expect_exchange(const std::vector<Case>& cases, const mpi::Options& options, Transport used,
                       const Request& request = {}, const std::string& cause = "") {
    const mpi::Report report = RankBatch<T>(cases, request).solve(solver, options, comm);
    expect_shared_out(report);
    EXPECT_EQ(report.transport(), used);
    EXPECT_EQ(report.cause(), cause);
  }

  void exchange_all_kinds(Transport transport) {
    const mpi::Options options{.transport = transport, .balance = Balance::always};
    expect_exchange(varied_on(0, 16, true, true), options, transport, {.verify = true});
    expect_exchange<float>(varied_on(last_rank(), 16, false, true), options, transport, {.eigenvalues_only = true});

    std::vector<Case> cases = on_device(alike_on(last_rank(), 4 * rank_count(), 12));
    for (std::size_t k = 0; k < cases.size(); k += 2) {
      (*cases[k].b)(2, 2) = -1;
      cases[k].expected = {Status::not_positive_definite, Stage::potrf, 3};
    }
    expect_exchange(cases, {.transport = transport, .balance = Balance::always, .buffer_limit = 1}, transport);
  }

  static constexpr std::int32_t first_gpu = 0;
  Solver solver{{.backend = Backend::cpu}};
  MPI_Comm comm = MPI_COMM_WORLD;
};

TEST_F(OnDevice, ProblemsGoThroughMpi) { exchange_all_kinds(Transport::mpi); }

TEST_F(OnDevice, ProblemsGoThroughNccl) { exchange_all_kinds(Transport::nccl); }

TEST_F(OnDevice, ARankWithoutAGpuGivesItsProblemsToOneWithAGpu) {
  if (my_rank() == 0) solver = Solver({.backend = Backend::cpu, .threads = 1});
  const mpi::Report report = RankBatch<>(alike_on(0, 8, 20)).solve(solver);
  EXPECT_GT(sum_over_ranks(report.sent()), 4U);
  for (std::size_t k = 0; k < report.size(); ++k)
    EXPECT_EQ(report[k].backend == Backend::cuda, report.solved_by(k) != 0);
}

TEST_F(OnDevice, ValuesAreGatheredFromTheGpu) {
  const auto diagonal = [](Index i, Index j) { return Complex(i == j ? 10 * my_rank() + static_cast<int>(i) : 0); };
  RankBatch<double> batch(on_device({{.a = tabulate(2, 2, diagonal)}}));
  const auto values = mpi::allgather_values(comm, batch.problems, batch.solve(solver));
  ASSERT_EQ(std::ssize(values), rank_count());
  for (int rank = 0; rank < rank_count(); ++rank) EXPECT_EQ(values[rank], (std::vector{10.0 * rank, 10.0 * rank + 1}));
}

/// A communicator remembers that its NCCL has failed, so each of these has a new one.
class OnEmulatedCluster : public OnDevice {
 protected:
  void SetUp() override {
    if (emulated_cluster == nullptr) GTEST_SKIP() << "needs the emulated NCCL";
    OnDevice::SetUp();
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    emulated_cluster() = {};
  }

  void TearDown() override {
    if (comm == MPI_COMM_WORLD) return;
    set_gpu_broken(false);
    MPI_Comm_free(&comm);
    emulated_cluster() = {};
  }

  static std::string from_last_rank(const std::string& text) {
    return "rank " + std::to_string(last_rank()) + ": " + text;
  }

  /// The cause of a failure on the last rank: that rank has the text, and rank 0, which owns the problems, names it
  /// too.
  static void expect_cause_from_last_rank(const mpi::Report& report, const std::string& text) {
    EXPECT_EQ(report.cause(), my_rank() == last_rank() ? text : my_rank() == 0 ? from_last_rank(text) : "");
  }

  static std::vector<Case> some_problems() { return on_device(alike_on(0, 4 * rank_count(), 6)); }
  static constexpr mpi::Options in_many_steps{.balance = Balance::always, .buffer_limit = 1};
  static constexpr mpi::Options only_nccl{.transport = Transport::nccl, .balance = Balance::always, .buffer_limit = 1};
};

TEST_F(OnEmulatedCluster, NcclStartsOnceAndOnlyForDeviceArrays) {
  expect_exchange(alike_on(0, 400 * rank_count(), 2), whatever_it_costs, Transport::mpi);
  EXPECT_EQ(emulated_cluster().joins, 0);
  expect_exchange(some_problems(), in_many_steps, Transport::nccl);
  expect_exchange(some_problems(), in_many_steps, Transport::nccl);
  EXPECT_EQ(emulated_cluster().joins, 1);
  EXPECT_GT(emulated_cluster().sendrecvs, 0);
}

TEST_F(OnEmulatedCluster, RanksWithSeveralPartnersDoNotDeadlock) {
  const std::size_t count = my_rank() == 0 ? 19 : my_rank() == 1 ? 13 : 0;
  expect_exchange(on_device(alike_on(my_rank(), count, 20)), in_many_steps, Transport::nccl);
}

/// A real GPU is too fast for one core's help to count.
TEST_F(OnEmulatedCluster, RanksWithoutAGpuMakeAllUseMpi) {
  if (my_rank() != 0) solver = Solver({.backend = Backend::cpu, .threads = 1});
  const mpi::Report report = RankBatch<>(on_device(alike_on(0, 120, 3))).solve(solver);
  EXPECT_GT(sum_over_ranks(report.received()), 0U);
  EXPECT_EQ(report.transport(), Transport::mpi);
  for (std::size_t k = 0; k < report.size(); ++k)
    EXPECT_EQ(report[k].backend == Backend::cpu, report.solved_by(k) != 0);
}

TEST_F(OnEmulatedCluster, AllUseMpiIfOneLacksTheLibrary) {
  emulated_cluster().has_nccl = my_rank() != last_rank();
  const std::string cause = from_last_rank("NCCL cannot start: there is no libnccl");
  expect_exchange(some_problems(), in_many_steps, Transport::mpi, {}, cause);
  expect_exchange(some_problems(), in_many_steps, Transport::mpi, {}, cause);
  expect_exchange(alike_on(0, 400 * rank_count(), 2), whatever_it_costs, Transport::mpi);
  EXPECT_THROW(RankBatch<>(some_problems()).solve(solver, only_nccl, comm), BackendUnavailable);
}

TEST_F(OnEmulatedCluster, AllUseMpiIfOneCannotJoin) {
  emulated_cluster().can_join = my_rank() != last_rank();
  expect_exchange(some_problems(), in_many_steps, Transport::mpi, {},
                  from_last_rank("NCCL cannot start: an injected failure"));
}

TEST_F(OnEmulatedCluster, OwnersSolveWhatABrokenNcclHasLost) {
  if (my_rank() == last_rank()) emulated_cluster().failing_sendrecv = 4;
  const std::string cause = from_last_rank("NCCL has failed: an injected failure");
  const mpi::Report report = RankBatch<>(some_problems()).solve(solver, in_many_steps, comm);
  EXPECT_LT(sum_over_ranks(report.sent()), 4U * last_rank());
  EXPECT_EQ(report.cause(), cause);
  expect_exchange(some_problems(), in_many_steps, Transport::mpi, {}, cause);
}

TEST_F(OnEmulatedCluster, AnOwnerLearnsWhyItsReceiverCouldNotUnpack) {
  set_gpu_broken(my_rank() == last_rank());
  const mpi::Report report = RankBatch<>(some_problems()).solve(solver, only_nccl, comm);
  expect_cause_from_last_rank(report, "cannot start problems from another rank: an injected failure");
}

TEST_F(OnEmulatedCluster, AnOwnerLearnsWhyItsReceiversSolverFailed) {
  set_gpu_broken(my_rank() == last_rank());
  const mpi::Options options{.transport = Transport::mpi, .balance = Balance::always};
  const std::string cause = RankBatch<>(some_problems()).solve(solver, options, comm).cause();
  EXPECT_EQ(cause.find("an injected failure") != std::string::npos, my_rank() == 0 || my_rank() == last_rank())
      << cause;
  EXPECT_EQ(cause.starts_with(from_last_rank("")), my_rank() == 0) << cause;
}

TEST_F(OnEmulatedCluster, AnOwnerSaysWhyItCouldNotPack) {
  const RankBatch<> batch(some_problems());
  set_gpu_broken(my_rank() == 0);
  const mpi::Report report = mpi::solve_batch(solver, comm, batch.problems, {}, only_nccl);
  EXPECT_EQ(report.failures(), batch.problems.size());
  EXPECT_STREQ(report.cause(), my_rank() == 0 ? "cannot copy arrays for another rank: an injected failure" : "");
}

TEST_F(OnEmulatedCluster, ABrokenNcclThatWasAskedForFailsOnEveryRank) {
  if (my_rank() == 0) emulated_cluster().failing_sendrecv = 2;
  try {
    RankBatch<>(some_problems()).solve(solver, only_nccl, comm);
    ADD_FAILURE() << "nothing was thrown";
  } catch (const std::runtime_error& error) {
    EXPECT_STREQ(error.what(), "rank 0: NCCL has failed: an injected failure");
  }
  expect_exchange(some_problems(), only_nccl, Transport::nccl);
}

TEST_F(OnEmulatedCluster, ARankWithoutMemoryForBuffersIsLeftOut) {
  std::vector<std::shared_ptr<std::byte>> filler;
  for (std::size_t bytes = 1 << 24; my_rank() == last_rank() && bytes > 0;) {
    try {
      filler.push_back(copy_to_device(std::vector<std::byte>(bytes)));
    } catch (const std::bad_alloc&) {
      bytes /= 2;
    }
  }
  const mpi::Report report = RankBatch<>(some_problems()).solve(solver, only_nccl, comm);
  EXPECT_EQ(solved_here(report) == 0, my_rank() == last_rank());
  expect_cause_from_last_rank(report, "cannot prepare to exchange problems: out of memory");
}

/// Run with one GPU that all the ranks see.
using OnSharedGpu = OnDevice;

TEST_F(OnSharedGpu, RanksShareItsMemoryAndUseMpi) {
  const mpi::Placement placement = mpi::place(comm);
  if (gpu_count() > 1 || placement.workspace_limit() == 0) GTEST_SKIP() << "the ranks have a GPU each";
  EXPECT_EQ(placement.devices(), std::vector{first_gpu});
  expect_exchange(on_device(alike_on(0, 4 * rank_count(), 6)), whatever_it_costs, Transport::mpi);
}

}  // namespace
}  // namespace batcheig::test
