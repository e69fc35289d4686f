#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "trident/internal/memory.h"

namespace trident {

// The way to a value inside a document: "user.name", "tags[0]" or "tags.0", with an optional "$." in front.
struct JsonPath {
  explicit JsonPath(std::string_view text);

  // The place in an array that a step names; SIZE_MAX if it is no number.
  static size_t IndexOf(std::string_view step);

  // A top-level member with this very name is preferred, so keys may hold dots.
  std::string whole;
  std::vector<std::string> steps;
};

// Reads one document at a time, for one thread. Values are made in the given arena.
class JsonReader {
 public:
  explicit JsonReader(Budget& budget);
  ~JsonReader();

  // `text` is followed by kTextPadding readable bytes. Throws Error if it is not JSON.
  void Parse(std::string_view text);

  ValueView Root(Arena& arena) const;
  // Null if the document has nothing there.
  ValueView At(const JsonPath& path, Arena& arena) const;

  // For a document that is an array of arrays of `row.size()` values: reads the next into `row`, if there is one.
  // Throws Error for any other document.
  bool NextRow(std::span<ValueView> row, Arena& arena);

 private:
  struct Document;

  Budget& budget_;
  size_t charged_ = 0;
  std::unique_ptr<Document> document_;
};

}  // namespace trident
