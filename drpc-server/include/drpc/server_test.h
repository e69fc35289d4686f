// A GoogleTest fixture with a real server on a free loopback port. Link drpc::testing and GoogleTest.
#pragma once

#include <gtest/gtest.h>

#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include "drpc/client.h"
#include "drpc/server.h"

namespace drpc {

// Each test has its own server, which starts on first use and keeps nothing on disk. Whatever fails here throws, which
// ends the test with the error's text.
class ServerTest : public ::testing::Test {
 protected:
  // Change these before the server starts.
  ServerOptions& options() { return options_; }

  Server& server() {
    if (server_ == nullptr) server_ = ValueOf(Server::Start(options_));
    return *server_;
  }

  // Call this once before several threads do.
  Client& client() {
    if (client_ == nullptr) client_ = std::make_unique<Client>(server().grpc_address());
    return *client_;
  }

  void Deploy(const trident::Topology& topology, const std::string& name = "test") {
    Check(server().Deploy(name, topology));
  }
  void DeployFile(const std::string& path, const std::map<std::string, std::string>& arguments = {}) {
    Check(server().DeployFile(path, arguments));
  }

  // For a call that should succeed.
  std::string Execute(std::string_view function, std::string_view args) {
    return ValueOf(client().Execute(function, args));
  }

  // Stops the server and starts another on the same port, with nothing deployed but options().deploy.
  void Restart() {
    const std::string address = server().grpc_address();
    options_.grpc_port = std::stoi(address.substr(address.rfind(':') + 1));
    server_.reset();
    server();
  }

 private:
  static void Check(const absl::Status& status) {
    if (!status.ok()) throw std::runtime_error(status.ToString());
  }
  template <typename T>
  static T ValueOf(absl::StatusOr<T> result) {
    Check(result.status());
    return *std::move(result);
  }

  ServerOptions options_{.grpc_port = 0};
  std::unique_ptr<Server> server_;
  std::unique_ptr<Client> client_;
};

}  // namespace drpc
