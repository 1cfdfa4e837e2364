/* The C interface of batcheig: many independent problems A x = lambda B x, A Hermitian and B positive definite.
 *
 *   batcheig_batch* batch = NULL;
 *   batcheig_batch_create(BATCHEIG_COMPLEX128, &batch);
 *   batcheig_error error = batcheig_batch_set_strided(batch, nk, n, m, BATCHEIG_UPPER, h, ld, ld * ld, s, ld, ld * ld,
 *                                                     energies, bands, psi, ld, ld * bands);
 *   if (!error) error = batcheig_solve(NULL, batch);
 *   if (error) fprintf(stderr, "%s\n", batcheig_last_error());
 *   batcheig_batch_destroy(batch);
 *
 * Sizes, leading dimensions and strides count elements, and indices start at zero. Matrices and eigenvalues may be in
 * host or device memory; every other array is on the host. Codes are 32-bit integers whose numbers never change.
 */
#ifndef BATCHEIG_BATCHEIG_H
#define BATCHEIG_BATCHEIG_H

#include <stdint.h>

#include "batcheig/export.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Codes ---- */

/** How a call ended. After anything but BATCHEIG_SUCCESS, batcheig_last_error() says why. */
typedef int32_t batcheig_error;
enum {
  BATCHEIG_SUCCESS = 0,
  BATCHEIG_ERROR_PROBLEM_FAILED = 1,      /**< The batch ran, and at least one problem's status is not ok. */
  BATCHEIG_ERROR_INVALID_ARGUMENT = 2,    /**< A misuse, or a problem that is too large. No work was done. */
  BATCHEIG_ERROR_BACKEND_UNAVAILABLE = 3, /**< CUDA was asked for, without a GPU or in a build without it. */
  BATCHEIG_ERROR_OUT_OF_MEMORY = 4,       /**< No host memory for the call's own bookkeeping. */
  BATCHEIG_ERROR_INTERNAL = 5,
  BATCHEIG_ERROR_DEVICE = 6 /**< CUDA refused the work of batcheig_enqueue, or has no memory for it. */
};

/** How one problem ended. */
typedef int32_t batcheig_status;
enum {
  BATCHEIG_STATUS_OK = 0,
  BATCHEIG_STATUS_NOT_FINITE = 1,
  BATCHEIG_STATUS_NOT_POSITIVE_DEFINITE = 2,
  BATCHEIG_STATUS_NO_CONVERGENCE = 3,
  BATCHEIG_STATUS_OUTPUT_TOO_SMALL = 4,
  BATCHEIG_STATUS_OUT_OF_MEMORY = 5,
  BATCHEIG_STATUS_DEVICE_FAILURE = 6,
  BATCHEIG_STATUS_CANCELLED = 7,
  BATCHEIG_STATUS_INVALID_SIZE = 8
};

/** The input that made a problem fail. */
typedef int32_t batcheig_matrix;
enum { BATCHEIG_MATRIX_NONE = 0, BATCHEIG_MATRIX_A = 1, BATCHEIG_MATRIX_B = 2 };

/** The steps of a solve, in order. */
typedef int32_t batcheig_stage;
enum {
  BATCHEIG_STAGE_NONE = 0,
  BATCHEIG_STAGE_LOAD = 1,
  BATCHEIG_STAGE_POTRF = 2,
  BATCHEIG_STAGE_HEGST = 3,
  BATCHEIG_STAGE_HETRD = 4,
  BATCHEIG_STAGE_STEDC = 5,
  BATCHEIG_STAGE_UNMTR = 6,
  BATCHEIG_STAGE_TRSM = 7,
  BATCHEIG_STAGE_STORE = 8
};

/** The type of A, B and the eigenvectors. Eigenvalues are real, in the same precision. */
typedef int32_t batcheig_scalar;
enum { BATCHEIG_FLOAT32 = 0, BATCHEIG_FLOAT64 = 1, BATCHEIG_COMPLEX64 = 2, BATCHEIG_COMPLEX128 = 3 };

