#include "client/command/output.h"

#include <cerrno>
#include <cstdio>
#include <string>
#include <utility>

#include "absl/strings/str_split.h"
#include "client/command/formats.h"

namespace drpc::command {
namespace {

thread_local std::string about;

bool Write(std::string_view text, FILE* file) {
  return text.empty() || std::fwrite(text.data(), 1, text.size(), file) == text.size();
}

Exit Report(const std::string& prefix, const absl::Status& status, Exit exit) {
  std::string text = (about.empty() ? "" : about + ": ") + prefix;
  for (const absl::string_view line : absl::StrSplit(status.message(), '\n')) {
    text += ForTerminal({line.data(), line.size()}) + '\n';
  }
  Write(text, stderr);
  return exit;
}

}  // namespace

About::About(std::string server) { about = std::move(server); }
About::~About() { about.clear(); }
const std::string& About::server() { return about; }

Exit Print(std::string_view result, std::string_view ending) {
  if (Write(result, stdout) && Write(ending, stdout) && std::fflush(stdout) == 0) return Exit::kOk;
  return Report("drpc: ", absl::ErrnoToStatus(errno, "cannot write the result"), Exit::kFailed);
}

Exit Failed(const absl::Status& status) {
  const Exit exit = Report("drpc: " + absl::StatusCodeToString(status.code()) + ": ", status, Exit::kFailed);
  if (absl::IsUnauthenticated(status)) Write("Give the token with --token-file FILE, or in $DRPC_TOKEN.\n", stderr);
  // gRPC's words for a port that does not answer in its protocol.
  if (const std::string cause(status.message()); cause.starts_with("cannot reach")) {
    if (cause.ends_with("http1.x server")) Write("Give --server the gRPC port, not the HTTP one.\n", stderr);
    if (cause.ends_with("Socket closed") || cause.ends_with("reset by peer"))
      Write("If the server has TLS, give --tls or --tls-ca FILE.\n", stderr);
  }
  return exit;
}

Exit WrongUse(const absl::Status& status) { return Report("drpc: ", status, Exit::kWrongUse); }
Exit FailedJob(const absl::Status& cause) { return Report("", cause, Exit::kFailed); }
Exit BadFile(const absl::Status& status) { return Report("", status, Exit::kWrongUse); }

}  // namespace drpc::command
