#include "trident/table.h"

#include "trident/error.h"
#include "trident/internal/output.h"
#include "trident/text.h"
#include "trident/text/message.h"

namespace trident {

struct TableBuilder::Rows {
  explicit Rows(std::span<const Type> types) : columns(types, budget) {}

  Budget budget;
  Columns columns;
  size_t size = 0;
};

TableBuilder::TableBuilder(Schema schema) : schema_(std::move(schema)) {
  std::vector<Type> types;
  for (const Field& field : schema_) types.push_back(field.type);
  rows_ = std::make_shared<Rows>(types);
}

void TableBuilder::Add(std::span<const ValueView> row) {
  if (row.size() != schema_.size()) {
    throw Error(Cat("a row has ", Counted(row.size(), "value"), " for ", Counted(schema_.size(), "field")));
  }
  for (size_t i = 0; i < row.size(); ++i) {
    if (!row[i].is_null() && schema_[i].type != Type::kAny && schema_[i].type != row[i].type()) {
      throw Error(
          Cat("field ", Quote(schema_[i].name), " holds ", TypeName(schema_[i].type), ", not ", Describe(row[i])));
    }
  }
  for (size_t i = 0; i < row.size(); ++i) rows_->columns[i].Add(rows_->columns.arena().Copy(row[i]));
  ++rows_->size;
}

Table TableBuilder::Finish() && {
  const std::span<const Column> columns = rows_->columns.view();
  const size_t size = rows_->size;
  return {std::move(schema_), {columns.begin(), columns.end()}, size, std::move(rows_)};
}

}  // namespace trident
