#include "library.hpp"

#include <dlfcn.h>

#include <cstring>
#include <span>

namespace batcheig::lapack {
namespace {

/// Calls visit(base, dynamic section) for each library, oldest first, until it returns true. It must not call dlopen.
template <class Visit>
void for_each_library(Visit visit) {
  const auto callback = [](dl_phdr_info* library, std::size_t /*size*/, void* function) -> int {
    for (const auto& segment : std::span(library->dlpi_phdr, library->dlpi_phnum)) {
      if (segment.p_type != PT_DYNAMIC) continue;
      const auto* const dynamic = reinterpret_cast<const ElfW(Dyn)*>(library->dlpi_addr + segment.p_vaddr);
      return (*static_cast<Visit*>(function))(library->dlpi_addr, dynamic);
    }
    return 0;
  };
  dl_iterate_phdr(callback, &visit);
}

template <class T>
const T* table(ElfW(Addr) base, const ElfW(Dyn) * dynamic, ElfW(Sxword) tag) {
  for (; dynamic->d_tag != DT_NULL; ++dynamic) {
    if (dynamic->d_tag != tag) continue;
    const ElfW(Addr) address = dynamic->d_un.d_ptr;  // glibc adds the base only where the section is writable.
    return reinterpret_cast<const T*>(address < base ? base + address : address);
  }
  return nullptr;
}

bool has_undefined_symbol(ElfW(Addr) base, const ElfW(Dyn) * dynamic, const char* name) {
  // The second word of either hash table bounds the undefined symbols: GNU's counts those that it leaves out.
  const auto* hash = table<Elf32_Word>(base, dynamic, DT_GNU_HASH);
  if (hash == nullptr) hash = table<Elf32_Word>(base, dynamic, DT_HASH);
  if (hash == nullptr) return false;
  const char* const names = table<char>(base, dynamic, DT_STRTAB);
  for (const auto& symbol : std::span(table<ElfW(Sym)>(base, dynamic, DT_SYMTAB), hash[1])) {
    if (symbol.st_shndx == SHN_UNDEF && std::strcmp(names + symbol.st_name, name) == 0) return true;
  }
  return false;
}

link_map* map_containing(const void* address) {
  Dl_info info;
  void* map = nullptr;
  return address != nullptr && dladdr1(address, &info, &map, RTLD_DL_LINKMAP) != 0 ? static_cast<link_map*>(map)
                                                                                   : nullptr;
}

}  // namespace

Library Library::containing(const void* address) {
  Library library;
  library.map_ = map_containing(address);
  if (library.exists() && *library.map_->l_name != '\0') {
    library.handle_ = dlopen(library.map_->l_name, RTLD_LAZY | RTLD_NOLOAD);
  }
  return library;
}

Library Library::first_to_import(const char* symbol) {
  const void* found = nullptr;
  for_each_library([&](ElfW(Addr) base, const ElfW(Dyn) * dynamic) {
    if (has_undefined_symbol(base, dynamic, symbol)) found = dynamic;
    return found != nullptr;
  });
  return containing(found);
}

bool Library::was_loaded_before(const Library& other) const {
  bool is_older = false;
  for_each_library([&](ElfW(Addr) /*base*/, const ElfW(Dyn) * dynamic) {
    is_older = exists() && dynamic == map_->l_ld;
    return is_older || (other.exists() && dynamic == other.map_->l_ld);
  });
  return is_older;
}

void* Library::find(const char* symbol) const { return handle_ == nullptr ? nullptr : dlsym(handle_, symbol); }

bool Library::defines(const char* symbol) const { return exists() && map_containing(find(symbol)) == map_; }

bool Library::imports(const char* symbol) const {
  return exists() && has_undefined_symbol(map_->l_addr, map_->l_ld, symbol);
}

}  // namespace batcheig::lapack
