#include "drpc-server/console/top_entries.h"

#include <algorithm>
#include <utility>

#include "trident/text/message.h"

namespace drpc::console {
namespace {

using trident::Cat;
using trident::ValueView;

// A state need not know its fields' names, and a value's may repeat a key's.
std::vector<std::string> FieldNames(const trident::StateSpec& spec, trident::StateShape shape) {
  std::vector<std::string> names;
  const auto add = [&](const std::vector<std::string>& known, size_t count, std::string_view kind) {
    for (size_t i = 0; i < count; ++i) {
      std::string name = known.size() == count ? known[i] : count == 1 ? std::string(kind) : Cat(kind, " ", i + 1);
      while (std::ranges::count(names, name) != 0) name += '\'';
      names.push_back(std::move(name));
    }
  };
  add(spec.key_names, shape.key_fields, "key");
  add(spec.value_names, shape.value_fields, "value");
  return names;
}

struct Order {
  bool operator()(const auto& a, const auto& b) const {
    if (a[by].is_null() != b[by].is_null()) return b[by].is_null();
    if (const int order = trident::Compare(a[by], b[by]); order != 0) return ascending == (order < 0);
    return std::ranges::lexicographical_compare(a, b,
                                                [](ValueView x, ValueView y) { return trident::Compare(x, y) < 0; });
  }

  size_t by;
  bool ascending;
};

bool Contains(std::span<const ValueView> key, const std::string& text) {
  return text.empty() || std::ranges::any_of(key, [&](ValueView field) {
           return (field.has_text() ? field.text().find(text) : trident::ToJson(field).find(text)) != std::string::npos;
         });
}

}  // namespace

Top FindTop(const OpenStates& states, size_t state, const TopOptions& options, const std::function<bool()>& abandoned) {
  const trident::StateShape shape = states.spec(state).shape.value_or(trident::StateShape{});
  const std::vector<std::string> names = FieldNames(states.spec(state), shape);
  if (names.empty()) return {};
  Top top{.by = options.by.empty() ? names[shape.value_fields == 0 ? 0 : shape.key_fields] : options.by};
  const Order before{static_cast<size_t>(std::ranges::find(names, top.by) - names.begin()), options.ascending};
  if (before.by == names.size())
    throw trident::Error(Cat("no field ", trident::Quote(top.by), "; the state has ", trident::Listed(names)));

  // A heap, with the one that comes last on top.
  std::vector<trident::Row> kept;
  std::vector<ValueView> row(names.size());
  const auto consider = [&] {
    if (!Contains(std::span(row).first(shape.key_fields), options.containing)) return;
    ++top.entries;
    if (kept.size() == options.limit) {
      if (!before(row, kept.front())) return;
      std::pop_heap(kept.begin(), kept.end(), before);
      kept.pop_back();
    }
    kept.emplace_back(row.begin(), row.end());
    std::push_heap(kept.begin(), kept.end(), before);
  };
  trident::Budget budget;
  trident::ForEachEntry(states.view(state), states.now(), budget, states.collide_hashes(),
                        [&](const trident::Chunk& keys, std::span<const trident::Entry> entries, auto /*expiries*/) {
                          for (size_t entry = 0; entry < keys.rows; ++entry) {
                            for (size_t i = 0; i < row.size(); ++i)
                              row[i] =
                                  i < shape.key_fields ? keys[i][entry] : entries[entry].value(i - shape.key_fields);
                            consider();
                          }
                          return !abandoned();
                        });

  std::sort_heap(kept.begin(), kept.end(), before);
  trident::Schema schema;
  for (const std::string& name : names) schema.push_back({name});
  trident::TableBuilder table(std::move(schema));
  for (const trident::Row& entry : kept) table.Add(std::vector<ValueView>(entry.begin(), entry.end()));
  top.rows = std::move(table).Finish();
  return top;
}

}  // namespace drpc::console
