#include "client/command/admin_flags.h"

#include <algorithm>
#include <future>
#include <iostream>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "client/command/formats.h"
#include "client/wire/json.h"
#include "trident/text.h"

namespace drpc::command {

void AdminFlags::AddTo(flags::Command& command) {
  server_.AddTo(command);
  command.Flag("--json", "Prints JSON", json_);
}

Exit AdminFlags::ForAllServers(const Act& act) const {
  const absl::StatusOr<Credentials> credentials = server_.credentials();
  return credentials.ok() ? act(Admin(server_.servers(), *credentials)) : WrongUse(credentials.status());
}

Exit AdminFlags::ForEachServer(const Act& act, Order order) const {
  return ForAllServers([&](const Admin& all) {
    const std::vector<Admin> servers = all.Each();
    if (servers.size() == 1) return act(servers.front());
    std::vector<std::future<Exit>> exits;
    exits.reserve(servers.size());
    for (const Admin& server : servers) {
      exits.push_back(std::async(order == Order::kTogether ? std::launch::async : std::launch::deferred, [&] {
        const About about(ForTerminal(server.address()));
        return act(server);
      }));
    }
    Exit worst = Exit::kOk;
    size_t failed = 0;
    for (std::future<Exit>& exit : exits) {
      const Exit one = exit.get();
      worst = std::max(worst, one);
      failed += one == Exit::kOk ? 0 : 1;
    }
    if (failed != 0) std::cerr << "drpc: it failed on " << failed << " of " << servers.size() << " servers\n";
    return worst;
  });
}

Exit AdminFlags::ForOneServer(const Act& act) const {
  return ForAllServers([&](const Admin& all) {
    const std::vector<Admin> servers = all.Each();
    if (servers.size() == 1) return act(servers.front());
    return WrongUse(
        absl::InvalidArgumentError("this command is for one server; name one, such as " + servers.front().address()));
  });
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

Exit AdminFlags::Show(const google::protobuf::Message& message, const std::string& text) const try {
  const std::string& server = About::server();
  // One write each, as servers may be answering side by side.
  if (!json_ && server.empty()) return Print(text);
  if (!json_) return Print(server + (text.find('\n') == std::string::npos ? ": " : ":\n") + text + "\n", "");
  std::string json = wire::ToJson(message);
  if (!server.empty())
    json.insert(1, "\"server\":" + trident::ToJson(trident::Value(server)) + (json == "{}" ? "" : ","));
  return Print(json + "\n", "");
} catch (const trident::Error& error) {
  return Failed({error.code(), error.what()});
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