typedef int32_t batcheig_backend;
enum { BATCHEIG_BACKEND_AUTO = 0, BATCHEIG_BACKEND_CPU = 1, BATCHEIG_BACKEND_CUDA = 2 };

/** Where the CUDA backend solves the tridiagonal problems. */
typedef int32_t batcheig_tridiagonal;
enum { BATCHEIG_TRIDIAGONAL_AUTO = 0, BATCHEIG_TRIDIAGONAL_HOST = 1, BATCHEIG_TRIDIAGONAL_DEVICE = 2 };

/** LAPACK's ITYPE. Eigenvectors satisfy Z^H B Z = I for types 1 and 2, and Z^H B^-1 Z = I for type 3. */
typedef int32_t batcheig_problem_type;
enum { BATCHEIG_AX_BX = 1, BATCHEIG_ABX_X = 2, BATCHEIG_BAX_X = 3 };

typedef int32_t batcheig_triangle;
enum { BATCHEIG_LOWER = 0, BATCHEIG_UPPER = 1 };

typedef int32_t batcheig_layout;
enum { BATCHEIG_COLUMN_MAJOR = 0, BATCHEIG_ROW_MAJOR = 1 };

/* ---- The library ---- */

/** The largest order, and the most problems in one batch. A device's memory may allow less. */
enum { BATCHEIG_MAX_ORDER = 46000, BATCHEIG_MAX_BATCH_SIZE = 2147483647 };

/** "major.minor.patch". */
BATCHEIG_EXPORT const char* batcheig_version(void);

/** 1 if the library was built with the CUDA backend, whether or not there is a GPU for it, and otherwise 0. */
BATCHEIG_EXPORT int32_t batcheig_built_with_cuda(void);

/** How many GPUs the CUDA backend can use: zero without a driver, or in a build without CUDA. */
BATCHEIG_EXPORT batcheig_error batcheig_get_gpu_count(int32_t* count);

/** One of those GPUs, counted from zero. Its CUDA ordinal is larger than `index` if an earlier GPU is too old. The name
 *  is cut to fit `name_size` bytes with its terminator. 256 bytes are always enough. Each output may be NULL. */
BATCHEIG_EXPORT batcheig_error batcheig_get_gpu(int32_t index, int32_t* ordinal, int64_t* memory_bytes, char* name,
                                                int64_t name_size);

/** Why there is no usable GPU, or why some are left out, with CUDA's own text. It is "" if all GPUs are usable. The
 * text lasts until the thread asks again. */
BATCHEIG_EXPORT batcheig_error batcheig_get_gpu_diagnosis(const char** text);

/** Why this thread's latest failed call failed, or "". The text lasts until the thread's next failed call. */
BATCHEIG_EXPORT const char* batcheig_last_error(void);

/** Names such as "not_finite" and "potrf", or "unknown". */
BATCHEIG_EXPORT const char* batcheig_status_name(batcheig_status status);
BATCHEIG_EXPORT const char* batcheig_stage_name(batcheig_stage stage);
BATCHEIG_EXPORT const char* batcheig_backend_name(batcheig_backend backend);

/* ---- Solvers. A create function that fails sets its handle to NULL, and every destroy function accepts NULL. ---- */

/** Settings for a new solver, which copies them. */
typedef struct batcheig_options batcheig_options;

BATCHEIG_EXPORT batcheig_error batcheig_options_create(batcheig_options** options);
BATCHEIG_EXPORT void batcheig_options_destroy(batcheig_options* options);

/** The default, AUTO, follows the environment's BATCHEIG_BACKEND, if that is cpu or cuda. Otherwise the solver uses the
 *  GPUs, but takes the CPU if there is no GPU, or if the CPU is faster for a batch in host memory. */
BATCHEIG_EXPORT batcheig_error batcheig_options_set_backend(batcheig_options* options, batcheig_backend backend);
BATCHEIG_EXPORT batcheig_error batcheig_options_set_tridiagonal(batcheig_options* options,
                                                                batcheig_tridiagonal tridiagonal);

