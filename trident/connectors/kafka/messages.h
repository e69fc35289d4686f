// Messages that have been fetched, and how they become rows.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "trident/connectors/files/layout.h"
#include "trident/connectors/kafka/library.h"
#include "trident/kafka.h"

namespace trident::kafka {

// Neighbouring messages of one partition: about a morsel. Their values lie in a row with a newline after each, as in a
// file, so that the file connector's parsers take many at once.
class Messages {
 public:
  struct Entry {
    int64_t offset;
    // Negative if it has none.
    int64_t timestamp;
    uint32_t value_start;
    uint32_t value_size;
    uint32_t key_start;
    uint32_t key_size : 30;
    uint32_t has_key : 1;
    uint32_t has_value : 1;
  };

  // `options` has a format, and outlives the calls of Add.
  Messages(const KafkaSourceOptions& options, int32_t partition, size_t expected);

  // Passes over a tombstone that nothing could tell from another.
  void Add(const rd_kafka_message_t& message);

  bool full() const { return entries_.size() >= kMostEntries || bytes() >= kEnoughBytes; }
  size_t bytes() const { return values_.size() + keys_.size(); }
  int32_t partition() const { return partition_; }
  std::span<const Entry> entries() const { return {entries_.data(), entries_.size()}; }

  // All of these are padded.
  std::string_view key(const Entry& entry) const { return {keys_.data() + entry.key_start, entry.key_size}; }
  std::string_view value(const Entry& entry) const { return {values_.data() + entry.value_start, entry.value_size}; }
  // With their newlines.
  std::string_view lines(std::span<const Entry> entries) const {
    return {value(entries.front()).begin(), value(entries.back()).end() + 1};
  }

 private:
  static constexpr size_t kMostEntries = 4096;
  static constexpr size_t kEnoughBytes = size_t{120} << 10;

  const KafkaSourceOptions& options_;
  int32_t partition_;
  Budget unlimited_;
  Buffer<Entry> entries_{unlimited_};
  Buffer<char> values_{unlimited_};
  Buffer<char> keys_{unlimited_};
};

// Some of them, and never none.
struct Slice {
  std::shared_ptr<const Messages> messages;
  std::span<const Messages::Entry> entries;
};

// Safe to share between threads.
class Decoder {
 public:
  // `options` has a format and fields.
  explicit Decoder(const KafkaSourceOptions& options);

  // The fields of the value, and then those that the options add.
  const Schema& schema() const { return schema_; }
  Chunk Decode(const Slice& slice, const Morsel& morsel) const;

 private:
  enum class Extra : uint8_t { kKey, kTimestamp, kPartition, kOffset };
  using Kept = std::vector<Messages::Entry>;

  // These two fill the value's columns with a row for each message, or else return false.
  bool ViewAll(const Slice& slice, const Morsel& morsel) const;
  bool ParseAll(const Slice& slice, const Morsel& morsel) const;
  // Returns the messages that gave rows.
  Kept DecodeEach(const Slice& slice, const Morsel& morsel) const;
  // These two throw Error for a bad message. The second returns false for a blank one.
  ValueView LineOf(std::string_view text) const;
  bool ParseOne(std::string_view line, const Morsel& morsel, Columns& scratch) const;
  void AddExtras(const Messages& messages, std::span<const Messages::Entry> entries, const Morsel& morsel) const;

  std::shared_ptr<const files::Layout> layout_;
  Schema schema_;
  std::vector<Extra> extras_;
};

}  // namespace trident::kafka
