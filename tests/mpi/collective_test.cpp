// The collective calls on the CPU backend, under mpirun with any number of ranks.
#include <complex>
#include <cstdlib>
#include <numeric>
#include <string>
#include <vector>

#include "batcheig/mpi.h"
#include "rank_batch.hpp"
#include "tests/c/handles.hpp"

namespace batcheig::test {
namespace {

class Collective : public testing::Test {
 protected:
  Solver solver = mpi::make_solver(MPI_COMM_WORLD, {.backend = Backend::cpu, .threads = 1});
  const std::size_t ranks = rank_count();

  /// Then makes another call, which would hang or fail if a rank or a message had been left over.
  template <class Error = mpi::InvalidCall, class Call>
  void expect_refusal(const Call& call, int rank, const std::string& message) {
    std::string thrown = "nothing was thrown";
    try {
      call();
    } catch (const Error& error) {
      thrown = error.what();
    }
    EXPECT_EQ(thrown, "rank " + std::to_string(rank) + ": " + message);
    expect_shared_out(RankBatch<>(alike_on(0, ranks, 8)).solve(solver));
  }
};

TEST_F(Collective, SolvesNoProblemsAtAll) {
  const mpi::Report report = RankBatch<>({}).solve(solver);
  EXPECT_TRUE(report.ok());
  EXPECT_EQ(report.bytes_sent(), 0U);
  EXPECT_EQ(report.transport(), mpi::Transport::mpi);
}

TEST_F(Collective, GivesEachOfFewerProblemsThanRanksItsOwnRank) {
  const mpi::Report report = RankBatch<>(alike_on(last_rank(), ranks - 1, 64)).solve(solver, {});
  EXPECT_LE(solved_here(report), 1U);
  EXPECT_EQ(sum_over_ranks(solved_here(report)), ranks - 1);
}

TEST_F(Collective, SharesOutARootsProblemsEvenlyAndSendsOnlyTriangles) {
  constexpr std::size_t n = 64;
  const mpi::Report report = RankBatch<>(alike_on(0, 6 * ranks, n)).solve(solver, {});
  expect_shared_out(report);
  EXPECT_NEAR(static_cast<double>(solved_here(report)), 6, 1);
  if (my_rank() == 0) {
    EXPECT_EQ(report.bytes_sent(), report.sent() * n * (n + 1) * sizeof(Complex));
  }
}

TEST_F(Collective, MovesNothingWhenTheRanksHaveEqualWork) {
  EXPECT_EQ(RankBatch<>(alike_on(my_rank(), 3, 48)).solve(solver, {}).bytes_sent(), 0U);
}

TEST_F(Collective, MovesNothingThatIsSolvedSoonerThanSent) {
  EXPECT_EQ(RankBatch<>(alike_on(0, 8, 4)).solve(solver, {}).bytes_sent(), 0U);
}

TEST_F(Collective, MovesNothingWhenToldNotTo) {
  EXPECT_EQ(RankBatch<>(alike_on(0, 4, 64)).solve(solver, {.balance = mpi::Balance::never}).bytes_sent(), 0U);
}

TEST_F(Collective, EvensOutSkewedSizes) {
  const mpi::Report report = RankBatch<>(alike_on(my_rank(), 8, my_rank() == last_rank() ? 64 : 12)).solve(solver, {});
  expect_shared_out(report);
  EXPECT_EQ(report.sent() > 0, ranks > 1 && my_rank() == last_rank());
  EXPECT_EQ(report.received() > 0, my_rank() != last_rank());
}

TEST_F(Collective, KeepsEveryLayoutTypeAndRequest) {
  expect_shared_out(RankBatch<>(varied_on(0, 28, true), {.verify = true}).solve(solver));
  expect_shared_out(RankBatch<float>(varied_on(0, 28, false), {.type = ProblemType::abx_x}).solve(solver));
  expect_shared_out(RankBatch<double>(varied_on(0, 28, false), {.eigenvalues_only = true}).solve(solver));
  expect_shared_out(RankBatch<std::complex<float>>(varied_on(0, 28, true), {.type = ProblemType::bax_x}).solve(solver));
}

TEST_F(Collective, SolvesEachProblemInItsOwnersTypeAndRequest) {
  expect_shared_out(my_rank() == 0
                        ? RankBatch<>(alike_on(0, 8, 32), {.type = ProblemType::bax_x}).solve(solver)
                        : RankBatch<float>(alike_on(my_rank(), 1, 4, false), {.eigenvalues_only = true}).solve(solver));
}

TEST_F(Collective, SendsOneProblemAtATimeUnderATinyBufferLimit) {
  const mpi::Options options{.balance = mpi::Balance::always, .buffer_limit = 1};
  expect_shared_out(RankBatch<>(varied_on(last_rank(), 40, true)).solve(solver, options));
}

TEST_F(Collective, ServesReceiversWithSeveralSenders) {
  const mpi::Report report = RankBatch<>(alike_on(my_rank(), my_rank() == 0 ? 0 : 12, 16)).solve(solver);
  EXPECT_EQ(report.received(), my_rank() == 0 ? 12 * (ranks - 1) / ranks : 0);
}

TEST_F(Collective, SendsASharedBOnce) {
  constexpr std::size_t n = 16;
  std::vector<Case> cases = alike_on(0, 4 * ranks, n);
  for (std::size_t k = 1; k < cases.size(); ++k) {
    cases[k].b = cases[0].b;
    cases[k].b_from = 0;
  }
  const mpi::Report report = RankBatch<>(cases).solve(solver);
  if (my_rank() == 0) {
    EXPECT_EQ(report.bytes_sent(), (report.sent() + ranks - 1) * n * (n + 1) / 2 * sizeof(Complex));
  }
}

TEST_F(Collective, ReportsBadMatricesAndIntervalsWhereverTheyWereSolved) {
  std::vector<Case> cases = alike_on(0, 12 * ranks, 10);
  for (std::size_t k = 0; k < cases.size(); k += 3) {
    (*cases[k].b)(4, 4) = -1;
    cases[k].expected = {Status::not_positive_definite, Stage::potrf, 5};
    cases[k + 1] = {.a = Generator(true).with_spectrum(sequence(10, [](Index i) { return i; })),
                    .select = value_interval(2.5, 6.5, 6),
                    .found = Stretch{3, 4}};
  }
  const mpi::Report report = RankBatch<>(cases).solve(solver);
  std::size_t failed_elsewhere = 0;
  for (std::size_t k = 0; k < cases.size(); k += 3) failed_elsewhere += report.solved_by(k) != 0 ? 1 : 0;
  EXPECT_EQ(sum_over_ranks(failed_elsewhere) > 0, ranks > 1);
  EXPECT_EQ(report.ok(), my_rank() != 0);
}

TEST_F(Collective, KeepsProblemsBesideTheirFactors) {
  RankBatch<> batch(alike_on(0, 8, 16));
  const Factorisation made = solver.factorise(batch.problems);
  for (std::size_t k = 0; k < batch.problems.size(); k += 2) batch.problems[k].factor = &made.factors[k];
  const mpi::Report report = batch.solve(solver);
  for (std::size_t k = 0; k < batch.problems.size(); ++k) EXPECT_EQ(report.solved_by(k) != 0, k % 2 == 1 && ranks > 1);
}

TEST_F(Collective, SolvesLocallyWhatIsTooLargeForTheOthers) {
  Solver cramped({.backend = Backend::cpu, .workspace_limit = 100'000, .threads = 1});
  std::vector<Case> cases = alike_on(0, 120, 24);
  if (my_rank() == 0) cases[0] = alike_on(0, 1, 56).front();
  const mpi::Report report =
      RankBatch<>(cases).solve(my_rank() == 0 ? solver : cramped, {.balance = mpi::Balance::always, .buffer_limit = 1});
  expect_shared_out(report);
  if (my_rank() == 0) {
    EXPECT_EQ(report.solved_by(0), 0);
  }
}

TEST_F(Collective, WorksInPoolsAndLeavesTheirMessagesAlone) {
  MPI_Comm pool = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, my_rank() % 2, -my_rank(), &pool);
  MPI_Request any_message = MPI_REQUEST_NULL;
  int word = 0;
  MPI_Irecv(&word, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, pool, &any_message);

  RankBatch<> batch(alike_on(my_rank(), my_rank(pool) == 0 ? 16 : 0, 16));
  const mpi::Report report = mpi::solve_batch(pool, batch.problems, {}, whatever_it_costs);
  batch.judge(report);
  expect_shared_out(report, pool);

  const int own = 7;
  MPI_Send(&own, 1, MPI_INT, my_rank(pool), 0, pool);
  MPI_Wait(&any_message, MPI_STATUS_IGNORE);
  EXPECT_EQ(word, own);
  MPI_Comm_free(&pool);
}

TEST_F(Collective, TakesNoMoreThreadsThanOpenMpAllows) {
  const char* const allowed = std::getenv("OMP_NUM_THREADS");
  if (allowed == nullptr) GTEST_SKIP() << "needs OMP_NUM_THREADS";
  EXPECT_LE(mpi::place(MPI_COMM_SELF).threads(), std::stoi(allowed));
}

TEST_F(Collective, GathersTheValuesOfEveryRankInOrder) {
  std::vector<Case> cases;
  for (int k = 0; k < my_rank(); ++k) {
    cases.push_back({.a = tabulate(3, 3,
                                   [&](Index i, Index j) {
                                     return Complex(i == j ? 100 * my_rank() + 10 * k + static_cast<int>(i) : 0);
                                   }),
                     .select = lowest(k)});
  }
  RankBatch<float> batch(cases);
  const std::vector<std::vector<float>> values =
      mpi::allgather_values(MPI_COMM_WORLD, batch.problems, batch.solve(solver));
  const std::vector<std::vector<float>> of_four_ranks{{}, {}, {210}, {}, {310}, {320, 321}};
  EXPECT_EQ(values, std::vector(of_four_ranks.begin(), of_four_ranks.begin() + ranks * (ranks - 1) / 2));
}

TEST_F(Collective, RefusesAMisuseOfOneRankOnAll) {
  RankBatch<> batch(alike_on(my_rank(), 2, 5));
  if (my_rank() == last_rank()) batch.problems[1].a.ld = 4;
  expect_refusal([&] { batch.solve(solver); }, last_rank(), "problem 1: a.ld is 4, but must be at least 5");

  const mpi::Options bad{.bandwidth = my_rank() == 0 ? -1.0 : 0.0};
  expect_refusal([&] { RankBatch<>({}).solve(solver, bad); }, 0, "option bandwidth is negative or NaN");

  const batcheig::Options odd{.threads = my_rank() == last_rank() ? -1 : 1};
  expect_refusal([&] { mpi::make_solver(MPI_COMM_WORLD, odd); }, last_rank(), "option threads is negative");

  expect_refusal([&] { mpi::allgather_values(MPI_COMM_WORLD, batch.problems, {}); }, 0,
                 "the report is of 0 problems, but there are 2");
  EXPECT_THROW(mpi::place(MPI_COMM_NULL), std::invalid_argument);
}

TEST_F(Collective, RefusesOutputsThatOverlapWhetherOrNotProblemsWouldMove) {
  RankBatch<> batch(alike_on(last_rank(), 8, 5));
  if (my_rank() == last_rank()) batch.problems[7].values = batch.problems[0].values;
  for (const mpi::Balance balance : {mpi::Balance::always, mpi::Balance::never}) {
    expect_refusal([&] { batch.solve(solver, {.balance = balance}); }, last_rank(),
                   "problem 7: values overlaps the values of problem 0, but outputs must not overlap");
  }
}

TEST_F(Collective, SharesOutAStackFromCAndLeavesItAStack) {
  const std::int64_t count = my_rank() == 0 ? 40 : 0;
  std::vector<double> a(count);
  std::iota(a.begin(), a.end(), 1);
  std::vector<double> values(count);
  std::vector<double> vectors(count);
  const BatchHandle batch = make_batch(BATCHEIG_FLOAT64);
  batcheig_batch_set_stack(batch.get(), count, 1, 1, BATCHEIG_LOWER, a.data(), 1, 1, nullptr, 0, 0, values.data(), 1,
                           vectors.data(), 1, 1);
  batcheig_mpi_batch_set_balance(batch.get(), BATCHEIG_BALANCE_ALWAYS);
  EXPECT_TRUE(succeeds(batcheig_mpi_solve(nullptr, MPI_COMM_WORLD, batch.get())));
  EXPECT_EQ(values, a);
  std::int64_t sent = 0;
  batcheig_mpi_batch_get_traffic(batch.get(), &sent, nullptr, nullptr);
  EXPECT_EQ(sum_over_ranks(sent) > 0, ranks > 1);
  EXPECT_TRUE(succeeds(batcheig_batch_set_stack_sizes(batch.get(), nullptr, nullptr)));
}

TEST_F(Collective, RefusesRanksThatDisagree) {
  if (ranks == 1) GTEST_SKIP() << "one rank agrees with itself";
  const bool odd_one_out = my_rank() == last_rank();
  const mpi::Options options{.transport = odd_one_out ? mpi::Transport::mpi : mpi::Transport::automatic};
  expect_refusal([&] { RankBatch<>({}).solve(solver, options); }, last_rank(),
                 "transport is mpi, but on rank 0 it is auto");

  const auto differ = [&] { odd_one_out ? void(mpi::place(MPI_COMM_WORLD)) : void(RankBatch<>({}).solve(solver)); };
  expect_refusal(differ, last_rank(), "the call is place, but on rank 0 it is solve_batch");

  const auto differ_less = [&] {
    odd_one_out ? void(mpi::place(MPI_COMM_WORLD)) : void(mpi::make_solver(MPI_COMM_WORLD));
  };
  expect_refusal(differ_less, last_rank(), "the call is place, but on rank 0 it is make_solver");
}

TEST_F(Collective, FailsRatherThanDoWithoutTheNcclThatWasAskedFor) {
  expect_refusal<BackendUnavailable>([&] { RankBatch<>({}).solve(solver, {.transport = mpi::Transport::nccl}); }, 0,
                                     "NCCL cannot start: it needs one GPU, but the solver has 0");
}

}  // namespace
}  // namespace batcheig::test

int main(int argc, char** argv) {
  int support = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &support);
  testing::InitGoogleTest(&argc, argv);
  const int status = RUN_ALL_TESTS();
  MPI_Finalize();
  return status;
}
