// A DRPC server inside your own program. Link drpc::server.
#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "drpc/limits.h"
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
  // Made if it is missing, and given mode 0700. Empty keeps nothing on disk.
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
  // The same for a topology file, under the file's own name. `arguments` override the file's.
  absl::Status DeployFile(const std::string& path, const std::map<std::string, std::string>& arguments = {});
  absl::Status Undeploy(const std::string& name);

  // Refuses new calls, lets running ones finish, and closes the ports. Not to be called from a function.
  void Shutdown();

  // HOST:PORT, or empty if the port is closed.
  std::string grpc_address() const;
  // Every open port, as in "grpc=127.0.0.1:3770".
  std::string addresses() const;

  const std::string& admin_token() const;

  // Calls functions from this process, under the same limits as any caller.
  trident::Dispatcher& dispatcher();
  // For the project's own doors, services and tests: its header is not installed.
  Gateway& gateway();

 private:
  struct Parts;

  explicit Server(const ServerOptions& options);

  std::unique_ptr<Parts> parts_;
};

}  // namespace drpc
