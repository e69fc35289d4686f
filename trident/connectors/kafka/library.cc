#include "trident/connectors/kafka/library.h"

#include "trident/connectors/first_use.h"
#include "trident/text/message.h"

namespace trident::kafka {

void* FindInLibrdkafka(const char* name) {
  void* const function = FindInLibrary("librdkafka.so.1", name);
  if (function != nullptr) return function;
  throw Error(absl::StatusCode::kFailedPrecondition, "Kafka needs librdkafka 2.0 or later (Debian's librdkafka1)");
}

}  // namespace trident::kafka
