#include "trident/connectors/libpq/libpq.h"

#include <dlfcn.h>

#include "trident/text/message.h"

namespace trident::sql {

void* FindInLibpq(const char* name) {
  void* const library = dlopen("libpq.so.5", RTLD_NOW);
  void* const function = library != nullptr ? dlsym(library, name) : nullptr;
  if (function != nullptr) return function;
  throw Error(absl::StatusCode::kFailedPrecondition, Cat("PostgreSQL needs libpq (Debian's libpq5): ", dlerror()));
}

}  // namespace trident::sql