/** The most workspace on each device. A batch that needs more is solved in pieces. With 0, its memory is the limit. */
BATCHEIG_EXPORT batcheig_error batcheig_options_set_workspace_limit(batcheig_options* options, int64_t bytes);

/** The CUDA ordinals of the GPUs to use; all visible ones by default. One that is listed twice counts as two. */
BATCHEIG_EXPORT batcheig_error batcheig_options_set_devices(batcheig_options* options, int64_t count,
                                                            const int32_t* ordinals);

/** The most host threads that work on one call. The default, 0, follows OpenMP and the affinity mask. */
BATCHEIG_EXPORT batcheig_error batcheig_options_set_threads(batcheig_options* options, int32_t threads);

/** Whether calls that are waiting for a GPU are merged, as by default. Results can then differ in the last bits. */
BATCHEIG_EXPORT batcheig_error batcheig_options_set_coalesce(batcheig_options* options, int32_t enabled);

/** The most jobs that may be unfinished before batcheig_submit waits; 64 by default. */
BATCHEIG_EXPORT batcheig_error batcheig_options_set_queue_limit(batcheig_options* options, int64_t jobs);

/** Whether the stages are timed, at a small cost, for batcheig_batch_get_stage_seconds. */
BATCHEIG_EXPORT batcheig_error batcheig_options_set_time_stages(batcheig_options* options, int32_t enabled);

/** The file that receives a timeline of the solver's work, which Perfetto opens; NULL for none. */
BATCHEIG_EXPORT batcheig_error batcheig_options_set_trace_file(batcheig_options* options, const char* path);

/** Owns the workers, streams and workspace that calls reuse. Any number of threads may use one solver at once. */
typedef struct batcheig_solver batcheig_solver;

/** NULL options mean the defaults. */
BATCHEIG_EXPORT batcheig_error batcheig_solver_create(const batcheig_options* options, batcheig_solver** solver);

/** Waits for the jobs that were submitted. */
BATCHEIG_EXPORT void batcheig_solver_destroy(batcheig_solver* solver);

/** Frees the workspace that no call is using. A NULL solver is the process's default one. */
BATCHEIG_EXPORT batcheig_error batcheig_solver_release_workspace(batcheig_solver* solver);

/** CUDA if the solver uses a GPU, and otherwise CPU. A NULL solver is the process's default one. */
BATCHEIG_EXPORT batcheig_error batcheig_solver_get_backend(const batcheig_solver* solver, batcheig_backend* backend);

/* ---- Batches ---- */

/** Holds the addresses of some problems' arrays, and their outcomes. It never owns or copies a matrix. It can be
 *  changed and solved any number of times, by one thread at a time. */
typedef struct batcheig_batch batcheig_batch;

/** Makes an empty batch. */
BATCHEIG_EXPORT batcheig_error batcheig_batch_create(batcheig_scalar scalar, batcheig_batch** batch);
BATCHEIG_EXPORT void batcheig_batch_destroy(batcheig_batch* batch);

/* The next five settings apply to all problems, and stay when the problems are replaced. */

/** BATCHEIG_AX_BX by default. */
BATCHEIG_EXPORT batcheig_error batcheig_batch_set_type(batcheig_batch* batch, batcheig_problem_type type);

/** If not zero, all work on the eigenvectors is skipped, and their arrays are ignored. */
BATCHEIG_EXPORT batcheig_error batcheig_batch_set_eigenvalues_only(batcheig_batch* batch, int32_t enabled);

/** If not zero, each problem's residual and orthogonality are measured where it is solved. Needs the eigenvectors. */
BATCHEIG_EXPORT batcheig_error batcheig_batch_set_verify(batcheig_batch* batch, int32_t enabled);

/** For nearly dependent bases, in type 1. If it is not zero, B is scaled to a unit diagonal, its eigenvectors with
 *  eigenvalues below the cutoff are dropped, and the problem is solved in the span of the others. */
