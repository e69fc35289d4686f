// Libraries that most runs never need are loaded on first use, as linking them would slow every start.
#pragma once

#include <dlfcn.h>

namespace trident {

// Null if the library or the function is missing, and then dlerror() says why. The library stays loaded.
inline void* FindInLibrary(const char* library, const char* function) {
  void* const loaded = dlopen(library, RTLD_NOW);
  return loaded != nullptr ? dlsym(loaded, function) : nullptr;
}

}  // namespace trident
