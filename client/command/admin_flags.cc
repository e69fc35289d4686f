#include "client/command/admin_flags.h"

#include <google/protobuf/util/json_util.h>

#include <algorithm>
#include <iostream>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "client/command/formats.h"
#include "trident/text.h"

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

Exit AdminFlags::ForOneServer(const std::function<Exit(const Admin&)>& act) const {
  if (server_.servers().find(',') == std::string::npos) return ForEachServer(act);
  return WrongUse(absl::InvalidArgumentError("name one server, as each has its own state"));
}

flags::Setter IntoMemberName(MemberName& name, bool member_optional) {
  return [&name, member_optional](const std::string& text) {
    const size_t dot = text.find('.');
    name = {text.substr(0, dot), dot == std::string::npos ? "" : text.substr(dot + 1)};
    if (trident::IsUtf8(text) && (!name.member.empty() || (member_optional && dot == std::string::npos)))
      return absl::OkStatus();
    return absl::InvalidArgumentError(trident::Quote(text) +
                                      " is not a deployment's name, a dot, and a name within it");
  };
}

Exit FailedInRows(const absl::Status& failure, const std::string& file, size_t lines_before, const std::string& note) {
  const std::string message = std::string(failure.message()) + note;
  const std::vector<std::string> parts = absl::StrSplit(message, absl::MaxSplits(':', 2));
  size_t line = 0;
  if (parts.size() < 3 || parts[0] != "rows" || !absl::SimpleAtoi(parts[1], &line))
    return Failed({failure.code(), message});
  return BadFile({failure.code(), file + ":" + std::to_string(lines_before + line) + ":" + parts[2]});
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

std::string Section(const std::vector<std::vector<std::string>>& rows) {
  return rows.size() > 1 ? "\n\n" + Columns(rows) : "";
}

}  // namespace drpc::command
