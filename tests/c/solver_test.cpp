// Options, solvers, jobs, error messages and codes.
#include <array>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "batcheig/problem.hpp"
#include "handles.hpp"

namespace batcheig::test {
namespace {

class CSolver : public testing::Test {
 protected:
  void SetUp() override { ASSERT_TRUE(succeeds(batcheig_options_create(&options))); }

  void TearDown() override {
    batcheig_solver_destroy(solver);
    batcheig_options_destroy(options);
  }

  batcheig_options* options = nullptr;
  batcheig_solver* solver = nullptr;
};

TEST_F(CSolver, RunsWithItsOptions) {
  batcheig_options_set_backend(options, BATCHEIG_BACKEND_CPU);
  batcheig_options_set_workspace_limit(options, 1024);
  ASSERT_TRUE(succeeds(batcheig_solver_create(options, &solver)));

  constexpr int64_t n = 100;
  const std::vector<double> a(n * n);
  std::vector<double> values(n);
  std::vector<double> vectors(n * n);
  const auto batch = make_batch(BATCHEIG_FLOAT64);
  batcheig_batch_set_strided(batch.get(), 1, &n, nullptr, BATCHEIG_LOWER, a.data(), n, 0, nullptr, 0, 0, values.data(),
                             0, vectors.data(), n, 0);
  EXPECT_TRUE(refused(batcheig_solve(solver, batch.get()), "problem 0: a.n is 100, which needs "));
}

TEST_F(CSolver, CudaWorksExactlyIfThereIsAGpu) {
  int32_t gpus = -1;
  ASSERT_TRUE(succeeds(batcheig_get_gpu_count(&gpus)));
  batcheig_options_set_backend(options, BATCHEIG_BACKEND_CUDA);
  EXPECT_EQ(batcheig_solver_create(options, &solver), gpus > 0 ? BATCHEIG_SUCCESS : BATCHEIG_ERROR_BACKEND_UNAVAILABLE);
  EXPECT_EQ(solver != nullptr, gpus > 0);
}

TEST_F(CSolver, DescribesEachGpuAndNoMore) {
  int32_t gpus = -1;
  ASSERT_TRUE(succeeds(batcheig_get_gpu_count(&gpus)));
  for (int32_t index = 0; index < gpus; ++index) {
    int32_t ordinal = -1;
    int64_t bytes = 0;
    std::string name = "????";
    ASSERT_TRUE(succeeds(batcheig_get_gpu(index, &ordinal, &bytes, name.data(), 3)));
    EXPECT_GE(ordinal, index);
    EXPECT_GT(bytes, 0);
    EXPECT_EQ(name.substr(2), std::string("\0?", 2));
    EXPECT_EQ(batcheig_built_with_cuda(), 1);
  }
  EXPECT_TRUE(
      refused(batcheig_get_gpu(gpus, nullptr, nullptr, nullptr, 0), "index is " + std::to_string(gpus) + ", but"));
  EXPECT_TRUE(refused(batcheig_get_gpu(-1, nullptr, nullptr, nullptr, 0), "index is -1"));
}

TEST_F(CSolver, RefusesUnknownCodes) {
  EXPECT_TRUE(refused(batcheig_options_set_backend(options, 3), "backend is 3"));
  EXPECT_TRUE(refused(batcheig_options_set_tridiagonal(options, -1), "tridiagonal is -1"));
  EXPECT_TRUE(refused(batcheig_options_set_workspace_limit(options, -1), "bytes is -1"));

  const auto other = make_batch(BATCHEIG_FLOAT32);
  batcheig_batch* batch = other.get();
  EXPECT_TRUE(refused(batcheig_batch_create(4, &batch), "scalar is 4"));
  EXPECT_EQ(batch, nullptr);
}

TEST_F(CSolver, RefusesCountsAndFilesThatCannotBe) {
  EXPECT_TRUE(refused(batcheig_options_set_threads(options, -1), "threads is -1"));
  EXPECT_TRUE(refused(batcheig_options_set_queue_limit(options, -1), "jobs is -1"));
  EXPECT_TRUE(refused(batcheig_options_set_devices(options, -1, nullptr), "count is -1"));
  EXPECT_TRUE(refused(batcheig_options_set_devices(options, 1, nullptr), "ordinals is null"));

  batcheig_options_set_queue_limit(options, 0);
  EXPECT_TRUE(refused(batcheig_solver_create(options, &solver), "option queue_limit is zero"));
  batcheig_options_set_queue_limit(options, 1);
  batcheig_options_set_trace_file(options, "/dev/null/trace.json");
  EXPECT_TRUE(refused(batcheig_solver_create(options, &solver), "the trace file \"/dev/null/trace.json\" cannot"));
  batcheig_options_set_trace_file(options, nullptr);
  EXPECT_TRUE(succeeds(batcheig_solver_create(options, &solver)));
}

TEST_F(CSolver, KeepsItsOwnCopyOfTheListOfGpus) {
  int32_t gpus = -1;
  ASSERT_TRUE(succeeds(batcheig_get_gpu_count(&gpus)));
  ASSERT_TRUE(succeeds(batcheig_options_set_devices(options, 2, std::vector<int32_t>{0, 0}.data())));
  EXPECT_EQ(batcheig_solver_create(options, &solver), gpus > 0 ? BATCHEIG_SUCCESS : BATCHEIG_ERROR_BACKEND_UNAVAILABLE);
}

/// A solver on one core, and problems that ask for the lowest eigenvalue of diag(1, ..., n).
class CService : public CSolver {
 protected:
  static constexpr int64_t n = 100;

