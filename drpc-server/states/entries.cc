#include "drpc-server/states/entries.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/escaping.h"
#include "trident/data/codec.h"
#include "trident/text/message.h"

namespace drpc {
namespace {

using trident::Cat;
using trident::Entry;
using trident::Error;
using trident::Type;
using trident::ValueView;

constexpr size_t kMostGuessedFields = 8;

bool SurvivesJson(ValueView value) {
  if (value.has_items()) return std::ranges::all_of(value.items(), SurvivesJson);
  if (value.type() == Type::kString) return trident::IsUtf8(value.text());
  return value.type() != Type::kBytes && (value.type() != Type::kDouble || std::isfinite(value.as_double()));
}

std::string KeptBy(const trident::StateSpec& spec) { return trident::Listed(spec.kept_by); }

std::string LineOf(const trident::StateSpec& spec, trident::Tuple key, Entry entry, int64_t expiry) {
  std::vector<ValueView> fields(key.size() + spec.shape->value_fields);
  for (size_t i = 0; i < fields.size(); ++i) fields[i] = i < key.size() ? key[i] : entry.value(i - key.size());
  std::vector<ValueView> members = {"key", ValueView::List(std::span(fields).first(key.size())), "value",
                                    ValueView::List(std::span(fields).subspan(key.size()))};
  if (expiry != trident::kNoExpiry) members.insert(members.end(), {"expires", expiry});
  std::string exact;
  if (!entry.saved().is_null() || !SurvivesJson(ValueView::List(fields))) {
    exact =
        trident::Encode(ValueView::List(std::array<ValueView, 4>{members[1], members[3], entry.saved(), KeptBy(spec)}));
    members.insert(members.end(), {"exact", trident::Bytes{exact}});
  }
  return trident::ToJson(ValueView::Map(members));
}

std::vector<trident::Column> ColumnsOf(std::span<const ValueView> row) {
  std::vector<trident::Column> columns;
  for (const ValueView& value : row) columns.push_back({Type::kAny, &value});
  return columns;
}

std::span<const ValueView> FieldsOf(ValueView list, std::string_view name, size_t count) {
  if (list.type() == Type::kList && list.items().size() == count) return list.items();
  throw Error(
      Cat("`", name, "` must be a list of ", trident::Counted(count, "value"), ", not ", trident::Describe(list)));
}

trident::StateShape ShapeOf(const trident::StateSpec& spec) {
  if (spec.shape) return *spec.shape;
  throw Error(absl::StatusCode::kFailedPrecondition,
              Cat("no step writes or queries the state ", trident::Quote(spec.name), ", so its fields are not known"));
}

}  // namespace

void ExportEntries(const OpenStates& states, size_t state, const std::function<bool(std::string)>& write) {
  trident::Budget budget;
  trident::ForEachEntry(
      states.view(state), states.now(), budget, states.collide_hashes(),
      [&](const trident::Chunk& keys, std::span<const Entry> entries, std::span<const int64_t> expiries) {
        std::string lines;
        for (size_t row = 0; row < keys.rows; ++row) {
          lines += LineOf(states.spec(state), {keys.columns, row}, entries[row], expiries[row]) + '\n';
        }
        return write(std::move(lines));
      });
}

std::optional<std::string> GetEntry(const OpenStates& states, size_t state, std::span<const std::string> key) {
  const trident::StateSpec& spec = states.spec(state);
  if (const size_t fields = ShapeOf(spec).key_fields; fields != key.size()) {
    throw Error(Cat("the state ", trident::Quote(spec.name), " has ", trident::Counted(fields, "key field"), " ",
                    trident::Listed(spec.key_names)));
  }
  trident::Budget budget;
  trident::Arena arena(budget);
  trident::JsonReader json(budget);
  std::vector<std::array<ValueView, 2>> guesses;
  for (const std::string& field : key) {
    const std::string_view text = arena.CopyText(field);
    guesses.push_back({text, text});
    try {
      json.Parse(text);
      guesses.back()[0] = json.Root(arena);
    } catch (const Error&) {
      // Then it can only be text.
    }
  }
  std::vector<ValueView> row(key.size());
  const std::vector<trident::Column> columns = ColumnsOf(row);
  trident::StateReader reader(budget, states.collide_hashes());
  for (size_t choice = 0; choice < size_t{1} << std::min(key.size(), kMostGuessedFields); ++choice) {
    for (size_t field = 0; field < key.size(); ++field)
      row[field] = guesses[field][field < kMostGuessedFields ? choice >> field & 1 : 0];
    const Entry entry = reader.Find(states.view(state), {columns, 1}, states.now(), arena)[0];
    if (entry.present()) return LineOf(spec, {columns, 0}, entry, trident::kNoExpiry);
  }
  return std::nullopt;
}

EntryReader::EntryReader(const OpenStates& states, size_t state, size_t max_bytes)
    : spec_(states.spec(state)),
      budget_(max_bytes),
      layer_(std::make_shared<trident::Layer>(ShapeOf(spec_))),
      scratch_(budget_, states.collide_hashes()),
      arena_(budget_),
      json_(budget_),
      unfinished_(budget_) {
  layer_->budget().Attach(budget_);
}

void EntryReader::Add(std::string_view piece) {
  for (size_t end = 0; (end = piece.find('\n')) != std::string_view::npos; piece.remove_prefix(end + 1)) {
    unfinished_.append(piece.substr(0, end));
    AddLine({unfinished_.data(), unfinished_.size()});
    unfinished_.clear();
  }
  unfinished_.append(piece);
}

std::shared_ptr<trident::Layer> EntryReader::Finish() {
  Add("\n");
  layer_->budget().Detach();
  layer_->Seal();
  return layer_;
}

void EntryReader::AddLine(std::string_view line) try {
  if (++line_ == 1 && line.starts_with("\xEF\xBB\xBF")) line.remove_prefix(3);
  if (line.find_first_not_of(" \t\r") == std::string_view::npos) return;
  arena_.Clear();
  json_.Parse(line);
  AddEntry(json_.Root(arena_));
} catch (const Error& error) {
  const bool full = error.code() == absl::StatusCode::kResourceExhausted;
  throw Error(error.code(), Cat("rows:", line_, ": ", error.what(), full ? "; import the file in parts" : ""));
}

void EntryReader::AddEntry(ValueView entry) {
  ValueView key = entry.Find("key");
  ValueView value = entry.Find("value");
  ValueView saved;
  if (const ValueView exact = entry.Find("exact"); !exact.is_null()) {
    std::string bytes;
    if (!exact.has_text() || !absl::Base64Unescape({exact.text().data(), exact.text().size()}, &bytes))
      throw Error("`exact` is not base64");
    std::string_view rest = bytes;
    const std::span<const ValueView> parts = FieldsOf(trident::ReadValue(rest, arena_), "exact", 4);
    if (trident::ToJson(parts[0]) != trident::ToJson(key) || trident::ToJson(parts[1]) != trident::ToJson(value)) {
      throw Error("the key or the value has been edited, so remove `exact`");
    }
    if (!parts[2].is_null() && !spec_.kept_by.empty() && parts[3] != ValueView(KeptBy(spec_))) {
      throw Error(
          Cat("the entry was kept by ", trident::ToText(parts[3]), ", and this state is kept by ", KeptBy(spec_)));
    }
    key = parts[0];
    value = parts[1];
    saved = parts[2];
  }
  const ValueView expires = entry.Find("expires");
  if (!expires.is_null() && (expires.type() != Type::kInt || expires.as_int() <= 0))
    throw Error("`expires` must be epoch milliseconds");
  const std::vector<trident::Column> columns = ColumnsOf(FieldsOf(key, "key", spec_.shape->key_fields));
  const std::span<const ValueView> values = FieldsOf(value, "value", spec_.shape->value_fields);
  uint32_t id = 0;
  layer_->Insert({columns, 1}, scratch_, &id);
  layer_->Set(id, [&](size_t field) { return values[field]; }, saved);
  layer_->ExpireAt(id, expires.is_null() ? trident::kNoExpiry : expires.as_int());
}

}  // namespace drpc
