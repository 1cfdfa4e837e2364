/* What the manual's C fragments use without declaring it. */
#include <batcheig/batcheig.h>
#include <stddef.h>

enum { NK = 8 };
extern int64_t nk, all_k_points, ld, bands, n[NK], m[NK];
extern void *h, *s, *e, *energies, *psi, *u, *stream;
extern batcheig_solver* solver;
extern batcheig_batch* batch;
extern batcheig_status* statuses;
