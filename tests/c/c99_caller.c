/* A C99 program that uses the library as a tight-binding code would: one strided batch over k-points.
 *
 * A chain with hopping t and overlap s between neighbours has the band E(q) = 2 t cos q / (1 + 2 s cos q). A ring of n
 * sites with the phase exp(i k) on each bond has the states q = k + 2 pi j / n.
 */
#include <complex.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "batcheig/batcheig.h"

enum { KPOINTS = 4, LD = 12, BANDS = 3 };

static const double hopping = -2.7;
static const double overlap = 0.13;
static const double pi = 3.14159265358979323846;

static double complex h[KPOINTS][LD][LD], s[KPOINTS][LD][LD], psi[KPOINTS][BANDS][LD];
static double energies[KPOINTS][BANDS];

static double phase(int k) { return 0.05 * (k + 1); }

/* Fills the lower triangles, which are indexed [column][row]. */
static void build_ring(int k, int64_t n) {
  const double complex bond = cexp(I * phase(k));
  for (int64_t j = 0; j < n; ++j) {
    s[k][j][j] = 1;
    if (j + 1 < n) {
      h[k][j][j + 1] = hopping * bond;
      s[k][j][j + 1] = overlap * bond;
    }
  }
  h[k][0][n - 1] = hopping * conj(bond);
  s[k][0][n - 1] = overlap * conj(bond);
}

/* Every state of a ring is a plane wave, so S-normalisation fixes its weight on each site. */
static int matches_closed_form(int k, int64_t n, int band) {
  static const int winding[BANDS] = {0, -1, 1};
  const double structure = 2 * cos(phase(k) + 2 * pi * winding[band] / (double)n);
  const double energy = hopping * structure / (1 + overlap * structure);
  const double amplitude = 1 / sqrt((double)n * (1 + overlap * structure));
  return fabs(energies[k][band] - energy) < 1e-12 && fabs(cabs(psi[k][band][n - 1]) - amplitude) < 1e-12;
}

static void check(batcheig_error error) {
  if (error == BATCHEIG_SUCCESS) return;
  printf("batcheig: %s\n", batcheig_last_error());
  exit(EXIT_FAILURE);
}

int main(void) {
  const int64_t n[KPOINTS] = {9, 12, 10, 7};
  const int64_t m[KPOINTS] = {3, 3, 1, 2};
  const int64_t ld = LD;
  for (int k = 0; k < KPOINTS; ++k) build_ring(k, n[k]);

  batcheig_batch* batch = NULL;
  check(batcheig_batch_create(BATCHEIG_COMPLEX128, &batch));
  check(batcheig_batch_set_strided(batch, KPOINTS, n, m, BATCHEIG_LOWER, h, ld, ld * ld, s, ld, ld * ld, energies,
                                   BANDS, psi, ld, ld * BANDS));
  check(batcheig_solve(NULL, batch));
  batcheig_batch_destroy(batch);

  int wrong = 0;
  for (int k = 0; k < KPOINTS; ++k) {
    for (int band = 0; band < m[k]; ++band) wrong += !matches_closed_form(k, n[k], band);
  }
  printf("batcheig %s: %d wrong states\n", batcheig_version(), wrong);
  return wrong == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