BATCHEIG_EXPORT batcheig_error batcheig_batch_set_cutoff(batcheig_batch* batch, double cutoff);

/** A cudaStream_t. Before it touches device or pinned arrays, a solve waits for this stream and for the legacy default
 *  stream. batcheig_enqueue puts its work into this stream instead of waiting. */
BATCHEIG_EXPORT batcheig_error batcheig_batch_set_stream(batcheig_batch* batch, void* stream);

/** Replaces the problems by `count` column-major ones at fixed strides, such as Fortran's h(:,:,k). Problem k has
 *  order n[k], its A starts at a + k * a_stride, and it asks for the lowest m[k] pairs.
 *
 *  A zero in n or m skips that problem: its data is neither read nor written, and its status is ok. A NULL m asks for
 *  all pairs. A NULL b with b_ld = 0 means B = I. Inputs may have a stride of 0; outputs must not overlap. */
BATCHEIG_EXPORT batcheig_error batcheig_batch_set_strided(batcheig_batch* batch, int64_t count, const int64_t* n,
                                                          const int64_t* m, batcheig_triangle triangle, const void* a,
                                                          int64_t a_ld, int64_t a_stride, const void* b, int64_t b_ld,
                                                          int64_t b_stride, void* values, int64_t values_stride,
                                                          void* vectors, int64_t vectors_ld, int64_t vectors_stride);

/** The same for a stack: `count` problems of one order n, each asking for its lowest m pairs. The host's time and
 * memory then do not grow with the count.
 *
 *  The batch stays a stack through the next two functions, batcheig_batch_set_each_factor, and the setters of the
 *  triangle, range, interval and factor of BATCHEIG_EVERY_PROBLEM. Any other setter of problems makes it a list. */
BATCHEIG_EXPORT batcheig_error batcheig_batch_set_stack(batcheig_batch* batch, int64_t count, int64_t n, int64_t m,
                                                        batcheig_triangle triangle, const void* a, int64_t a_ld,
                                                        int64_t a_stride, const void* b, int64_t b_ld, int64_t b_stride,
                                                        void* values, int64_t values_stride, void* vectors,
                                                        int64_t vectors_ld, int64_t vectors_stride);

/** The layouts of a stack's matrices, which are column-major until this is called. */
BATCHEIG_EXPORT batcheig_error batcheig_batch_set_stack_layouts(batcheig_batch* batch, batcheig_layout a,
                                                                batcheig_layout b, batcheig_layout vectors);

/** For batcheig_enqueue only: arrays of each problem's order and number of pairs, which are read in stream order from
 *  where the matrices are. The stack's n and m become their bounds, and a 0 in either skips a problem. Either may be
 *  NULL. Without `m`, a problem gives those of the selected pairs that it has. */
BATCHEIG_EXPORT batcheig_error batcheig_batch_set_stack_sizes(batcheig_batch* batch, const int32_t* n,
                                                              const int32_t* m);

/** Replaces the problems by `count` blank ones, for the setters below: n = 0, B = I, lower triangle, all pairs. */
BATCHEIG_EXPORT batcheig_error batcheig_batch_reset(batcheig_batch* batch, int64_t count);

/** In place of a problem's index, makes a setter of an input apply to the whole batch. */
enum { BATCHEIG_EVERY_PROBLEM = -1 };

/** A and B are n x n. They are never written, and problems may share them. B = I is (NULL, 0, 0). */
BATCHEIG_EXPORT batcheig_error batcheig_batch_set_a(batcheig_batch* batch, int64_t problem, const void* data, int64_t n,
                                                    int64_t ld, batcheig_layout layout);
BATCHEIG_EXPORT batcheig_error batcheig_batch_set_b(batcheig_batch* batch, int64_t problem, const void* data, int64_t n,
                                                    int64_t ld, batcheig_layout layout);

