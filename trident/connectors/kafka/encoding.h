// How rows become messages.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "trident/connectors/files/encoder.h"
#include "trident/connectors/kafka/producer.h"
#include "trident/kafka.h"

namespace trident::kafka {

// Safe to share between threads.
class Encoding {
 public:
  // Throws Error if the options do not suit the fields.
  Encoding(const KafkaSinkOptions& options, const Schema& schema);

  // Throws Error for a row that cannot be a message.
  void Append(const Chunk& rows, std::string& bytes) const;
  // Gives the messages of what Append made.
  static void ForEach(std::string_view bytes, const std::function<void(const Message&)>& take);

 private:
  static int64_t TimestampOf(ValueView value);

  std::vector<size_t> fields_;
  std::optional<size_t> key_;
  std::optional<size_t> timestamp_;
  FileFormat format_;
  std::optional<files::Encoder> encoder_;
  size_t most_bytes_;
};

}  // namespace trident::kafka
