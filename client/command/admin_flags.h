// What the commands that need the admin token share.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "client/command/output.h"
#include "client/command/server_flags.h"
#include "drpc/admin.h"

namespace drpc::command {

class AdminFlags {
 public:
  // The server's flags, and --json.
  void AddTo(flags::Command& command);

  using Act = std::function<Exit(const Admin&)>;
  enum class Order : uint8_t { kInTurn, kTogether };

  // Runs `act` for each of the servers, whatever becomes of the others, and gives the worst exit status. If there are
  // several, all that is shown names its server.
  Exit ForEachServer(const Act& act, Order order = Order::kInTurn) const;
  // For what must not be done once on each.
  Exit ForOneServer(const Act& act) const;
  // Runs `act` once, with an Admin of them all.
  Exit ForAllServers(const Act& act) const;

  // Prints `text`, or with --json the message, on one line.
  Exit Show(const google::protobuf::Message& message, const std::string& text) const;
  template <typename Message, typename Describe>
  Exit Show(const absl::StatusOr<Message>& result, Describe describe) const {
    return result.ok() ? Show(*result, describe(*result)) : Failed(result.status());
  }

  bool json() const { return json_; }

 private:
  ServerFlags server_;
  bool json_ = false;
};

// DEPLOYMENT.MEMBER, as a stream, a state or a job is named.
struct MemberName {
  std::string deployment;
  std::string member;
};
flags::Setter IntoMemberName(MemberName& name, bool member_optional = false);

// Reports a failure to take a file's rows. One that starts with "rows:LINE" is the file's, `lines_before` further on.
Exit FailedInRows(const absl::Status& failure, const std::string& file, size_t lines_before = 0,
                  const std::string& note = "");

// Aligned columns; the first row is their names.
std::string Columns(const std::vector<std::vector<std::string>>& rows);
// The same after a blank line, or nothing if there is only the header.
std::string Section(const std::vector<std::vector<std::string>>& rows);

}  // namespace drpc::command