/** The triangle of A and B that is read. The imaginary part of the diagonal is ignored. */
BATCHEIG_EXPORT batcheig_error batcheig_batch_set_triangle(batcheig_batch* batch, int64_t problem,
                                                           batcheig_triangle triangle);

/** Asks for the m = last - first pairs [first, last), in ascending order. */
BATCHEIG_EXPORT batcheig_error batcheig_batch_set_range(batcheig_batch* batch, int64_t problem, int64_t first,
                                                        int64_t last);

/** Asks instead for the pairs with lower < lambda <= upper. The outputs have room for m = min(capacity, n) of them. */
BATCHEIG_EXPORT batcheig_error batcheig_batch_set_interval(batcheig_batch* batch, int64_t problem, double lower,
                                                           double upper, int64_t capacity);

/** Room for m eigenvalues, and for an n x m matrix with a B-orthonormal eigenvector in each column. */
BATCHEIG_EXPORT batcheig_error batcheig_batch_set_values(batcheig_batch* batch, int64_t problem, void* data);
BATCHEIG_EXPORT batcheig_error batcheig_batch_set_vectors(batcheig_batch* batch, int64_t problem, void* data, int64_t n,
                                                          int64_t ld, batcheig_layout layout);

/** The same setters with an array for each argument, for languages in which a call is slow. Here and below, `count` is
 *  the length of the arrays, and must be the number of problems. */
BATCHEIG_EXPORT batcheig_error batcheig_batch_set_each_a(batcheig_batch* batch, int64_t count, const void* const* data,
                                                         const int64_t* n, const int64_t* ld,
                                                         const batcheig_layout* layout);
BATCHEIG_EXPORT batcheig_error batcheig_batch_set_each_b(batcheig_batch* batch, int64_t count, const void* const* data,
                                                         const int64_t* n, const int64_t* ld,
                                                         const batcheig_layout* layout);
BATCHEIG_EXPORT batcheig_error batcheig_batch_set_each_range(batcheig_batch* batch, int64_t count, const int64_t* first,
                                                             const int64_t* last);
BATCHEIG_EXPORT batcheig_error batcheig_batch_set_each_interval(batcheig_batch* batch, int64_t count,
                                                                const double* lower, const double* upper,
                                                                const int64_t* capacity);
BATCHEIG_EXPORT batcheig_error batcheig_batch_set_each_values(batcheig_batch* batch, int64_t count, void* const* data);
BATCHEIG_EXPORT batcheig_error batcheig_batch_set_each_vectors(batcheig_batch* batch, int64_t count, void* const* data,
                                                               const int64_t* n, const int64_t* ld,
                                                               const batcheig_layout* layout);

/* ---- Solving ---- */

/** Checks every problem, solves them, and returns once all outputs are written. A NULL solver is the process's default
 *  one.
 *
 *  A problem with bad numbers fails alone, with NaN outputs, and the call returns BATCHEIG_ERROR_PROBLEM_FAILED. */
BATCHEIG_EXPORT batcheig_error batcheig_solve(batcheig_solver* solver, batcheig_batch* batch);

/** Checks the problems, and predicts their time and workspace on an idle solver. Either output may be NULL. */
BATCHEIG_EXPORT batcheig_error batcheig_estimate(batcheig_solver* solver, const batcheig_batch* batch, double* seconds,
                                                 int64_t* workspace_bytes);

/** Puts the solve of a stack in device memory into the batch's stream, and returns without waiting. The stream may be
 *  capturing a CUDA graph. `statuses` is a device array that receives each problem's status. Arrays, factors and
 *  workspace must stay in place until the stream has done the work; the batcheig_batch may be changed at once.
 *
 *  With a NULL workspace the solver takes its own, in stream order. With too small a one, the stack is solved
 *  in pieces. A stack in host memory is solved before the call returns, and its statuses are on the host. */
BATCHEIG_EXPORT batcheig_error batcheig_enqueue(batcheig_solver* solver, const batcheig_batch* batch,
                                                batcheig_status* statuses, void* workspace, int64_t workspace_bytes);

