#include "client/streams/dead_letters.h"

#include <utility>

#include "absl/strings/str_replace.h"
#include "trident/files.h"

namespace drpc {

std::function<trident::SinkSpec(const std::string&)> DeadLettersIn(const std::filesystem::path& folder) {
  if (folder.empty()) return nullptr;
  return [folder](const std::string& stream) {
    trident::SinkSpec sink =
        trident::FileSink({folder / (absl::StrReplaceAll(stream, {{"%", "%25"}, {"/", "%2F"}}) + ".jsonl")});
    sink.open = [folder, open = std::move(sink.open)](const trident::SinkContext& where,
                                                      const trident::Schema& schema) {
      std::filesystem::create_directories(folder);
      return open(where, schema);
    };
    return sink;
  };
}

}  // namespace drpc