  void SetUp() override {
    CSolver::SetUp();
    batcheig_options_set_backend(options, BATCHEIG_BACKEND_CPU);
    batcheig_options_set_threads(options, 1);
    batcheig_options_set_coalesce(options, 0);
    batcheig_options_set_time_stages(options, 1);
    ASSERT_TRUE(succeeds(batcheig_solver_create(options, &solver)));
    for (int64_t i = 0; i < n; ++i) a[i * (n + 1)] = static_cast<double>(i + 1);
  }

  BatchHandle batch_of(int64_t count) {
    values.assign(count, 0);
    BatchHandle batch = make_batch(BATCHEIG_FLOAT64, count);
    batcheig_batch_set_eigenvalues_only(batch.get(), 1);
    batcheig_batch_set_a(batch.get(), BATCHEIG_EVERY_PROBLEM, a.data(), n, n, BATCHEIG_COLUMN_MAJOR);
    batcheig_batch_set_range(batch.get(), BATCHEIG_EVERY_PROBLEM, 0, 1);
    for (int64_t k = 0; k < count; ++k) batcheig_batch_set_values(batch.get(), k, &values[k]);
    return batch;
  }

  using JobHandle = std::unique_ptr<batcheig_job, decltype(&batcheig_job_destroy)>;

  JobHandle submit(const BatchHandle& batch) {
    batcheig_job* job = nullptr;
    EXPECT_TRUE(succeeds(batcheig_submit(solver, batch.get(), &job)));
    return {job, batcheig_job_destroy};
  }

