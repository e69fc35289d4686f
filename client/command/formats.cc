#include "client/command/formats.h"

#include <vector>

#include "trident/connectors/files/encoder.h"

namespace drpc::command {
namespace {

using trident::ValueView;

std::string WithoutLastNewline(std::string text) {
  if (!text.empty()) text.pop_back();
  return text;
}

}  // namespace

std::string FormatTable(const trident::Table& table) {
  trident::files::TableWriter writer(table.schema());
  writer.Add(table.chunk());
  return WithoutLastNewline(writer.Header() + writer.TakeRows());
}

std::string FormatCsv(const trident::Table& table) {
  const trident::files::Encoder encoder(trident::FileFormat::kCsv, table.schema());
  std::string out = encoder.header();
  encoder.Append(table.chunk(), out);
  return WithoutLastNewline(std::move(out));
}

std::string FormatJson(const trident::Table& table) {
  std::string out = "[";
  std::vector<ValueView> entries;
  for (size_t row = 0; row < table.size(); ++row) {
    entries.clear();
    for (size_t field = 0; field < table.schema().size(); ++field) {
      entries.insert(entries.end(), {ValueView(table.schema()[field].name), table.at(row, field)});
    }
    out.append(row > 0 ? "," : "").append(trident::ToJson(ValueView::Map(entries)));
  }
  out += ']';
  return out;
}

}  // namespace drpc::command