/** The workspace that batcheig_enqueue needs for full speed, or zero on a solver without a GPU. It reads no array, so
 *  the stack's pointers may still be NULL. */
BATCHEIG_EXPORT batcheig_error batcheig_get_workspace_bytes(batcheig_solver* solver, const batcheig_batch* batch,
                                                            int64_t* bytes);

/** A batch that is being solved while its caller goes on. Its arrays and factors must stay in place until it has
 *  ended; the batcheig_batch itself may be changed or destroyed at once. It may outlive its solver. */
typedef struct batcheig_job batcheig_job;

/** As batcheig_solve, but returns once the problems are checked and queued. A full queue makes it wait. */
BATCHEIG_EXPORT batcheig_error batcheig_submit(batcheig_solver* solver, const batcheig_batch* batch,
                                               batcheig_job** job);

/** Waits for the job, leaves its outcomes in `batch` unless that is NULL, and returns as batcheig_solve does. */
BATCHEIG_EXPORT batcheig_error batcheig_job_wait(batcheig_job* job, batcheig_batch* batch);

/** Waits for at most `seconds`, and says whether the job has ended. */
BATCHEIG_EXPORT batcheig_error batcheig_job_wait_for(batcheig_job* job, double seconds, int32_t* ended);

/** Ends the problems that have not started with BATCHEIG_STATUS_CANCELLED, and lets the others finish. */
BATCHEIG_EXPORT batcheig_error batcheig_job_cancel(batcheig_job* job);

/** How many of the problems have ended, with any status. */
BATCHEIG_EXPORT batcheig_error batcheig_job_get_progress(const batcheig_job* job, int64_t* problems);

/** Cancels and waits, so that the arrays may be freed afterwards. */
BATCHEIG_EXPORT void batcheig_job_destroy(batcheig_job* job);

/* ---- What happened ---- */

/** How many problems did not end as BATCHEIG_STATUS_OK. */
BATCHEIG_EXPORT batcheig_error batcheig_batch_get_failure_count(const batcheig_batch* batch, int64_t* count);

/** CUDA's or the system's own text for the first failure of a device, or "". It lasts as long as the outcomes. */
BATCHEIG_EXPORT batcheig_error batcheig_batch_get_cause(const batcheig_batch* batch, const char** text);

/** The outcome of each problem in the batch's latest solve or factorisation. */
BATCHEIG_EXPORT batcheig_error batcheig_batch_get_statuses(const batcheig_batch* batch, int64_t count,
                                                           batcheig_status* statuses);

/** Where each problem failed, or BATCHEIG_STAGE_NONE. */
BATCHEIG_EXPORT batcheig_error batcheig_batch_get_stages(const batcheig_batch* batch, int64_t count,
                                                         batcheig_stage* stages);

/** The order of the first leading minor of each B that is not positive, or 0. */
BATCHEIG_EXPORT batcheig_error batcheig_batch_get_minors(const batcheig_batch* batch, int64_t count, int32_t* minors);

/** Which input made each problem fail: the one with NaN or Inf (A, if both have them), or the B that is not definite.
 */
BATCHEIG_EXPORT batcheig_error batcheig_batch_get_matrices(const batcheig_batch* batch, int64_t count,
                                                           batcheig_matrix* matrices);

/** Where each problem ran: its backend, and the CUDA ordinal of its GPU or -1. */
BATCHEIG_EXPORT batcheig_error batcheig_batch_get_backends(const batcheig_batch* batch, int64_t count,
                                                           batcheig_backend* backends);
BATCHEIG_EXPORT batcheig_error batcheig_batch_get_devices(const batcheig_batch* batch, int64_t count, int32_t* devices);

/** The number of pairs written for each problem. The rest of its outputs is NaN. After
 *  BATCHEIG_STATUS_OUTPUT_TOO_SMALL, it is the number of pairs in the interval. */
