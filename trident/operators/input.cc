#include "trident/operators/collect.h"
#include "trident/operators/operators.h"
#include "trident/text/message.h"

namespace trident {
namespace {

class Args final : public Source {
 public:
  explicit Args(Run& run) : run_(run), copy_(run.budget()) {}

  size_t CountMorsels() override { return 1; }

  Chunk Read(size_t /*morsel*/, Lane& /*lane*/) override {
    Call& call = run_.call();
    if (!call.bytes && !IsUtf8(call.args)) throw Error("the argument is not valid UTF-8; send binary data as bytes");
    const size_t size = call.args.size();
    std::string_view text;
    if (call.args.capacity() - size >= kTextPadding) {
      text = std::string_view(call.args.append(kTextPadding, '\0')).substr(0, size);
    } else {
      text = copy_.CopyText(call.args);
    }
    value_ = call.bytes ? ValueView(Bytes{text}) : ValueView(text);
    return {{&column_, 1}, 1, true};
  }

  void Reset() override { copy_.Clear(); }

 private:
  Run& run_;
  Arena copy_;
  ValueView value_;
  Column column_{Type::kString, &value_};
};

class Input final : public ChunkSource {
 public:
  Input(Run& run, const std::string& name, const Schema& schema)
      : ChunkSource(run), run_(run), name_(name), schema_(schema) {}

  void Reset() override {}

 private:
  Chunk Results() override {
    const Table* table = run_.input(name_);
    if (table == nullptr) throw Error(Cat("no table was given for the input ", Quote(name_)));
    columns_.clear();
    for (const Field& field : schema_) {
      const auto found = std::ranges::find(table->schema(), field.name, &Field::name);
      if (found == table->schema().end() || found->type != field.type) {
        throw Error(Cat("the table has no field ", Quote(field.name), " of the type ", TypeName(field.type)));
      }
      columns_.push_back(table->chunk()[found - table->schema().begin()]);
    }
    return {columns_, table->size(), true};
  }

  Run& run_;
  const std::string& name_;
  const Schema& schema_;
  std::vector<Column> columns_;
};

}  // namespace

Flow AddSource(Graph& graph, std::string label, const Schema& schema, OperatorFactory make) {
  Fields names;
  std::vector<Type> types;
  for (const Field& field : schema) {
    names.push_back(field.name);
    types.push_back(field.type);
  }
  const ColumnIds ids = graph.NewColumns(types);
  const size_t slot = graph.AddOperator(std::move(make));
  return Flow().With(graph.Add({.role = Role::kSource, .label = std::move(label), .made = ids, .slot = slot}), names,
                     ids);
}

Flow AddArgs(Graph& graph) {
  return AddSource(graph, "the call's [args]", {{"args", Type::kString}},
                   [](Run& run, std::span<const Type> /*in*/) { return std::make_unique<Args>(run); });
}

Flow AddInput(Graph& graph, const std::string& name, const Schema& schema) {
  return AddSource(graph, Cat("input ", Quote(name)), schema, [name, schema](Run& run, std::span<const Type> /*in*/) {
    return std::make_unique<Input>(run, name, schema);
  });
}

}  // namespace trident