  std::vector<double> a = std::vector<double>(n * n);
  std::vector<double> values;
};

TEST_F(CService, AJobOutlivesItsBatchAndItsSolver) {
  const JobHandle job = submit(batch_of(3));
  batcheig_solver_destroy(std::exchange(solver, nullptr));
  int32_t ended = 0;
  int64_t progress = 0;
  ASSERT_TRUE(succeeds(batcheig_job_wait_for(job.get(), 0, &ended)));
  ASSERT_TRUE(succeeds(batcheig_job_get_progress(job.get(), &progress)));
  EXPECT_EQ(ended, 1);
  EXPECT_EQ(progress, 3);
  EXPECT_TRUE(succeeds(batcheig_job_wait(job.get(), nullptr)));
  for (const double value : values) EXPECT_NEAR(value, 1, 1e-12);
}

TEST_F(CService, ACancelledJobWritesOnlyTheProblemsThatItSolved) {
  constexpr int64_t too_many_to_finish = 100'000;
  const BatchHandle batch = batch_of(too_many_to_finish);
  const JobHandle job = submit(batch);
  int32_t ended = 1;
  ASSERT_TRUE(succeeds(batcheig_job_wait_for(job.get(), 1e-3, &ended)));
  EXPECT_EQ(ended, 0);
  ASSERT_TRUE(succeeds(batcheig_job_cancel(job.get())));
  EXPECT_EQ(batcheig_job_wait(job.get(), batch.get()), BATCHEIG_ERROR_PROBLEM_FAILED);

  std::vector<batcheig_status> statuses(too_many_to_finish);
  ASSERT_TRUE(succeeds(batcheig_batch_get_statuses(batch.get(), too_many_to_finish, statuses.data())));
  for (std::size_t k = 0; k < statuses.size(); ++k) {
    ASSERT_EQ(statuses[k], values[k] == 0 ? BATCHEIG_STATUS_CANCELLED : BATCHEIG_STATUS_OK) << k;
  }
}

TEST_F(CService, AMisuseLeavesNoJob) {
  const BatchHandle batch = batch_of(2);
  const JobHandle other = submit(batch);
  batcheig_job* job = other.get();
  batcheig_batch_set_values(batch.get(), 1, nullptr);
  EXPECT_TRUE(refused(batcheig_submit(solver, batch.get(), &job), "problem 1: values is null"));
  EXPECT_EQ(job, nullptr);
  EXPECT_TRUE(refused(batcheig_estimate(solver, batch.get(), nullptr, nullptr), "problem 1: values is null"));
  EXPECT_TRUE(refused(batcheig_job_wait(nullptr, nullptr), "job is null"));
  EXPECT_TRUE(refused(batcheig_job_wait_for(other.get(), 0, nullptr), "ended is null"));
}

TEST_F(CService, EstimatesWithoutSolvingAndUsesNoMore) {
  const BatchHandle batch = batch_of(2);
  double seconds = 0;
  int64_t estimated = 0;
  ASSERT_TRUE(succeeds(batcheig_estimate(solver, batch.get(), &seconds, &estimated)));
  EXPECT_GT(seconds, 0);
  EXPECT_EQ(values, std::vector(2, 0.0));

  int64_t used = 0;
  ASSERT_TRUE(succeeds(batcheig_solver_release_workspace(solver)));
  ASSERT_TRUE(succeeds(batcheig_solve(solver, batch.get())));
  ASSERT_TRUE(succeeds(batcheig_batch_get_peak_workspace(batch.get(), &used)));
  EXPECT_GT(used, 0);
  EXPECT_LE(used, estimated);
}

TEST_F(CService, ReportsTheLoadOfEachDeviceAndTheTimeInEachStage) {
  const BatchHandle batch = batch_of(2);
  ASSERT_TRUE(succeeds(batcheig_solve(solver, batch.get())));
  int64_t devices = 0;
  ASSERT_TRUE(succeeds(batcheig_batch_get_device_count(batch.get(), &devices)));
  ASSERT_EQ(devices, 1);

  int32_t ordinal = 0;
  int64_t problems = 0;
  double seconds = 0;
  int32_t lost = 1;
  ASSERT_TRUE(succeeds(batcheig_batch_get_device_load(batch.get(), 0, &ordinal, &problems, &seconds, &lost)));
  EXPECT_EQ((std::array<int64_t, 3>{ordinal, problems, lost}), (std::array<int64_t, 3>{-1, 2, 0}));
  EXPECT_TRUE(
      refused(batcheig_batch_get_device_load(batch.get(), 1, nullptr, nullptr, nullptr, nullptr), "no device 1"));

  double in_hetrd = 0;
  ASSERT_TRUE(succeeds(batcheig_batch_get_stage_seconds(batch.get(), BATCHEIG_STAGE_HETRD, &in_hetrd)));
  EXPECT_GT(in_hetrd, 0);
  EXPECT_LE(in_hetrd, seconds);
}

TEST(CErrors, NullHandlesAreRefused) {
  EXPECT_TRUE(refused(batcheig_options_create(nullptr), "options is null"));
  EXPECT_TRUE(refused(batcheig_solver_create(nullptr, nullptr), "solver is null"));
  EXPECT_TRUE(refused(batcheig_options_set_backend(nullptr, BATCHEIG_BACKEND_CPU), "options is null"));
  EXPECT_TRUE(refused(batcheig_batch_set_range(nullptr, 0, 0, 0), "batch is null"));
  EXPECT_TRUE(refused(batcheig_get_gpu_count(nullptr), "count is null"));
  EXPECT_TRUE(refused(batcheig_solve(nullptr, nullptr), "batch is null"));
}

TEST(CErrors, EachThreadHasItsOwnMessage) {
  batcheig_solve(nullptr, nullptr);
  std::thread([] {
    EXPECT_STREQ(batcheig_last_error(), "");
    batcheig_options_create(nullptr);
  }).join();
  EXPECT_STREQ(batcheig_last_error(), "batch is null");
}

// The C layer converts codes by casting.
static_assert(Status{BATCHEIG_STATUS_OK} == Status::ok);
static_assert(Status{BATCHEIG_STATUS_NOT_FINITE} == Status::not_finite);
static_assert(Status{BATCHEIG_STATUS_NOT_POSITIVE_DEFINITE} == Status::not_positive_definite);
static_assert(Status{BATCHEIG_STATUS_NO_CONVERGENCE} == Status::no_convergence);
static_assert(Status{BATCHEIG_STATUS_OUTPUT_TOO_SMALL} == Status::output_too_small);
static_assert(Status{BATCHEIG_STATUS_OUT_OF_MEMORY} == Status::out_of_memory);
static_assert(Status{BATCHEIG_STATUS_DEVICE_FAILURE} == Status::device_failure);
static_assert(Status{BATCHEIG_STATUS_CANCELLED} == Status::cancelled);
static_assert(Stage{BATCHEIG_STAGE_NONE} == Stage::none && Stage{BATCHEIG_STAGE_LOAD} == Stage::load);
static_assert(Stage{BATCHEIG_STAGE_POTRF} == Stage::potrf && Stage{BATCHEIG_STAGE_HEGST} == Stage::hegst);
static_assert(Stage{BATCHEIG_STAGE_HETRD} == Stage::hetrd && Stage{BATCHEIG_STAGE_STEDC} == Stage::stedc);
static_assert(Stage{BATCHEIG_STAGE_UNMTR} == Stage::unmtr && Stage{BATCHEIG_STAGE_TRSM} == Stage::trsm);
static_assert(Stage{BATCHEIG_STAGE_STORE} == Stage::store);
static_assert(Backend{BATCHEIG_BACKEND_AUTO} == Backend::automatic);
static_assert(Backend{BATCHEIG_BACKEND_CPU} == Backend::cpu && Backend{BATCHEIG_BACKEND_CUDA} == Backend::cuda);
static_assert(Tridiagonal{BATCHEIG_TRIDIAGONAL_AUTO} == Tridiagonal::automatic);
static_assert(Tridiagonal{BATCHEIG_TRIDIAGONAL_HOST} == Tridiagonal::host);
static_assert(Tridiagonal{BATCHEIG_TRIDIAGONAL_DEVICE} == Tridiagonal::device);
static_assert(BATCHEIG_MAX_ORDER == max_order && BATCHEIG_MAX_BATCH_SIZE == max_batch_size);
static_assert(ProblemType{BATCHEIG_AX_BX} == ProblemType::ax_bx && ProblemType{BATCHEIG_ABX_X} == ProblemType::abx_x);
static_assert(ProblemType{BATCHEIG_BAX_X} == ProblemType::bax_x);
static_assert(Triangle{BATCHEIG_LOWER} == Triangle::lower && Triangle{BATCHEIG_UPPER} == Triangle::upper);
static_assert(Layout{BATCHEIG_COLUMN_MAJOR} == Layout::column_major && Layout{BATCHEIG_ROW_MAJOR} == Layout::row_major);

}  // namespace
}  // namespace batcheig::test