BATCHEIG_EXPORT batcheig_error batcheig_batch_get_found(const batcheig_batch* batch, int64_t count, int32_t* found);

/** The dimension in which each problem was solved: n, unless a cutoff dropped some. 0 if it was not solved. */
BATCHEIG_EXPORT batcheig_error batcheig_batch_get_ranks(const batcheig_batch* batch, int64_t count, int32_t* ranks);

/** The ratios that verification measured, in units of n eps, or NaN. */
BATCHEIG_EXPORT batcheig_error batcheig_batch_get_residuals(const batcheig_batch* batch, int64_t count,
                                                            double* residuals);
BATCHEIG_EXPORT batcheig_error batcheig_batch_get_orthogonalities(const batcheig_batch* batch, int64_t count,
                                                                  double* orthogonalities);

/** 1 for a problem that was moved because its GPU was lost, failing or full, and otherwise 0. */
BATCHEIG_EXPORT batcheig_error batcheig_batch_get_rerouted(const batcheig_batch* batch, int64_t count,
                                                           int32_t* rerouted);

/** The time in one stage, summed over workers that may have overlapped. Zero unless the solver times its stages. */
BATCHEIG_EXPORT batcheig_error batcheig_batch_get_stage_seconds(const batcheig_batch* batch, batcheig_stage stage,
                                                                double* seconds);

/** The most workspace that the call used on any one device. */
BATCHEIG_EXPORT batcheig_error batcheig_batch_get_peak_workspace(const batcheig_batch* batch, int64_t* bytes);

/** The number of the solver's devices. They are its GPUs in order, and then the CPU. */
BATCHEIG_EXPORT batcheig_error batcheig_batch_get_device_count(const batcheig_batch* batch, int64_t* count);

/** What one of them did: its CUDA ordinal or -1, its problems, its workers' time, and whether it is lost. Any output
 *  may be NULL. */
BATCHEIG_EXPORT batcheig_error batcheig_batch_get_device_load(const batcheig_batch* batch, int64_t device,
                                                              int32_t* ordinal, int64_t* problems, double* seconds,
                                                              int32_t* lost);

/* ---- Factoring B once for many solves ---- */

/** The Cholesky factor of one B, on the device that made it. It may outlive its solver, and serves any solver of the
 *  same backend, on any number of threads. */
typedef struct batcheig_factor batcheig_factor;

/** Factors the B of each problem, and reads nothing else of the batch but its triangles.
 *
 *  After BATCHEIG_SUCCESS or BATCHEIG_ERROR_PROBLEM_FAILED, destroy every entry of `factors`. A problem that failed or
 *  has no B gets an empty factor, which a solve refuses. Any other error leaves `factors` as it was. */
BATCHEIG_EXPORT batcheig_error batcheig_factorise(batcheig_solver* solver, batcheig_batch* batch, int64_t count,
                                                  batcheig_factor** factors);
BATCHEIG_EXPORT void batcheig_factor_destroy(batcheig_factor* factor);

/** Uses a kept factor instead of B, which only verification then reads. NULL goes back to B. The batch does not own
 *  the factor, so keep it until each solve has ended. */
BATCHEIG_EXPORT batcheig_error batcheig_batch_set_factor(batcheig_batch* batch, int64_t problem,
                                                         const batcheig_factor* factor);
BATCHEIG_EXPORT batcheig_error batcheig_batch_set_each_factor(batcheig_batch* batch, int64_t count,
                                                              batcheig_factor* const* factors);

/** Writes the L of B = L L^H to the lower triangle of `data`, or the U of B = U^H U to its upper one, in the scalar
 * type of the factor. The other triangle is left alone. `data` is in host memory, or in that of the factor's GPU. */
BATCHEIG_EXPORT batcheig_error batcheig_factor_copy(const batcheig_factor* factor, batcheig_triangle triangle,
                                                    void* data, int64_t n, int64_t ld, batcheig_layout layout);

#ifdef __cplusplus
}
#endif

#endif
