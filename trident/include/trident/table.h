// Rows in typed columns: the inputs and outputs of a batch, and replies as typed rows.
#pragma once

#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "trident/column.h"
#include "trident/value.h"

namespace trident {

// A call's `args` has the type kString, and keeps it when the caller sent bytes; each value has its own type too.
struct Field {
  std::string name;
  Type type = Type::kAny;
};
using Schema = std::vector<Field>;

// Immutable. Copies share the rows, and a view of a value lasts as long as any copy.
class Table {
 public:
  Table() = default;
  // `owner` keeps the columns' memory alive.
  Table(Schema schema, std::vector<Column> columns, size_t rows, std::shared_ptr<const void> owner)
      : schema_(std::move(schema)), columns_(std::move(columns)), rows_(rows), owner_(std::move(owner)) {}

  const Schema& schema() const { return schema_; }
  size_t size() const { return rows_; }
  ValueView at(size_t row, size_t field) const { return columns_[field][row]; }
  Chunk chunk() const { return {columns_, rows_}; }

 private:
  Schema schema_;
  std::vector<Column> columns_;
  size_t rows_ = 0;
  std::shared_ptr<const void> owner_;
};

class TableBuilder {
 public:
  explicit TableBuilder(Schema schema);

  // Copies the row. Throws trident::Error, and adds nothing, if it does not fit the schema.
  void Add(std::span<const ValueView> row);
  void Add(std::initializer_list<ValueView> row) { Add(std::span(row)); }

  Table Finish() &&;

 private:
  struct Rows;

  Schema schema_;
  std::shared_ptr<Rows> rows_;
};

}  // namespace trident
