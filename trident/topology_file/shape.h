// What each value of a topology file may look like. The reader takes its keys and choices from these tables, and the
// JSON Schema is written from them.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace trident::yaml {

struct Key;
using Keys = std::vector<Key>;

// Immutable, and cheap to copy. The default allows anything.
class Shape {
 public:
  enum class Kind : uint8_t {
    kAny,
    kText,
    kFlag,
    kCount,
    kNumber,
    kDuration,
    kChoice,
    kListOf,
    kMapOf,
    kMap,
    kHas,
    kOneKeyOf,
    kCases,
    kEither,
    kAll,
    kNamed,
  };
  struct Data;

  Shape() = default;
  explicit Shape(Data data);

  const Data& operator*() const;
  const Data* operator->() const { return &**this; }

  // Itself or the first of its alternatives, if one is of that kind, and else null. It does not look into a Named.
  const Data* As(Kind kind) const;

 private:
  std::shared_ptr<const Data> data_;
};

inline constexpr bool kRequired = true;

// A key of a map, a choice, or a case.
struct Key {
  std::string name;
  Shape shape;
  // What an editor shows for it.
  std::string help;
  bool required = false;
};

struct Shape::Data {
  Kind kind = Kind::kAny;
  Keys keys;
  std::vector<Shape> parts;
  std::string name;
  Shape (*define)() = nullptr;
};

std::vector<std::string> NamesOf(const Keys& keys);
Keys operator+(Keys keys, const Keys& more);

namespace shape {

Shape Any();
Shape Text();
Shape Flag();
Shape Count();
Shape Number();
Shape Duration();
// A list of names, or one name.
Shape Names();
Shape Choice(const std::vector<std::string>& choices);
Shape ChoiceOf(Keys choices);

Shape ListOf(Shape item);
// A map whose keys the user names.
Shape MapOf(Shape value);
// A map with no other keys than these.
Shape Map(Keys keys);
// A map that may have others too.
Shape Has(Keys keys);
// A map that has exactly one of these keys, beside any others.
Shape OneKeyOf(const std::vector<std::string>& names);
// A map that has the shape of whichever case is named by its `key`.
Shape Cases(std::string key, Keys cases);
Shape Either(std::vector<Shape> alternatives);
Shape All(std::vector<Shape> parts);
// One that the schema defines once, so it may be used often, or inside itself. Its reader calls Setting::As.
Shape Named(std::string name, Shape (*define)());

// A map whose `type` says which other keys it has, as a source's does; and one of its types.
Shape Typed(const Keys& types);
Key OfType(std::string name, std::string help, const Keys& keys);

}  // namespace shape
}  // namespace trident::yaml
