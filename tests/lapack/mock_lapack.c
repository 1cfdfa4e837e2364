/* A LAPACK that only says what it was asked. NAME, INTEGER and WORKSPACE come from the compiler's command line. */
#include <stddef.h>
#include <stdio.h>

void dsyevd_(const char* jobz, const char* uplo, const INTEGER* n, double* a, const INTEGER* lda, double* w,
             double* work, const INTEGER* lwork, INTEGER* iwork, const INTEGER* liwork, INTEGER* info) {
  printf("%s: dsyevd\n", NAME);
  work[0] = iwork[0] = WORKSPACE;
  *info = 0;
}

void xerbla_(const char* routine, const INTEGER* position, size_t length) {
  printf("%s: xerbla %.*s %ld\n", NAME, (int)length, routine, (long)*position);
}

void ilaver_(INTEGER* major, INTEGER* minor, INTEGER* patch) { *major = *minor = *patch = 3; }

#ifdef MKL_THREADS
int mkl_get_max_threads(void) { return MKL_THREADS; }
#endif
