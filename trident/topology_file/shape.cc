#include "trident/topology_file/shape.h"

#include <utility>

namespace trident::yaml {

Shape::Shape(Data data) : data_(std::make_shared<const Data>(std::move(data))) {}

const Shape::Data& Shape::operator*() const {
  static const auto* const any = new Data;
  return data_ != nullptr ? *data_ : *any;
}

const Shape::Data* Shape::As(Kind kind) const {
  const Data& data = **this;
  if (data.kind == kind) return &data;
  if (data.kind != Kind::kEither && data.kind != Kind::kAll) return nullptr;
  for (const Shape& part : data.parts) {
    if (const Data* found = part.As(kind)) return found;
  }
  return nullptr;
}

std::vector<std::string> NamesOf(const Keys& keys) {
  std::vector<std::string> names;
  names.reserve(keys.size());
  for (const Key& key : keys) names.push_back(key.name);
  return names;
}

Keys operator+(Keys keys, const Keys& more) {
  keys.insert(keys.end(), more.begin(), more.end());
  return keys;
}

namespace shape {
namespace {

using Kind = Shape::Kind;

Keys Bare(const std::vector<std::string>& names) {
  Keys keys;
  keys.reserve(names.size());
  for (const std::string& name : names) keys.push_back({name});
  return keys;
}

}  // namespace

Shape Any() { return {}; }
Shape Text() { return Shape({.kind = Kind::kText}); }
Shape Flag() { return Shape({.kind = Kind::kFlag}); }
Shape Count() { return Shape({.kind = Kind::kCount}); }
Shape Number() { return Shape({.kind = Kind::kNumber}); }
Shape Duration() { return Shape({.kind = Kind::kDuration}); }
Shape Names() { return Either({Text(), ListOf(Text())}); }
Shape Choice(const std::vector<std::string>& choices) { return ChoiceOf(Bare(choices)); }
Shape ChoiceOf(Keys choices) { return Shape({.kind = Kind::kChoice, .keys = std::move(choices)}); }

Shape ListOf(Shape item) { return Shape({.kind = Kind::kListOf, .parts = {std::move(item)}}); }
Shape MapOf(Shape value) { return Shape({.kind = Kind::kMapOf, .parts = {std::move(value)}}); }
Shape Map(Keys keys) { return Shape({.kind = Kind::kMap, .keys = std::move(keys)}); }
Shape Has(Keys keys) { return Shape({.kind = Kind::kHas, .keys = std::move(keys)}); }
Shape OneKeyOf(const std::vector<std::string>& names) { return Shape({.kind = Kind::kOneKeyOf, .keys = Bare(names)}); }

Shape Cases(std::string key, Keys cases) {
  return Shape({.kind = Kind::kCases, .keys = std::move(cases), .name = std::move(key)});
}

Shape Either(std::vector<Shape> alternatives) {
  return Shape({.kind = Kind::kEither, .parts = std::move(alternatives)});
}

Shape All(std::vector<Shape> parts) { return Shape({.kind = Kind::kAll, .parts = std::move(parts)}); }

Shape Named(std::string name, Shape (*define)()) {
  return Shape({.kind = Kind::kNamed, .name = std::move(name), .define = define});
}

Shape Typed(const Keys& types) {
  return All(
      {Has({{"type", ChoiceOf(types), "Its kind, which decides the other keys", kRequired}}), Cases("type", types)});
}

Key OfType(std::string name, std::string help, const Keys& keys) {
  Shape map = Map(Keys{{"type", Choice({name}), help}} + keys);
  return {std::move(name), std::move(map), std::move(help)};
}

}  // namespace shape
}  // namespace trident::yaml
