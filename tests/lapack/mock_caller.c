/* Stands for a Python module that brings a LAPACK of its own. */
#include <stdio.h>

void dsyevd_(const char* jobz, const char* uplo, const INTEGER* n, double* a, const INTEGER* lda, double* w,
             double* work, const INTEGER* lwork, INTEGER* iwork, const INTEGER* liwork, INTEGER* info);

enum { room = 1 << 20 };

static double a[room], w[room], work[room];
static INTEGER iwork[room];

/* A is the diagonal matrix of first, 2, 3 and so on. */
void solve(int order, int leading, double first) {
  const INTEGER n = order, lda = leading, length = room;
  INTEGER info = -77;
  for (int k = 0; k < order * order; ++k) a[k] = k % (order + 1) == 0 ? k / order + 1 : 0;
  a[0] = first;
  w[0] = 0;
  dsyevd_("V", "L", &n, a, &lda, w, work, &length, iwork, &length, &info);
  printf("info %ld, lowest %g\n", (long)info, w[0]);
}

void query(int order) {
  const INTEGER n = order, length = -1;
  INTEGER info = -77;
  dsyevd_("V", "L", &n, a, &n, w, work, &length, iwork, &length, &info);
  printf("info %ld, work %.0f, iwork %ld\n", (long)info, work[0], (long)iwork[0]);
}
