// A state's entries as JSON Lines. docs/state.md has the format. Everything here throws trident::Error.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "drpc-server/states/open_states.h"
#include "trident/data/json_reader.h"

namespace drpc {

// Hands over some whole lines at a time, while `write` returns true.
void ExportEntries(const OpenStates& states, size_t state, const std::function<bool(std::string lines)>& write);

// The line of one entry, without its end. Each field of the key is tried as JSON, and as the text that it is.
std::optional<std::string> GetEntry(const OpenStates& states, size_t state, std::span<const std::string> key);

// Gathers entries for one commit.
class EntryReader {
 public:
  EntryReader(const OpenStates& states, size_t state, size_t max_bytes);
  ~EntryReader() { layer_->budget().Detach(); }

  // A line may go on in the next piece. Errors start with "rows:LINE".
  void Add(std::string_view piece);
  std::shared_ptr<trident::Layer> Finish();

 private:
  void AddLine(std::string_view line);
  void AddEntry(trident::ValueView entry);

  const trident::StateSpec& spec_;
  trident::Budget budget_;
  std::shared_ptr<trident::Layer> layer_;
  trident::Keys scratch_;
  trident::Arena arena_;
  trident::JsonReader json_;
  trident::Buffer<char> unfinished_;
  size_t line_ = 0;
};

}  // namespace drpc
