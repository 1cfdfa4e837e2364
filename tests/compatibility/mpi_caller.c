#include <batcheig/mpi.h>
#include <stdio.h>

int main(int argc, char** argv) {
  const double a[4] = {2, -1, -1, 2}, b[4] = {4, 1, 1, 4};
  const int64_t n = 2;
  double w[2] = {0, 0}, z[4];
  batcheig_batch* batch = NULL;

  MPI_Init(&argc, &argv);
  batcheig_error error = batcheig_batch_create(BATCHEIG_FLOAT64, &batch);
  if (!error) error = batcheig_batch_set_strided(batch, 1, &n, NULL, BATCHEIG_LOWER, a, 2, 0, b, 2, 0, w, 2, z, 2, 4);
  if (!error) error = batcheig_mpi_solve(NULL, MPI_COMM_WORLD, batch);
  if (error) fprintf(stderr, "%s\n", batcheig_last_error());
  batcheig_batch_destroy(batch);
  MPI_Finalize();
  return error || !(w[0] > 0.2 - 1e-14 && w[0] < 0.2 + 1e-14);
}
