#include "client/streams/dead_letters.h"

#include "absl/strings/str_replace.h"
#include "trident/files.h"

namespace drpc {

std::function<trident::SinkSpec(const std::string&)> DeadLettersIn(const std::filesystem::path& folder) {
  if (folder.empty()) return nullptr;
  return [folder](const std::string& stream) {
    return trident::FileSink({folder / (absl::StrReplaceAll(stream, {{"%", "%25"}, {"/", "%2F"}}) + ".jsonl")});
  };
}

}  // namespace drpc
