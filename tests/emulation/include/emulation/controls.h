/* What libbatcheig_emulated.so offers to tests beside the public interface. */
#pragma once

#include <stddef.h>

#include "batcheig/export.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Poisoned memory that counts as the device's, though the host can reach it. Null if the device is full.
 * Device -1 gives pinned memory. */
BATCHEIG_EXPORT void* batcheig_emulated_allocate(int device, size_t bytes);
BATCHEIG_EXPORT void batcheig_emulated_free(void* memory);

/* How often the process has made each kind of request. */
struct batcheig_emulated_counts {
  size_t allocations; /* Of memory, streams and events. */
  size_t copies;
  size_t waits;
  size_t pointer_queries;
  size_t launches;
};
BATCHEIG_EXPORT struct batcheig_emulated_counts batcheig_emulated_count(void);

/* The next wait for a stream or an event reports an error. */
BATCHEIG_EXPORT void batcheig_emulated_fail_next_wait(void);

/* So does every wait on the devices whose bits are set. */
BATCHEIG_EXPORT void batcheig_emulated_set_broken(unsigned devices);

/* A caller's stream is the address of one of these: `finish` is called whenever the library waits for it. Work that the
 * library enqueues on it runs at once, unless it is capturing. */
struct batcheig_emulated_stream {
  void (*finish)(void* argument);
  void* argument;
};

/* From now on the legacy default stream is this one, or idle if it is null. */
BATCHEIG_EXPORT void batcheig_emulated_set_legacy_stream(struct batcheig_emulated_stream* stream);

/* Captures in global mode: until the capture ends, a wait or an allocation that is not exempt aborts the process. The
 * graph that it gives can be replayed any number of times. */
BATCHEIG_EXPORT void batcheig_emulated_begin_capture(void* stream);
BATCHEIG_EXPORT void* batcheig_emulated_end_capture(void* stream);
BATCHEIG_EXPORT void batcheig_emulated_replay(void* graph);
BATCHEIG_EXPORT void batcheig_emulated_destroy_graph(void* graph);

#ifdef __cplusplus
}
#endif
