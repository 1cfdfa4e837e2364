/* A program that links the drop-in before its LAPACK, and calls it from everywhere that programs do. */
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

void dsygv_(const int* itype, const char* jobz, const char* uplo, const int* n, double* a, const int* lda, double* b,
            const int* ldb, double* w, double* work, const int* lwork, int* info);

enum { largest = 40, thread_count = 6 };

static void require(int condition, const char* what) {
  if (condition) return;
  fprintf(stderr, "failed: %s\n", what);
  _exit(1);
}

/* Linear finite elements on a string, whose lowest mode is known. Each order gives different results. */
static void solve_string(int n) {
  double a[largest * largest] = {0}, b[largest * largest] = {0}, w[largest], work[3 * largest];
  for (int i = 0; i < n; ++i) {
    a[i * n + i] = 2;
    b[i * n + i] = 4;
    if (i == 0) continue;
    a[i * n + i - 1] = -1;
    b[i * n + i - 1] = 1;
  }
  const int itype = 1, lwork = 3 * largest;
  int info = -1;
  dsygv_(&itype, "V", "U", &n, a, &n, b, &n, w, work, &lwork, &info);

  const double angle = M_PI / (n + 1), mass = 4 + 2 * cos(angle);
  require(info == 0, "info");
  require(fabs(w[0] - (2 - 2 * cos(angle)) / mass) < 1e-13, "the eigenvalue");
  require(fabs(fabs(a[0]) - sin(angle) * sqrt(2 / (mass * (n + 1)))) < 1e-12, "the eigenvector");
  require(fabs(b[0] - 2) < 1e-15, "the factor");
}

static void* solve_every_order(void* unused) {
  for (int n = 1; n <= largest; ++n) solve_string(n);
  return unused;
}

static void call_from_threads(void) {
  pthread_t threads[thread_count];
  for (int t = 0; t < thread_count; ++t) {
    require(pthread_create(&threads[t], NULL, solve_every_order, NULL) == 0, "pthread_create");
  }
  for (int t = 0; t < thread_count; ++t) pthread_join(threads[t], NULL);
}

static void call_from_openmp(void) {
#pragma omp parallel for num_threads(thread_count) schedule(static, 1)
  for (int n = 1; n <= largest; ++n) solve_string(n);
}

static void call_after_fork(void) {
  const pid_t child = fork();
  if (child == 0) {
    call_from_threads();
    _exit(0);
  }
  int status = -1;
  require(waitpid(child, &status, 0) == child && status == 0, "the child");
}

static void* expect_cancellation(void* unused) {
  const int itype = 1, n = 2, lwork = 6;
  double a[] = {2, 0, 0, 2}, b[] = {4, 0, 0, 4}, w[2] = {0}, work[6];
  int info = 0;
  dsygv_(&itype, "V", "U", &n, a, &n, b, &n, w, work, &lwork, &info);
  require(info == n && isnan(w[0]) && b[0] == 4, "the INFO of a cancelled call, which must not blame B");
  return unused;
}

/* Only the exiting thread is still served. */
static void call_during_exit(void) {
  solve_string(largest);
  pthread_t other;
  require(pthread_create(&other, NULL, expect_cancellation, NULL) == 0, "pthread_create");
  pthread_join(other, NULL);
}

static char complaint[32];

void xerbla_(const char* routine, const int* position, size_t length) {
  snprintf(complaint, sizeof complaint, "%.*s:%d", (int)length, routine, *position);
}

static void call_wrongly(void) {
  const int one = 1, zero = 0;
  double a = 1, b = 1, w = 0, work[2];
  int info = 0;
  dsygv_(&one, "V", "U", &one, &a, &one, &b, &zero, &w, work, &one, &info);
  require(info == -8 && strcmp(complaint, "DSYGV :8") == 0, "the program's own xerbla");
}

int main(void) {
  atexit(call_during_exit);
  call_from_threads();
  call_from_openmp();
  call_after_fork();
  call_wrongly();
  return 0;
}
