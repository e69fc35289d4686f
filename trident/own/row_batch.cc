#include "trident/own/row_batch.h"

#include "trident/text/message.h"

namespace trident {
namespace {

class RowBatch final : public SourceBatch {
 public:
  RowBatch(Table good, std::vector<BadRow> bad, std::string position)
      : good_rows_(good.size()), good_(BatchOf(std::move(good), std::move(position))), bad_(std::move(bad)) {}

  void Rewind() override {
    good_->Rewind();
    given_ = false;
  }

  // The bad rows come with the first morsel, so they need one.
  size_t NextMorsels() override {
    return std::exchange(given_, true) ? 0 : std::max<size_t>(good_->NextMorsels(), bad_.empty() ? 0 : 1);
  }

  Chunk Read(const Morsel& morsel) override {
    if (morsel.number == 0) morsel.bad.insert(morsel.bad.end(), bad_.begin(), bad_.end());
    return good_rows_ == 0 ? Chunk{morsel.out.view(), 0} : good_->Read(morsel);
  }

  std::string position() const override { return good_->position(); }
  std::string range() const override { return std::to_string(good_rows_ + bad_.size()); }

 private:
  size_t good_rows_;
  std::unique_ptr<SourceBatch> good_;
  std::vector<BadRow> bad_;
  bool given_ = false;
};

// The same, with bytes for each string that is not UTF-8.
Value Printable(ValueView value) {
  if (value.type() == Type::kString && !IsUtf8(value.text())) return Bytes{value.text()};
  if (!value.has_items()) return value;
  std::vector<Value> items;
  for (const ValueView item : value.items()) items.push_back(Printable(item));
  return Value::List(items);
}

}  // namespace

void CheckText(ValueView value) {
  if (value.type() == Type::kString && !IsUtf8(value.text())) {
    throw Error(Cat("the string ", Quote(value.text()), " is not UTF-8; binary data goes in Bytes"));
  }
  if (!value.has_items()) return;
  for (const ValueView item : value.items()) CheckText(item);
}

std::unique_ptr<SourceBatch> BatchOfRows(const std::vector<Row>& rows, const Schema& schema, const std::string& place,
                                         std::string position) {
  TableBuilder good(schema);
  std::vector<BadRow> bad;
  std::vector<ValueView> values;
  for (const Row& row : rows) {
    values.assign(row.begin(), row.end());
    try {
      CheckText(ValueView::List(values));
      good.Add(values);
    } catch (const Error& misfit) {
      bad.push_back({place, Printable(ValueView::List(values)), misfit.what()});
    }
  }
  return std::make_unique<RowBatch>(std::move(good).Finish(), std::move(bad), std::move(position));
}

}  // namespace trident
