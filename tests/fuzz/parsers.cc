#include "tests/fuzz/parsers.h"

#include <stdexcept>

#include "trident/error.h"

namespace drpc::fuzz {

bool Parser::Accepts(std::string_view input) const try { return read(input); } catch (const trident::Error& error) {
  return Accepted({error.code(), error.what()});
}

const std::vector<Parser>& Parsers() {
  static const auto* const parsers = [] {
    auto* all = new std::vector<Parser>;
    for (const auto& some : {ParsersOfInput(), ParsersOfSettings(), ParsersOfStores()}) {
      all->insert(all->end(), some.begin(), some.end());
    }
    return all;
  }();
  return *parsers;
}

void Require(bool holds, const std::string& otherwise) {
  if (!holds) throw std::logic_error(otherwise);
}

bool Accepted(const absl::Status& status) {
  Require(status.ok() || (!status.message().empty() && !absl::IsInternal(status) && !absl::IsUnknown(status)),
          "an unclear refusal: " + status.ToString());
  return status.ok();
}

}  // namespace drpc::fuzz
