/* Stacks and the stream-ordered call, which release 0.2.0 added. */
#include <batcheig/batcheig.h>
#include <stdio.h>

#define CHECK(condition)                                                                \
  if (!(condition)) {                                                                   \
    fprintf(stderr, "line %d: %s (%s)\n", __LINE__, #condition, batcheig_last_error()); \
    return 1;                                                                           \
  }

static int near(double x, double y) { return x - y < 1e-14 && y - x < 1e-14; }

int main(void) {
  const double a[4] = {2, -1, -1, 2}, b[2][4] = {{4, 1, 1, 4}, {1, 2, 2, 1}};
  double w[2][2], z[2][4];

  /* Codes are spelled as numbers, which is how a built program holds them. */
  batcheig_batch* batch = NULL;
  batcheig_matrix matrices[2];
  int64_t failures = 0;
  const char* text = NULL;
  CHECK(batcheig_batch_create(BATCHEIG_FLOAT64, &batch) == 0);
  CHECK(batcheig_batch_set_stack(batch, 2, 2, 2, BATCHEIG_LOWER, a, 2, 0, b, 2, 4, w, 2, z, 2, 4) == 0);
  CHECK(batcheig_batch_set_stack_layouts(batch, BATCHEIG_ROW_MAJOR, BATCHEIG_ROW_MAJOR, BATCHEIG_COLUMN_MAJOR) == 0);
  CHECK(batcheig_solve(NULL, batch) == 1);
  CHECK(batcheig_batch_get_failure_count(batch, &failures) == 0 && failures == 1);
  CHECK(batcheig_batch_get_matrices(batch, 2, matrices) == 0 && matrices[0] == 0 && matrices[1] == 2);
  CHECK(batcheig_batch_get_cause(batch, &text) == 0 && text[0] == '\0');
  CHECK(near(w[0][0], 0.2) && near(w[0][1], 1) && near(z[0][0] * z[0][1], 0.1));

  /* The first problem shrinks to 2 x = lambda 4 x, and the second is past its bound. */
  const int32_t n[2] = {1, 3};
  batcheig_status statuses[2];
  int64_t bytes = -1;
  CHECK(batcheig_batch_set_stack_sizes(batch, n, NULL) == 0);
  CHECK(batcheig_get_workspace_bytes(NULL, batch, &bytes) == 0 && bytes >= 0);
  CHECK(batcheig_enqueue(NULL, batch, statuses, NULL, 0) == 0);
  CHECK(statuses[0] == 0 && statuses[1] == 8 && near(w[0][0], 0.5));

  text = NULL;
  CHECK(batcheig_get_gpu_diagnosis(&text) == 0 && text != NULL);
  batcheig_batch_destroy(batch);
  return 0;
}
