// Loads libbatcheig_mpi when a call first names a communicator.
#include <dlfcn.h>

#include "batcheig/export.h"

/// The function of that name, or null and the loader's complaint.
extern "C" BATCHEIG_EXPORT void* batcheig_fortran_find_mpi_function(const char* name, const char** complaint) {
  void* library = dlopen(MPI_FRONT_END, RTLD_LAZY);
  void* function = library == nullptr ? nullptr : dlsym(library, name);
  *complaint = function == nullptr ? dlerror() : nullptr;
  return function;
}
