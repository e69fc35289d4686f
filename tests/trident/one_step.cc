#include "tests/trident/one_step.h"

#include "tests/trident/support.h"
#include "trident/text/message.h"

namespace trident::testing {

std::vector<std::string> Lines(const model::Rows& rows) {
  std::vector<std::string> lines;
  for (const Row& row : rows) {
    std::string& line = lines.emplace_back("|");
    for (const Value& value : row) {
      const bool real = value.type() == Type::kDouble && !std::isnan(value.as_double());
      line += Cat(TypeName(value.type()), " ", ToJson(value), real ? Cat(" ", value.as_int()) : "", "|");
    }
  }
  return lines;
}

std::vector<std::string> Outcome(const Schema& schema, const model::Rows& rows,
                                 const std::function<Stream(const Stream&)>& step, size_t chunk_rows) {
  TableBuilder input(schema);
  for (const Row& row : rows) input.Add(std::vector<ValueView>(row.begin(), row.end()));
  Topology topology;
  step(topology.NewBatch("batch").Input("in", schema)).Output("out");
  Engine engine({.threads = 1, .chunk_rows = chunk_rows});
  const auto compiled = Compile(topology, engine);
  const absl::StatusOr<Tables> outputs = (*compiled->Find("batch"))->RunBatch({{"in", std::move(input).Finish()}});
  if (!outputs.ok()) return {outputs.status().ToString()};
  const Table& table = outputs->at("out");
  model::Rows made(table.size());
  for (size_t row = 0; row < made.size(); ++row) {
    for (size_t field = 0; field < table.schema().size(); ++field) made[row].emplace_back(table.at(row, field));
  }
  return Lines(made);
}

}  // namespace trident::testing
