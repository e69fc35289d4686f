#include "trident/topology_file/schema.h"

#include <algorithm>
#include <map>

#include "absl/strings/str_join.h"
#include "trident/text/message.h"

namespace trident::yaml {
namespace {

using Kind = Shape::Kind;

std::string Json(const std::string& text) { return ToJson(Value(text)); }

std::string Joined(const auto& items, const auto& write) {
  return absl::StrJoin(items, ",", [&](std::string* out, const auto& item) { *out += write(item); });
}

std::string JsonNames(const Keys& keys) { return Cat("[", Joined(NamesOf(keys), Json), "]"); }

// Each method gives the members of a JSON object.
class SchemaWriter {
 public:
  std::string Document(const Shape& root) {
    const std::string members = Exactly(root);
    return Cat(R"("$schema":"http://json-schema.org/draft-07/schema#","title":"drpc topology file",)", members,
               R"(,"definitions":{)",
               Joined(definitions_, [](const auto& entry) { return Cat(Json(entry.first), ":{", entry.second, "}"); }),
               "}");
  }

 private:
  std::string OrArgument(const Shape& shape) {
    if (shape->kind == Kind::kText) return Exactly(shape);
    return Cat(R"("anyOf":[{)", Exactly(shape), R"(},{"$ref":"#/definitions/argument"}])");
  }

  // The reader takes null for an empty list or map, and a number or a flag in quotes for the thing itself.
  std::string Exactly(const Shape& shape) {
    const auto part = [&](const Shape& each) { return Cat("{", Exactly(each), "}"); };
    switch (shape->kind) {
      case Kind::kAny:
        return "";
      case Kind::kText:
        return R"("type":["string","number","boolean"])";
      case Kind::kFlag:
        return R"re("type":["boolean","string"],"pattern":"^([Tt]rue|TRUE|[Ff]alse|FALSE)$")re";
      case Kind::kCount:
        return R"re("type":["integer","string"],"minimum":0,"pattern":"^(\\+?[0-9]+|0x[0-9A-Fa-f]+|0o[0-7]+)$")re";
      case Kind::kNumber:
        return R"re("type":["number","string"],"pattern":"^[-+]?[0-9.]+([Ee][-+]?[0-9]+)?$")re";
      case Kind::kDuration:
        return R"re("type":["string","integer"],"minimum":0,"maximum":0,)re"
               R"re("pattern":"^(0|[0-9.]+d|\\+?([0-9.]+(ns|us|ms|s|m|h))+)$")re";
      case Kind::kChoice:
        return Choices(shape->keys);
      case Kind::kListOf:
        return Cat(R"("type":["array","null"],"items":{)", OrArgument(shape->parts[0]), "}");
      case Kind::kMapOf:
        return Cat(R"("type":["object","null"],"additionalProperties":{)", OrArgument(shape->parts[0]), "}");
      case Kind::kMap:
        return Properties(shape->keys) + R"(,"additionalProperties":false)";
      case Kind::kHas:
        return Properties(shape->keys);
      case Kind::kOneKeyOf:
        return Cat(R"("type":"object","oneOf":[)",
                   Joined(shape->keys, [](const Key& key) { return Cat(R"({"required":[)", Json(key.name), "]}"); }),
                   "]");
      case Kind::kCases:
        return Cat(R"("allOf":[)", Joined(shape->keys, [&](const Key& key) { return Case(shape->name, key); }), "]");
      case Kind::kEither:
        return Cat(R"("anyOf":[)", Joined(shape->parts, part), "]");
      case Kind::kAll:
        return Cat(R"("allOf":[)", Joined(shape->parts, part), "]");
      case Kind::kNamed:
        if (const auto [entry, added] = definitions_.try_emplace(shape->name); added)
          entry->second = Exactly(shape->define());
        return Cat(R"("$ref":"#/definitions/)", shape->name, "\"");
    }
    return "";
  }

  static std::string Choices(const Keys& choices) {
    std::string names = Cat(R"("enum":)", JsonNames(choices));
    if (choices.front().help.empty()) return names;
    return Cat(names, R"(,"enumDescriptions":[)", Joined(choices, [](const Key& key) { return Json(key.help); }), "]");
  }

  std::string Properties(const Keys& keys) {
    Keys required = keys;
    std::erase_if(required, [](const Key& key) { return !key.required; });
    const auto property = [&](const Key& key) {
      return Cat(Json(key.name), R"(:{"description":)", Json(key.help), ",", OrArgument(key.shape), "}");
    };
    return Cat(
        required.empty() ? R"("type":["object","null"])" : R"("type":"object","required":)" + JsonNames(required),
        R"(,"properties":{)", Joined(keys, property), "}");
  }

  // A whole object.
  std::string Case(const std::string& key, const Key& chosen) {
    return Cat(R"({"if":{"required":[)", Json(key), R"(],"properties":{)", Json(key), R"(:{"const":)",
               Json(chosen.name), R"(}}},"then":{)", Exactly(chosen.shape), "}}");
  }

  std::map<std::string, std::string> definitions_ = {{"argument", R"("type":"string","pattern":"\\$\\{")"}};
};

}  // namespace

std::string SchemaOf(const Shape& root) { return Cat("{", SchemaWriter().Document(root), "}"); }

}  // namespace trident::yaml
