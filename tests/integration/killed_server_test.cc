// The client against a drpc-server process that dies without a word.
#include <gmock/gmock.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstdio>

#include "drpc/client.h"
#include "tests/drpc-server/functions.h"
#include "tests/temp_folder.h"

namespace drpc {
namespace {

class ServerProcess {
 public:
  explicit ServerProcess(const std::string& port) {
    const std::string command =
        R"(echo $$; exec "$DRPC_BIN_DIR/drpc-server" --thrift-port 0 --http-port 0 --grpc-port )" + port +
        " --data-dir '" + data_dir_.path().string() + "' --deploy '" + WordCountFile() + "'";
    // NOLINTNEXTLINE(bugprone-command-processor): the shell tells its process id.
    output_ = popen(command.c_str(), "r");
    std::array<char, 64> address{};
    // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): the count of fields is checked.
    EXPECT_EQ(std::fscanf(output_, "%d ready grpc=%63s", &pid_, address.data()), 2);
    address_ = address.data();
  }
  ~ServerProcess() {
    if (pid_ > 0) kill(pid_, SIGKILL);
    pclose(output_);
  }

  void Freeze() const {
    ASSERT_GT(pid_, 0);
    kill(pid_, SIGSTOP);
    waitpid(pid_, nullptr, WUNTRACED);
  }
  const std::string& address() const { return address_; }
  std::string port() const { return address_.substr(address_.rfind(':') + 1); }

 private:
  TempFolder data_dir_;
  FILE* output_ = nullptr;
  int pid_ = 0;
  std::string address_;
};

TEST(KilledServerTest, CallsReachItsSuccessor) {
  std::optional<ServerProcess> server(std::in_place, "0");
  const std::string port = server->port();
  Client client(server->address(), {.wait_for_server = true});
  EXPECT_EQ(Describe(client.Execute("exclamation", "a")), "a!");

  server.emplace(port);
  EXPECT_EQ(Describe(client.Execute("exclamation", "b")), "b!");

  server->Freeze();
  auto sent = client.ExecuteAsync("exclamation", "c");
  auto unknown = client.ExecuteAsync("not-known-to-be-safe", "");
  EXPECT_TRUE(absl::IsDeadlineExceeded(client.Execute("exclamation", "d", std::chrono::milliseconds(20)).status()));
  server.emplace(port);
  EXPECT_EQ(Describe(sent.get()), "c!");
  EXPECT_THAT(Describe(unknown.get()), testing::EndsWith("the call may have run"));
  EXPECT_EQ(Describe(client.Execute("exclamation", "e")), "e!");
}

}  // namespace
}  // namespace drpc
