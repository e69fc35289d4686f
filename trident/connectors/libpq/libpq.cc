#include "trident/connectors/libpq/libpq.h"

#include "trident/connectors/first_use.h"
#include "trident/text/message.h"

namespace trident::sql {

void* FindInLibpq(const char* name) {
  void* const function = FindInLibrary("libpq.so.5", name);
  if (function != nullptr) return function;
  throw Error(absl::StatusCode::kFailedPrecondition, Cat("PostgreSQL needs libpq (Debian's libpq5): ", dlerror()));
}

}  // namespace trident::sql
