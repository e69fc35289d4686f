#include "drpc/server.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include "drpc-server/admin/service.h"
#include "drpc-server/api/relay.h"
#include "drpc-server/console/invitations.h"
#include "drpc-server/console/service.h"
#include "drpc-server/data_dir.h"
#include "drpc-server/deployments/deployments.h"
#include "drpc-server/gateway/gateway.h"
#include "drpc-server/grpc/door.h"
#include "drpc-server/http_routes.h"
#include "drpc-server/jobs/service.h"
#include "drpc-server/monitor/service.h"
#include "drpc-server/programs/workers.h"
#include "drpc-server/tcp_doors.h"

namespace drpc {

struct Server::Parts {
  Parts(const ServerOptions& options, std::unique_ptr<DataDir> dir, std::string token)
      : data_dir(std::move(dir)),
        admin_token(std::move(token)),
        engine(options.engine),
        gateway(engine, options.limits, Access(options.access, admin_token), WithoutSecrets(options.monitor)),
        console(console::MakeService(survey, invitations, !options.tls.certificate.empty())) {}

  MonitorOptions WithoutSecrets(MonitorOptions options) const {
    if (!options.on_call) return options;
    options.on_call = [this, hear = std::move(options.on_call)](const CallRecord& call) { hear(survey.Shown(call)); };
    return options;
  }

  absl::Status Add(absl::StatusOr<std::unique_ptr<Door>> door) {
    if (!door.ok()) return door.status();
    addresses.emplace_back((*door)->protocol(), (*door)->address());
    doors.push_back(*std::move(door));
    return absl::OkStatus();
  }

  std::unique_ptr<DataDir> data_dir;
  std::string admin_token;
  trident::Engine engine;
  Gateway gateway;
  Workers workers{gateway};
  Deployments deployments{gateway, workers, *data_dir};
  std::shared_ptr<grpc::Service> admin = MakeAdminService(gateway, workers, deployments);
  std::shared_ptr<grpc::Service> jobs = MakeJobsService(gateway, deployments);
  Survey survey{gateway, workers, deployments};
  std::shared_ptr<grpc::Service> monitor = MakeMonitorService(survey);
  console::Invitations invitations;
  std::shared_ptr<grpc::Service> console;
  // Served over gRPC, and under /api/v1.
  std::vector<api::NamedService> admin_services = {
      {"drpc.v1.Admin", admin.get()},
      {"drpc.v1.Jobs", jobs.get()},
      {"drpc.v1.Monitor", monitor.get()},
      {"drpc.v1.Console", console.get()},
  };
  api::Relay relay{admin_services, admin_token};
  std::vector<std::unique_ptr<Door>> doors;
  // Each door's protocol and address, which outlast it.
  std::vector<std::pair<std::string, std::string>> addresses;
  std::once_flag shut_down;
};

Server::Server(std::unique_ptr<Parts> parts) : parts_(std::move(parts)) {}

Server::~Server() { Shutdown(); }

absl::StatusOr<std::unique_ptr<Server>> Server::Start(const ServerOptions& options) {
  if (absl::Status valid = CheckPort("grpc_port", options.grpc_port); !valid.ok()) return valid;
  if (options.tls.certificate.empty() && !(options.tls.key.empty() && options.tls.client_ca.empty())) {
    return absl::InvalidArgumentError("TLS needs the server's certificate");
  }
  absl::StatusOr<std::unique_ptr<DataDir>> dir = DataDir::Open(options.data_dir);
  if (!dir.ok()) return dir.status();
  const absl::StatusOr<std::string> token = options.admin_token.empty() ? (*dir)->AdminToken() : options.admin_token;
  if (!token.ok()) return token.status();
  if (absl::Status valid = CheckTokens(options.access, *token); !valid.ok()) return valid;

  std::unique_ptr<Server> server(new Server(std::make_unique<Parts>(options, *std::move(dir), *token)));
  Parts& parts = *server->parts_;
  // Starts the timers' thread, so that deadlines hold even once the system has no more threads to give.
  parts.engine.At(trident::Clock::now(), [] {});
  if (absl::Status deployed = parts.deployments.Open(options.deploy); !deployed.ok()) return deployed;

  const size_t io_threads =
      options.io_threads != 0 ? options.io_threads : std::max<size_t>(parts.engine.options().threads / 2, 1);
  if (options.grpc_port >= 0) {
    std::vector<grpc::Service*> services = {parts.workers.service()};
    for (const api::NamedService& named : parts.admin_services) services.push_back(named.service);
    absl::Status opened =
        parts.Add(OpenGrpcDoor(parts.gateway, options.host, options.grpc_port, options.tls, io_threads, services));
    if (!opened.ok()) return opened;
  }
  auto tcp_doors = OpenTcpDoors(parts.gateway, options, io_threads,
                                http::AllRoutes(parts.gateway, parts.deployments, parts.survey, parts.relay,
                                                parts.invitations, parts.admin_token));
  if (!tcp_doors.ok()) return tcp_doors.status();
  for (std::unique_ptr<Door>& door : *tcp_doors) parts.Add(std::move(door)).IgnoreError();
  if (const std::string http = server->address("http"); !http.empty())
    parts.invitations.OpenOn(std::stoi(http.substr(http.rfind(':') + 1)));
  return server;
}

absl::Status Server::Deploy(const std::string& name, const trident::Topology& topology) {
  return parts_->deployments.Deploy(name, topology);
}

absl::Status Server::DeployFile(const std::string& path, const std::map<std::string, std::string>& arguments) {
  const absl::StatusOr<Bundle> bundle = Bundle::OfTopologyFile(path, arguments);
  return bundle.ok() ? parts_->deployments.Deploy(*bundle) : bundle.status();
}

absl::Status Server::Undeploy(const std::string& name) { return parts_->deployments.Undeploy(name); }

void Server::Shutdown() {
  std::call_once(parts_->shut_down, [this] {
    for (const std::unique_ptr<Door>& door : parts_->doors) door->AnnounceShutdown();
    parts_->deployments.StopStreams();
    parts_->gateway.Drain();
    parts_->deployments.Close();
    parts_->workers.Close();
    parts_->doors.clear();
  });
}

std::string Server::address(std::string_view door) const {
  for (const auto& [protocol, address] : parts_->addresses) {
    if (protocol == door) return address;
  }
  return "";
}

std::string Server::addresses() const {
  std::string line;
  for (const auto& [protocol, address] : parts_->addresses) {
    line.append(line.empty() ? "" : " ").append(protocol).append("=").append(address);
  }
  return line;
}

const std::string& Server::admin_token() const { return parts_->admin_token; }
trident::Dispatcher& Server::dispatcher() { return parts_->gateway; }
Gateway& Server::gateway() { return parts_->gateway; }

}  // namespace drpc
