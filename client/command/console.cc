// drpc console
#include <fcntl.h>
#include <spawn.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <memory>

#include "absl/strings/str_replace.h"
#include "client/command/commands.h"
#include "client/command/output.h"
#include "client/command/server_flags.h"
#include "client/wire/defaults.h"
#include "drpc/admin.h"

namespace drpc::command {
namespace {

namespace fs = std::filesystem;

struct ConsoleFlags {
  ServerFlags server;
  std::string url;
  bool print = false;
};

// A page that leads on to the link. Every user of the machine can read a browser's command line, so that names this
// file, which only its owner can read.
class Doorstep {
 public:
  ~Doorstep() {
    std::error_code ignored;
    if (!folder_.empty()) fs::remove_all(folder_, ignored);
  }

  absl::StatusOr<fs::path> Write(const std::string& link) {
    std::error_code error;
    std::string folder = fs::temp_directory_path(error) / "drpc-console-XXXXXX";
    if (error || mkdtemp(folder.data()) == nullptr)
      return absl::ErrnoToStatus(error ? error.value() : errno, "cannot make a temporary folder");
    folder_ = folder;
    fs::path path = folder_ / "console.html";
    std::ofstream page(path);
    page << R"(<!doctype html><meta charset="utf-8"><title>drpc</title><meta http-equiv="refresh" content="0;url=)"
         << absl::StrReplaceAll(link, {{"&", "&amp;"}, {"\"", "&quot;"}}) << "\">\n";
    if (!page.flush()) return absl::ErrnoToStatus(errno, path.string());
    return path;
  }

 private:
  fs::path folder_;
};

// The browser outlives this command, so it gets a session of its own, and neither our output nor our token.
absl::Status OpenInBrowser(std::string page) {
  std::string browser = wire::Variable("BROWSER");
  if (browser.empty()) browser = "xdg-open";
  unsetenv("DRPC_TOKEN");
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  for (const int file : {0, 1, 2}) posix_spawn_file_actions_addopen(&files, file, "/dev/null", O_RDWR, 0);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  const std::array<char*, 3> arguments = {browser.data(), page.data(), nullptr};
  const int error = posix_spawnp(nullptr, browser.c_str(), &files, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  return absl::ErrnoToStatus(error, "cannot run " + browser);
}

std::string AddressOf(const std::string& server, const Admin::Invitation& invitation) {
  return (invitation.tls ? "https://" : "http://") + server.substr(0, server.rfind(':') + 1) +
         std::to_string(invitation.http_port) + "/";
}

Exit Console(const ConsoleFlags& given) {
  const absl::StatusOr<Credentials> credentials = given.server.credentials();
  if (!credentials.ok()) return WrongUse(credentials.status());
  const std::string server = given.server.servers();
  if (server.find(',') != std::string::npos)
    return WrongUse(absl::InvalidArgumentError("name one server, as each has its own console"));
  if (!given.url.empty() && !given.url.starts_with("http://") && !given.url.starts_with("https://"))
    return WrongUse(absl::InvalidArgumentError("--url starts with http:// or https://"));

  Doorstep doorstep;
  std::string address;
  Exit exit = Exit::kOk;
  const absl::Status signed_in = Admin(server, *credentials).Invite([&](const Admin::Invitation& invitation) {
    address = given.url.empty() ? AddressOf(server, invitation) : given.url;
    const std::string link = address + "#ticket=" + invitation.ticket;
    if (given.print) {
      exit = Print(link);
      return false;
    }
    const absl::StatusOr<fs::path> page = doorstep.Write(link);
    const absl::Status opened = page.ok() ? OpenInBrowser(*page) : page.status();
    if (opened.ok()) {
      std::cerr << "Opening the console. If no browser comes up, `drpc console --print` gives a link.\n";
    } else {
      exit = Failed({opened.code(), std::string(opened.message()) + "; set $BROWSER, or get a link with --print"});
    }
    return opened.ok();
  });
  if (!signed_in.ok()) return Failed(signed_in);
  return given.print || exit != Exit::kOk ? exit : Print("signed in at " + address);
}

}  // namespace

void AddConsole(flags::Command& program) {
  const auto given = std::make_shared<ConsoleFlags>();
  flags::Command command = program.Add("console", "Opens the server's console in a browser, signed in");
  command.Flag("--print", "Prints a link that signs in once, within a minute, and opens nothing", given->print);
  command.Option("--url", "URL", "Where the HTTP port is reached, if through a proxy or a tunnel",
                 flags::Into(given->url));
  given->server.AddTo(command);
  command.OnRun([given] { return Console(*given); });
}

}  // namespace drpc::command
