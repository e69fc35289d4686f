#include "client/command/admin_flags.h"

#include <google/protobuf/util/json_util.h>

#include <algorithm>
#include <iostream>

#include "absl/strings/str_split.h"
#include "client/command/formats.h"

namespace drpc::command {

void AdminFlags::AddTo(flags::Command& command) {
  server_.AddTo(command);
  command.Flag("--json", "Prints JSON", json_);
}

Exit AdminFlags::ForEachServer(const std::function<Exit(const Admin&)>& act) const {
  const absl::StatusOr<Credentials> credentials = server_.credentials();
  if (!credentials.ok()) return WrongUse(credentials.status());
  const std::vector<std::string> servers = absl::StrSplit(server_.servers(), ',');
  Exit worst = Exit::kOk;
  for (const std::string& server : servers) {
    if (servers.size() > 1) std::cerr << "== " << server << '\n';
    worst = std::max(worst, act(Admin(server, *credentials)));
  }
  return worst;
}

Exit AdminFlags::Show(const google::protobuf::Message& message, const std::string& text) const {
  if (!json_) return Print(text);
  google::protobuf::util::JsonPrintOptions options;
  options.always_print_primitive_fields = true;
  options.preserve_proto_field_names = true;
  std::string json;
  const auto written = google::protobuf::util::MessageToJsonString(message, &json, options);
  return written.ok() ? Print(json) : Failed(absl::InternalError(written.ToString()));
}

std::string Columns(const std::vector<std::vector<std::string>>& rows) {
  trident::Schema schema;
  for (const std::string& name : rows.front()) schema.push_back({name, trident::Type::kString});
  trident::TableBuilder table(std::move(schema));
  for (size_t i = 1; i < rows.size(); ++i) table.Add(std::vector<trident::ValueView>(rows[i].begin(), rows[i].end()));
  return FormatTable(std::move(table).Finish());
}

}  // namespace drpc::command
