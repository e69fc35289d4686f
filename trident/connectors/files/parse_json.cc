// Turns JSON Lines into columns.
#include <algorithm>
#include <cmath>

#include "trident/connectors/files/cells.h"
#include "trident/connectors/files/piece.h"
#include "trident/data/json_reader.h"
#include "trident/data/json_shape.h"
#include "trident/text/message.h"

namespace trident::files {
namespace {

class JsonParser {
 public:
  JsonParser(const Piece& piece, const std::vector<bool>& wanted, Columns& out)
      : piece_(piece),
        layout_(*piece.layout),
        out_(out),
        json_(unlimited_),
        whole_rows_(layout_.sampled && std::ranges::all_of(wanted, std::identity())) {
    // As with CSV, a typed field is checked even if nothing reads it.
    for (size_t field = 0; field < layout_.schema.size(); ++field) {
      const Type type = layout_.schema[field].type;
      if (!wanted[field] && !IsConverted(type)) continue;
      ColumnBuilder& builder = out[field];
      const bool numbers = Column{type}.is_numbers();
      targets_.push_back({field, type, numbers ? builder.Extend<int64_t>(piece.rows) : nullptr,
                          numbers ? nullptr : builder.Extend<ValueView>(piece.rows)});
      paths_.emplace_back(layout_.schema[field].name);
    }
    values_.resize(targets_.size() + 1);
  }

  size_t Run(BadRows& bad) {
    const bool utf8 = IsUtf8(piece_.text);
    const char newline = layout_.dialect.newline;
    for (const char* at = piece_.text.begin(); at != piece_.text.end();) {
      const char* end = shape_.Read(at, piece_.text.end() - 1, values_.data(), out_.arena());
      if (end == nullptr || *end != newline || !Store()) [[unlikely]] {
        end = at + std::string_view(at, piece_.text.end()).find(newline);
        if (!layout_.dialect.IsBlank(at)) ParseInFull({at, end}, utf8, bad);
      }
      at = end + 1;
    }
    for (const auto& [field, row] : nulls_) out_[field].SetNull(row);
    return rows_;
  }

 private:
  struct Target {
    size_t field;
    Type type;
    // One of these is null. Doubles are stored by their bits.
    int64_t* numbers;
    ValueView* views;
  };

  // Adds `values_` as a row, unless one of them does not suit its field.
  bool Store() {
    const size_t row = rows_;
    const ValueView* next = values_.data();
    for (const Target& target : targets_) {
      ValueView value = *next++;
      if (target.type != Type::kAny && value.type() != target.type && !Adapt(target, value)) [[unlikely]] {
        return false;
      }
      if (target.views != nullptr) {
        target.views[row] = value;
      } else {
        const int64_t bits = value.as_int();
        std::memcpy(target.numbers + row, &bits, sizeof(bits));
      }
    }
    rows_ = row + 1;
    return true;
  }

  [[gnu::noinline]] bool Adapt(const Target& target, ValueView& value) {
    const std::optional<ValueView> adapted = Adapted(value, target.type);
    if (!adapted) {
      misfit_ = &target;
      while (!nulls_.empty() && nulls_.back().second == rows_) nulls_.pop_back();
      return false;
    }
    value = *adapted;
    if (value.is_null() && target.numbers != nullptr) nulls_.emplace_back(target.field, rows_);
    return true;
  }

  // Only what loses nothing.
  std::optional<ValueView> Adapted(ValueView value, Type type) {
    if (value.is_null()) return value;
    if (type == Type::kString) return out_.arena().CopyText(ToJson(value));
    if (value.type() == Type::kString) return Convert(value.text(), type, false);
    if (type == Type::kDouble && value.type() == Type::kInt) return value.as_number();
    if (type == Type::kInt && value.type() == Type::kDouble && std::abs(value.as_double()) <= 0x1p53 &&
        std::trunc(value.as_double()) == value.as_double()) {
      return static_cast<int64_t>(value.as_double());
    }
    return std::nullopt;
  }

  [[gnu::noinline]] void ParseInFull(std::string_view row, bool utf8, BadRows& bad) {
    const bool object = WithoutSpaces(row).starts_with('{');
    try {
      if (!utf8 && !IsUtf8(row)) throw Error(kNotUtf8);
      json_.Parse(row);
      if (object) {
        if (whole_rows_) CheckKeys(json_.Root(out_.arena()));
        for (size_t i = 0; i < paths_.size(); ++i) values_[i] = json_.At(paths_[i], out_.arena());
      } else {
        TakeOther(json_.Root(out_.arena()));
      }
      if (!Store()) throw Error(Misfit(layout_.schema[misfit_->field], values_[misfit_ - targets_.data()]));
      if (utf8) shape_.Offer(row, paths_);
    } catch (const Error& error) {
      const std::string_view text = WithoutSpaces(row);
      const bool spread = text == "{" || text == "[" || text.starts_with("[{");
      bad.Add(row, Cat(error.what(), spread ? "; JSON Lines has one object on each line, as `jq -c` writes them" : ""));
    }
    std::ranges::fill(values_, ValueView());
  }

  void CheckKeys(ValueView row) const {
    for (auto items = row.items(); !items.empty(); items = items.subspan(2)) {
      if (std::ranges::find(layout_.schema, items[0].text(), &Field::name) != layout_.schema.end()) continue;
      throw Error(
          Cat("the key ", Quote(items[0].text()), " is in none of the first rows; list those to read in `fields`"));
    }
  }

  void TakeOther(ValueView row) {
    if (!layout_.arrays || row.type() != Type::kList) {
      throw Error(
          Cat("the row is ", Describe(row), layout_.arrays ? ", not an object or an array" : ", not an object"));
    }
    if (row.items().size() != layout_.schema.size()) {
      throw Error(
          Cat("the row has ", Counted(row.items().size(), "value"), " for ", Counted(layout_.schema.size(), "field")));
    }
    for (size_t i = 0; i < targets_.size(); ++i) values_[i] = row.items()[targets_[i].field];
  }

  const Piece& piece_;
  const Layout& layout_;
  Columns& out_;
  Budget unlimited_;
  JsonReader json_;
  // A plan that takes every field would lose a key that the sample lacked.
  const bool whole_rows_;
  JsonShape shape_;
  // One of each for every field that is read.
  std::vector<Target> targets_;
  std::vector<JsonPath> paths_;
  std::vector<ValueView> values_;

  size_t rows_ = 0;
  std::vector<std::pair<size_t, size_t>> nulls_;
  const Target* misfit_ = nullptr;
};

}  // namespace

size_t ParseJson(const Piece& piece, const std::vector<bool>& wanted, Columns& out, BadRows& bad) {
  return JsonParser(piece, wanted, out).Run(bad);
}

}  // namespace trident::files
