#include "client/streams/dead_letters.h"

namespace drpc {

// With no file sink, skipped rows go to the log.
std::function<trident::SinkSpec(const std::string&)> DeadLettersIn(const std::filesystem::path& /*folder*/) {
  return nullptr;
}

}  // namespace drpc
