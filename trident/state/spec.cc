#include "trident/state/spec.h"

#include <algorithm>

#include "trident/text/message.h"

namespace trident {
namespace {

Value ListOf(const std::vector<std::string>& names) { return Value::List({names.begin(), names.end()}); }

std::vector<std::string> NamesOf(ValueView list) {
  std::vector<std::string> names;
  for (const ValueView name : list.items()) names.emplace_back(name.text());
  return names;
}

}  // namespace

std::string Describe(StateShape shape) {
  return Cat(Counted(shape.key_fields, "key field"), " and ", Counted(shape.value_fields, "value field"));
}

std::string StateSpec::Misfit(const StateSpec& wanted) const {
  if (!kept_by.empty() && !wanted.kept_by.empty() &&
      std::ranges::find_first_of(kept_by, wanted.kept_by) == kept_by.end()) {
    return Cat("was kept by ", Listed(kept_by), ", and would now be kept by ", Listed(wanted.kept_by));
  }
  if (shape && wanted.shape && shape != wanted.shape) {
    return Cat("has ", Describe(*shape), ", and would now be used with ", Describe(*wanted.shape));
  }
  if (key_names != wanted.key_names && std::ranges::is_permutation(key_names, wanted.key_names)) {
    return Cat("has the keys ", Listed(key_names), ", and would now have them as ", Listed(wanted.key_names));
  }
  return "";
}

bool StateSpec::Learn(const StateSpec& more) {
  const StateSpec before = *this;
  if (more.shape) shape = more.shape;
  if (!more.key_names.empty()) key_names = more.key_names;
  if (kept_by.empty()) kept_by = more.kept_by;
  if (!more.value_names.empty()) value_names = more.value_names;
  return shape != before.shape || key_names != before.key_names || kept_by != before.kept_by ||
         value_names != before.value_names;
}

Value StateSpec::ToValue(uint32_t id) const {
  return Value::Map({{"id", id},
                     {"keys", shape->key_fields},
                     {"values", shape->value_fields},
                     {"key_names", ListOf(key_names)},
                     {"kept_by", ListOf(kept_by)},
                     {"value_names", ListOf(value_names)}});
}

StateSpec StateSpec::FromValue(std::string name, ValueView value, uint32_t& id) {
  id = value.Find("id").as_int();
  return {
      std::move(name),
      Keeping::kDurable,
      StateShape{static_cast<size_t>(value.Find("keys").as_int()), static_cast<size_t>(value.Find("values").as_int())},
      NamesOf(value.Find("key_names")),
      NamesOf(value.Find("kept_by")),
      NamesOf(value.Find("value_names"))};
}

}  // namespace trident
