#include <batcheig/batcheig.h>
#include <stdio.h>
#include <string.h>

#define CHECK(condition)                                                                \
  if (!(condition)) {                                                                   \
    fprintf(stderr, "line %d: %s (%s)\n", __LINE__, #condition, batcheig_last_error()); \
    return 1;                                                                           \
  }

static int near(double x, double y) { return x - y < 1e-14 && y - x < 1e-14; }

int main(void) {
  const double a[4] = {2, -1, -1, 2}, b[2][4] = {{4, 1, 1, 4}, {1, 2, 2, 1}};
  const int64_t n[2] = {2, 2}, m[2] = {1, 2};
  double w[2][2], z[2][4];

  batcheig_options* options = NULL;
  batcheig_solver* solver = NULL;
  CHECK(batcheig_options_create(&options) == 0);
  CHECK(batcheig_options_set_backend(options, BATCHEIG_BACKEND_CPU) == 0);
  CHECK(batcheig_solver_create(options, &solver) == 0);
  batcheig_options_destroy(options);

  /* Codes are spelled as numbers, which is how a built program holds them. */
  batcheig_batch* batch = NULL;
  batcheig_status statuses[2];
  int32_t minors[2];
  CHECK(batcheig_batch_create(BATCHEIG_FLOAT64, &batch) == 0 && BATCHEIG_FLOAT64 == 1);
  CHECK(batcheig_batch_set_strided(batch, 2, n, m, BATCHEIG_UPPER, a, 2, 0, b, 2, 4, w, 2, z, 2, 4) == 0);
  CHECK(batcheig_solve(solver, batch) == 1);
  CHECK(batcheig_batch_get_statuses(batch, 2, statuses) == 0 && statuses[0] == 0 && statuses[1] == 2);
  CHECK(batcheig_batch_get_minors(batch, 2, minors) == 0 && minors[1] == 2);
  CHECK(strcmp(batcheig_status_name(statuses[1]), "not_positive_definite") == 0);
  CHECK(near(w[0][0], 0.2) && near(z[0][0] * z[0][1], 0.1));

  batcheig_job* job = NULL;
  CHECK(batcheig_batch_reset(batch, 1) == 0);
  CHECK(batcheig_batch_set_a(batch, 0, a, 2, 2, BATCHEIG_ROW_MAJOR) == 0);
  CHECK(batcheig_batch_set_b(batch, 0, b[0], 2, 2, BATCHEIG_COLUMN_MAJOR) == 0);
  CHECK(batcheig_batch_set_range(batch, 0, 1, 2) == 0);
  CHECK(batcheig_batch_set_eigenvalues_only(batch, 1) == 0);
  CHECK(batcheig_solve(NULL, batch) == 2);
  CHECK(batcheig_batch_set_values(batch, 0, w[0]) == 0);
  CHECK(batcheig_submit(NULL, batch, &job) == 0 && batcheig_job_wait(job, batch) == 0);
  CHECK(near(w[0][0], 1));

  batcheig_job_destroy(job);
  batcheig_batch_destroy(batch);
  batcheig_solver_destroy(solver);
  return 0;
}
