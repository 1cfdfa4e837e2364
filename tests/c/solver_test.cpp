// Options, solvers, error messages and codes.
#include <thread>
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

TEST_F(CSolver, RefusesUnknownCodes) {
  EXPECT_TRUE(refused(batcheig_options_set_backend(options, 3), "backend is 3"));
  EXPECT_TRUE(refused(batcheig_options_set_tridiagonal(options, -1), "tridiagonal is -1"));
  EXPECT_TRUE(refused(batcheig_options_set_workspace_limit(options, -1), "bytes is -1"));

  const auto other = make_batch(BATCHEIG_FLOAT32);
  batcheig_batch* batch = other.get();
  EXPECT_TRUE(refused(batcheig_batch_create(4, &batch), "scalar is 4"));
  EXPECT_EQ(batch, nullptr);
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
