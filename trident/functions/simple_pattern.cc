#include "trident/functions/simple_pattern.h"

#include <algorithm>
#include <bit>

#include "trident/data/digits.h"

namespace trident {
namespace {

constexpr size_t kEndless = SIZE_MAX;
// RE2 takes about as long as this many steps to find a match's places.
constexpr size_t kFreeSteps = 128;

// A character or a class that treats all characters beyond ASCII alike, and how often it is repeated.
constexpr LazyRE2 kItem = {
    R"re((\\[dDsSwWtnrfv[:punct:] ]|\[\^?(?:\\[dDsSwWtnrfv[:punct:] ]|[\t -Z^-~])+\]|[^\\^$|?*+()[\]{}[:^ascii:]]))re"
    R"re(([?*+]|\{[1-9]\d?(?:,(?:[1-9]\d?)?)?\}|))re"};

std::pair<size_t, size_t> LeastAndMost(std::string_view times) {
  if (times.empty()) return {1, 1};
  if (times.size() == 1) return {times == "+" ? 1 : 0, times == "?" ? 1 : kEndless};
  times = times.substr(1, times.size() - 2);
  const auto number = [](std::string_view digits) { return ParseNumber<size_t>(digits).value_or(kEndless); };
  const size_t comma = times.find(',');
  return {number(times.substr(0, comma)), number(comma == std::string_view::npos ? times : times.substr(comma + 1))};
}

}  // namespace

std::optional<SimplePattern> SimplePattern::Of(const RE2& pattern) {
  SimplePattern simple;
  re2::StringPiece rest = pattern.pattern();
  const auto take = [&rest](char wanted) {
    const bool found = !rest.empty() && rest[0] == wanted;
    rest.remove_prefix(found ? 1 : 0);
    return found;
  };
  simple.chain_.from_start = take('^');
  simple.groups_.emplace_back();
  std::vector<size_t> open;
  while (!rest.empty() && !simple.chain_.to_end) {
    std::string atom;
    std::string times;
    if (take('(')) {
      open.push_back(simple.groups_.size());
      simple.groups_.emplace_back(simple.items_.size(), 0);
    } else if (!open.empty() && take(')')) {
      simple.groups_[open.back()].second = simple.items_.size();
      open.pop_back();
    } else if (take('$')) {
      simple.chain_.to_end = true;
    } else if (!RE2::Consume(&rest, *kItem, &atom, &times) || !simple.AddItem(atom, times)) {
      return std::nullopt;
    }
  }
  simple.groups_[0].second = simple.items_.size();
  if (!rest.empty() || !simple.Prepare()) return std::nullopt;
  return simple;
}

bool SimplePattern::AddItem(const std::string& atom, std::string_view times) {
  if (items_.size() == kMostItems) return false;
  Item& item = items_.emplace_back();
  std::tie(item.least, item.most) = LeastAndMost(times);
  if (atom.size() == 1 && atom != ".") {
    item.ascii.Add(atom[0]);
  } else {
    const RE2 alone(atom, RE2::Quiet);
    if (!alone.ok()) return false;
    for (uint8_t ascii = 0; ascii < 0x80; ++ascii) {
      if (RE2::FullMatch(std::string(1, static_cast<char>(ascii)), alone)) item.ascii.Add(ascii);
    }
    item.wide = RE2::FullMatch("é", alone);
  }
  for (uint8_t ascii = 0; ascii < 0x80; ++ascii) item.accepts[ascii] = item.ascii.Has(ascii);
  if (item.wide && item.least <= 1 && item.most == kEndless) std::fill_n(&item.accepts[0x80], 0x80, true);
  AddLinks(item);
  return true;
}

void SimplePattern::AddLinks(const Item& item) {
  using Times = ClassChain::Times;
  for (size_t count = 0; count < (item.most == kEndless ? item.least : item.most); ++count) {
    chain_.links.push_back({item.ascii, item.wide, false, count < item.least ? Times::kOnce : Times::kAtMostOnce});
    if (item.wide) chain_.links.push_back({.continuing = true, .times = Times::kAny});
  }
  if (item.most == kEndless) chain_.links.push_back({item.ascii, item.wide, item.wide, Times::kAny});
}

bool SimplePattern::Prepare() {
  // From the last item back, `starts_` is what the items after the one in hand can begin with.
  bool may_be_empty = true;
  for (size_t index = items_.size(); index-- > 0;) {
    Item& item = items_[index];
    Separators starts = item.least == 0 ? starts_ : Separators();
    for (uint8_t ascii = 0; ascii < 0x80; ++ascii) {
      if (!item.accepts[ascii]) continue;
      item.gives_back |= item.least != item.most && starts_.Has(ascii);
      starts.Add(ascii);
    }
    if (item.wide) {
      item.gives_back |= item.least != item.most && starts_.non_ascii == Separators::NonAscii::kAll;
      starts.non_ascii = Separators::NonAscii::kAll;
    }
    starts_ = starts;
    may_be_empty &= item.least == 0;
  }
  return !may_be_empty;
}

std::optional<Separators> SimplePattern::AsClass() const {
  const Item& item = items_[0];
  const bool one = items_.size() == 1 && item.least == 1 && !chain_.from_start && !chain_.to_end;
  return one ? std::optional(starts_) : std::nullopt;
}

// Moves `end` back by a character, unless the item needs it or nothing would be gained.
inline bool SimplePattern::GiveBack(const Item& item, const uint8_t* bytes, size_t first, size_t& end) {
  while (item.gives_back && end > first + item.least) {
    if ((bytes[--end] & 0xC0) != 0x80) return true;
  }
  return false;
}

// On a mismatch, `start` becomes the next place that is worth a try.
inline SimplePattern::Outcome SimplePattern::MatchAt(std::string_view text, size_t& start, Places& places,
                                                     size_t& steps, size_t most_steps) const {
  const auto* const bytes = reinterpret_cast<const uint8_t*>(text.data());
  const Item* const items = items_.data();
  const size_t count = groups_[0].second;
  size_t next_start = start + 1;
  places[0] = start;
  for (size_t index = 0;;) {
    const size_t resumed = places[index];
    size_t at = resumed;
    for (; index < count; places[++index] = at) {
      const Item& item = items[index];
      const size_t first = at;
      const size_t end = at + std::min(item.most, text.size() - at);
      while (at < end && item.accepts[bytes[at]]) ++at;
      if (item.wide && at < end && bytes[at] >= 0x80) return Outcome::kGaveUp;
      // A later start within this run could only end it at the same places.
      if (index == 0 && item.most == kEndless) next_start = std::max(next_start, at);
      if (at - first < item.least) break;
    }
    if (index == count && (!chain_.to_end || at == text.size())) return Outcome::kMatch;
    steps += at - resumed + 2;
    if (steps > most_steps) return Outcome::kGaveUp;
    while (index > 0 && !GiveBack(items[index - 1], bytes, places[index - 1], places[index])) --index;
    if (index == 0) break;
  }
  start = next_start;
  return Outcome::kNoMatch;
}

SimplePattern::Outcome SimplePattern::Find(std::string_view text, size_t& from,
                                           std::span<re2::StringPiece> groups) const {
  if (groups.empty() && from == 0 && chain_.links.size() <= ClassChain::kMostLinks) {
    return chain_.IsIn(text) ? Outcome::kMatch : Outcome::kNoMatch;
  }
  Places places;
  size_t steps = 0;
  const size_t end = chain_.from_start ? std::min<size_t>(text.size(), 1) : text.size();
  for (size_t block = from; block < end;) {
    size_t start = block;
    uint64_t starts = starts_.Among({text.data() + block, end - block});
    while (starts != 0) {
      start = block + std::countr_zero(starts);
      const Outcome outcome = MatchAt(text, start, places, steps, kFreeSteps + (start - from) / 4);
      if (outcome == Outcome::kGaveUp) from = start;
      for (size_t i = 0; outcome == Outcome::kMatch && i < groups.size(); ++i) {
        const auto [first, last] = groups_[i];
        groups[i] = {text.data() + places[first], places[last] - places[first]};
      }
      if (outcome != Outcome::kNoMatch) return outcome;
      starts = start - block < 64 ? starts & ~uint64_t{0} << (start - block) : 0;
    }
    block = std::max(block + 64, start);
  }
  return Outcome::kNoMatch;
}

}  // namespace trident
