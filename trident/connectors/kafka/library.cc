#include "trident/connectors/kafka/library.h"

#include <dlfcn.h>

#include "trident/text/message.h"

namespace trident::kafka {

void* FindInLibrdkafka(const char* name) {
  static void* const library = dlopen("librdkafka.so.1", RTLD_NOW);
  void* const function = library != nullptr ? dlsym(library, name) : nullptr;
  if (function != nullptr) return function;
  throw Error(absl::StatusCode::kFailedPrecondition, "Kafka needs librdkafka 2.0 or later (Debian's librdkafka1)");
}

}  // namespace trident::kafka
