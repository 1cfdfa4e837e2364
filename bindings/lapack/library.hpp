// A shared library, or the executable, as the dynamic linker has loaded it.
#pragma once

#include <link.h>

namespace batcheig::lapack {

/// It is never closed, so what is found in it stays valid, and no other library comes to lie at its addresses.
class Library {
 public:
  /// The result does not exist if the address is null, or in generated code.
  static Library containing(const void* address);

  /// The oldest one that imports the symbol.
  static Library first_to_import(const char* symbol);

  [[nodiscard]] bool exists() const { return map_ != nullptr; }
  [[nodiscard]] bool was_loaded_before(const Library& other) const;

  /// Searches the library and its dependencies. For the executable that would be the global scope, so it finds nothing.
  [[nodiscard]] void* find(const char* symbol) const;

  [[nodiscard]] bool defines(const char* symbol) const;
  [[nodiscard]] bool imports(const char* symbol) const;

 private:
  const link_map* map_ = nullptr;
  void* handle_ = nullptr;
};

}  // namespace batcheig::lapack
