// A DRPC server inside your own program. Link drpc::server.
#pragma once

#include <chrono>
#include <cstddef>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "drpc/limits.h"
#include "drpc/monitor.h"
#include "drpc/security.h"
#include "trident/call.h"
#include "trident/engine.h"

namespace trident {
class Topology;
}

namespace drpc {

class Gateway;

struct ServerOptions {
  std::string host = "127.0.0.1";
  // 0 picks a free port, and -1 closes it.
  int grpc_port = 3770;
  // Storm's are 3772, 3773 and 3774. Anyone who reaches the invocations port can serve a function that is not deployed.
  int thrift_port = -1;
  int invocations_port = -1;
  int http_port = -1;
  // Keeps deployments and the admin token. Made if it is missing, and given mode 0700. Empty keeps nothing.
  std::filesystem::path data_dir;
  // Topology files that serve before any port opens.
  std::vector<std::string> deploy;
  // Threads that read calls, and run the small ones; 0 is one for every two of the engine's.
  size_t io_threads = 0;
  // By default the one in the data folder, which is made at first start; with no data folder, a random one.
  std::string admin_token;
  AccessOptions access;
  TlsOptions tls;
  Limits limits;
  trident::EngineOptions engine;
  MonitorOptions monitor;
  // How long a function outlasts the last poll for it on the invocations port.
  std::chrono::nanoseconds invocations_grace = std::chrono::seconds(60);
  // How long a Thrift or HTTP connection may stall in the middle of a request or an answer.
  std::chrono::nanoseconds stall_timeout = std::chrono::seconds(30);
  // The sites whose pages may use the HTTP port, such as "https://app.example.com".
  std::vector<std::string> allowed_origins;
  // Names other than localhost by which a loopback HTTP port is reached, as through a proxy.
  std::vector<std::string> allowed_hosts;
};

// Safe to share between threads.
class Server {
 public:
  // Returns once it takes calls.
  static absl::StatusOr<std::unique_ptr<Server>> Start(const ServerOptions& options = {});
  ~Server();

  // Compiles and loads the topology, then replaces the deployment of that name in one step: running calls end on the
  // old version. A function that another deployment holds is ALREADY_EXISTS. An error changes nothing.
  absl::Status Deploy(const std::string& name, const trident::Topology& topology);
  // The same for a topology file, which is stored under its own name. `arguments` override the file's.
  absl::Status DeployFile(const std::string& path, const std::map<std::string, std::string>& arguments = {});
  absl::Status Undeploy(const std::string& name);

  // Refuses new calls, lets running ones finish, and closes the ports. Not to be called from a function.
  void Shutdown();

  // HOST:PORT of "grpc", "thrift", "invocations" or "http"; empty if the port is closed.
  std::string address(std::string_view door) const;
  std::string grpc_address() const { return address("grpc"); }
  // Every open port, as in "grpc=127.0.0.1:3770".
  std::string addresses() const;

  const std::string& admin_token() const;

  // Calls functions from this process, under the same limits as any caller.
  trident::Dispatcher& dispatcher();
  // For the project's own doors, services and tests: its header is not installed.
  Gateway& gateway();

 private:
  struct Parts;

  explicit Server(std::unique_ptr<Parts> parts);

  std::unique_ptr<Parts> parts_;
};

}  // namespace drpc
