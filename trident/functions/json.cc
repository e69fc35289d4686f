#include "trident/builtins.h"
#include "trident/data/json_reader.h"
#include "trident/data/json_shape.h"
#include "trident/execution/run.h"

namespace trident {
namespace {

class RowsReader final : public Kernel {
 public:
  RowsReader(Budget& budget, size_t fields) : json_(budget), values_(fields) {}

  Progress Process(const Chunk& in, Output& out) override {
    for (; row_ < in.rows; ++row_, parsed_ = false) {
      const ValueView value = in[0][row_];
      if (value.is_null()) continue;
      if (!std::exchange(parsed_, true)) json_.Parse(internal::TextOf(value));
      while (json_.NextRow(values_, out.arena())) {
        for (size_t field = 0; field < values_.size(); ++field) *out[field].Extend<ValueView>(1) = values_[field];
        out.origins().push_back(row_);
        if (out.room() == 0) return Progress::kMore;
      }
    }
    row_ = 0;
    return Progress::kDone;
  }

 private:
  JsonReader json_;
  std::vector<ValueView> values_;
  uint32_t row_ = 0;
  bool parsed_ = false;
};

ValueView Walk(ValueView value, const JsonPath& path) {
  if (const ValueView member = value.Find(path.whole); !member.is_null()) return member;
  for (const std::string& step : path.steps) {
    const size_t index = JsonPath::IndexOf(step);
    value = value.type() == Type::kList && index < value.items().size() ? value.items()[index] : value.Find(step);
  }
  return value;
}

class FieldsReader final : public Kernel {
 public:
  FieldsReader(Budget& budget, const std::vector<JsonPath>& paths)
      : json_(budget), paths_(paths), values_(paths.size() + 1), columns_(paths.size()) {}

  Progress Process(const Chunk& in, Output& out) override {
    const size_t fields = paths_.size();
    for (size_t field = 0; field < fields; ++field) columns_[field] = out[field].Extend<ValueView>(in.rows);
    for (size_t row = 0; row < in.rows; ++row) {
      if (const ValueView value = in[0][row]; Fits(value, out.arena())) {
        for (size_t field = 0; field < fields; ++field) columns_[field][row] = values_[field];
      } else {
        ReadInFull(value, row, out);
      }
    }
    return Progress::kDone;
  }

 private:
  bool Fits(ValueView value, Arena& arena) {
    if (value.type() != Type::kString || value.text().empty()) return false;
    return shape_.Read(value.text().begin(), value.text().end(), values_.data(), arena) == value.text().end();
  }

  void ReadInFull(ValueView value, size_t row, Output& out) {
    out.CheckStop();
    // A list or a map, as from an earlier step of this kind, needs no parsing.
    if (value.is_null() || value.has_items()) {
      for (size_t field = 0; field < paths_.size(); ++field) columns_[field][row] = Walk(value, paths_[field]);
      return;
    }
    json_.Parse(internal::TextOf(value));
    for (size_t field = 0; field < paths_.size(); ++field) columns_[field][row] = json_.At(paths_[field], out.arena());
    shape_.Offer(value.text(), paths_);
    std::ranges::fill(values_, ValueView());
  }

  JsonReader json_;
  JsonShape shape_;
  const std::vector<JsonPath>& paths_;
  std::vector<ValueView> values_;
  std::vector<ValueView*> columns_;
};

}  // namespace

Function JsonRows() {
  return Function(
      {"json_rows", false, [](const Binding& binding) {
         binding.ExpectIn(1);
         binding.ExpectType(0, Type::kString);
         const size_t fields = binding.out.size();
         return BoundFunction{
             .types = std::vector(fields, Type::kAny),
             .shape = Shape::kMany,
             .make = [fields](Lane& lane) { return std::make_unique<RowsReader>(lane.run().budget(), fields); },
             .cost = 2};
       }});
}

Function JsonFields(std::vector<std::string> paths) {
  return Function(
      {"json_fields", false, [paths = std::move(paths)](const Binding& binding) {
         binding.ExpectIn(1);
         const std::span<const std::string> texts = paths.empty() ? binding.out : paths;
         binding.ExpectOut(texts.size());
         const std::vector<JsonPath> parsed(texts.begin(), texts.end());
         return BoundFunction{
             .types = std::vector(parsed.size(), Type::kAny),
             .make = [parsed](Lane& lane) { return std::make_unique<FieldsReader>(lane.run().budget(), parsed); },
             .cost = 4};
       }});
}

}  // namespace trident
