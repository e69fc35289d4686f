#include "trident/topology_file/settings.h"

#include <algorithm>

#include "trident/text/message.h"

namespace trident::yaml {
namespace {

// Quotes do not keep a value from being a number or a flag where only that will do.
Value Unquoted(const Setting& setting) {
  Node plain{.kind = Node::Kind::kScalar, .line = setting.node().line};
  if (setting.node().kind == Node::Kind::kScalar) plain.text = setting.node().text;
  return plain.ToValue();
}

const Keys& KeysIn(const Setting& setting, Shape::Kind kind) {
  const Shape::Data* found = setting.shape().As(kind);
  if (found == nullptr) throw std::logic_error(Cat("no table has the keys or choices of `", setting.name(), "`"));
  return found->keys;
}

Shape PartOf(const Shape& shape, Shape::Kind kind) {
  const Shape::Data* found = shape.As(kind);
  return found != nullptr ? found->parts[0] : Shape();
}

// A key is set off as code. What is not under a key, such as "the file", has a name in words.
std::string Spoken(const std::string& name) { return name.starts_with("the ") ? name : Cat("`", name, "`"); }

}  // namespace

void Setting::Fail(std::string_view must_be) const {
  constexpr std::array<std::string_view, 4> kKinds = {"empty", "", "a list", "a map"};
  const std::string found =
      node_->kind == Node::Kind::kScalar ? Quote(node_->text) : std::string(kKinds[static_cast<size_t>(node_->kind)]);
  node_->Fail(Cat(Spoken(name_), " must be ", must_be, ", but is ", found));
}

const std::string& Setting::Text() const {
  if (node_->kind != Node::Kind::kScalar) Fail("text, in quotes if it has YAML's punctuation");
  return node_->text;
}

std::vector<std::string> Setting::Names() const {
  if (node_->kind == Node::Kind::kScalar) return {node_->text};
  if (node_->kind != Node::Kind::kList) Fail("a name or a list of names");
  std::vector<std::string> names;
  for (const Setting& item : Items()) names.push_back(item.Text());
  return names;
}

bool Setting::Flag() const {
  const Value value = Unquoted(*this);
  if (value.type() != Type::kBool) Fail("true or false");
  return value.as_bool();
}

size_t Setting::Count() const {
  const Value value = Unquoted(*this);
  if (value.type() != Type::kInt || value.as_int() < 0) Fail("a whole number from 0");
  return value.as_int();
}

double Setting::Number() const {
  const Value value = Unquoted(*this);
  if (!value.is_number()) Fail("a number");
  return value.as_number();
}

std::chrono::milliseconds Setting::Milliseconds() const {
  if (Text() == "0" || Text() == "0s" || Text() == "0ms") return {};
  const auto whole = std::chrono::floor<std::chrono::milliseconds>(Duration());
  if (whole != Duration()) Fail("a whole number of milliseconds");
  return whole;
}

std::chrono::nanoseconds Setting::Duration() const {
  const auto duration = ParseDuration(Text());
  if (!duration.ok()) Fail("a duration such as 250ms or 5s");
  return *duration;
}

size_t Setting::OneOf(std::string_view what, const std::vector<std::string>& choices) const {
  const auto found = std::ranges::find(choices, Text());
  if (found == choices.end()) {
    const std::string nearest = Suggest(Text(), choices);
    node_->Fail(
        Cat("no ", what, " ", Quote(Text()), nearest.empty() ? "; the choices are " + Listed(choices) : nearest));
  }
  return found - choices.begin();
}

size_t Setting::OneOf(std::string_view what) const { return OneOf(what, NamesOf(KeysIn(*this, Shape::Kind::kChoice))); }

std::vector<Setting> Setting::Items() const {
  if (node_->kind != Node::Kind::kList && node_->kind != Node::Kind::kNull) Fail("a list");
  std::vector<Setting> items;
  items.reserve(node_->items.size());
  for (const NodePtr& item : node_->items) items.emplace_back(*item, name_, PartOf(shape_, Shape::Kind::kListOf));
  return items;
}

std::vector<std::pair<Setting, int>> Setting::Entries() const {
  if (node_->kind != Node::Kind::kMap && node_->kind != Node::Kind::kNull) Fail("a map");
  std::vector<std::pair<Setting, int>> entries;
  for (size_t i = 0; i < node_->items.size(); i += 2) {
    entries.emplace_back(Setting(*node_->items[i + 1], node_->items[i]->text, PartOf(shape_, Shape::Kind::kMapOf)),
                         node_->items[i]->line);
  }
  return entries;
}

std::optional<Setting> Setting::Peek(std::string_view key) const {
  for (const auto& [value, line] : Entries()) {
    if (value.name() == key) return value;
  }
  return std::nullopt;
}

Settings::Settings(const Setting& map) : map_(map), keys_(&KeysIn(map, Shape::Kind::kMap)) {
  for (const auto& [value, line] : map.Entries()) {
    if (std::ranges::count(*keys_, value.name(), &Key::name) != 0) continue;
    const std::vector<std::string> keys = NamesOf(*keys_);
    const std::string nearest = Suggest(value.name(), keys);
    throw FileError(line, Cat(Spoken(map.name()), " has no key ", Quote(value.name()),
                              nearest.empty() ? "; its keys are " + Listed(keys) : nearest));
  }
  for (const Key& key : *keys_) {
    if (key.required) Get(key.name);
  }
}

std::optional<Setting> Settings::Find(std::string_view key) const {
  const std::vector<NodePtr>& items = map_.node().items;
  for (size_t i = 0; i < items.size(); i += 2) {
    if (items[i]->text == key)
      return Setting(*items[i + 1], std::string(key), std::ranges::find(*keys_, key, &Key::name)->shape);
  }
  return std::nullopt;
}

Setting Settings::Get(std::string_view key) const {
  std::optional<Setting> found = Find(key);
  if (!found) Fail(Cat(Spoken(map_.name()), " needs the key `", key, "`"));
  return *std::move(found);
}

std::string Settings::Text(std::string_view key, const std::string& otherwise) const {
  const std::optional<Setting> found = Find(key);
  return found ? found->Text() : otherwise;
}

std::vector<std::string> Settings::Names(std::string_view key) const {
  const std::optional<Setting> found = Find(key);
  return found ? found->Names() : std::vector<std::string>();
}

bool Settings::Flag(std::string_view key) const {
  const std::optional<Setting> found = Find(key);
  return found && found->Flag();
}

}  // namespace trident::yaml
