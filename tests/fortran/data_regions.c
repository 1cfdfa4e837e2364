/* The data regions of libgomp on the emulated GPU. They move the arrays, so a host address gives a wrong result. */
#include <stdlib.h>
#include <string.h>

#include "emulation/controls.h"

/* The low byte of GCC's kind of a clause. The kinds that are not named concern descriptors, which only kernels read. */
enum { map_to = 1, map_from = 2, use_device = 14 };
enum { most_arrays = 8, deepest = 2 };

struct array {
  void* host;
  void* device;
  size_t bytes;
  int kind;
};

static struct array arrays[most_arrays];
static size_t array_count;
static size_t count_before[deepest];
static size_t depth;

static void* device_address(const void* host) {
  for (size_t i = 0; i < array_count; ++i) {
    if (arrays[i].host == host) return arrays[i].device;
  }
  abort();
}

static void enter(size_t count, void** addresses, const size_t* sizes, const unsigned short* kinds) {
  count_before[depth++] = array_count;
  for (size_t i = 0; i < count; ++i) {
    const int kind = kinds[i] & 0xff;
    if (kind == use_device) addresses[i] = device_address(addresses[i]);
    if (kind != map_to && kind != map_from) continue;
    void* device = batcheig_emulated_allocate(0, sizes[i]);
    if (kind == map_to) memcpy(device, addresses[i], sizes[i]);
    arrays[array_count++] = (struct array){addresses[i], device, sizes[i], kind};
  }
}

static void leave(void) {
  for (--depth; array_count > count_before[depth]; --array_count) {
    const struct array* array = &arrays[array_count - 1];
    if (array->kind == map_from) memcpy(array->host, array->device, array->bytes);
    batcheig_emulated_free(array->device);
  }
}

void GOACC_data_start(int flags, size_t count, void** addresses, size_t* sizes, unsigned short* kinds) {
  (void)flags;
  enter(count, addresses, sizes, kinds);
}

void GOMP_target_data_ext(int device, size_t count, void** addresses, size_t* sizes, unsigned short* kinds) {
  (void)device;
  enter(count, addresses, sizes, kinds);
}

void GOACC_data_end(void) { leave(); }
void GOMP_target_end_data(void) { leave(); }
