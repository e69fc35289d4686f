// The gRPC door, as a stock client sees it.
#include <gmock/gmock.h>
#include <grpcpp/create_channel.h>

#include <map>
#include <thread>

#include "drpc-server/gateway/gateway.h"
#include "drpc/server_test.h"
#include "drpc/v1/drpc.grpc.pb.h"
#include "tests/drpc-server/functions.h"

namespace drpc {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

class GrpcDoorTest : public ServerTest {
 protected:
  void SetUp() override {
    options().limits.max_args_bytes = 1 << 20;
    const auto fail = [](trident::Call& call) { return absl::AbortedError(call.args); };
    const Functions functions = {{"echo", Echo()},
                                 {"held", held},
                                 {"fail", Inline(fail)},
                                 {"binary", Says("\xff")},
                                 {"big", Says(std::string(100'000, 'x'))}};
    ASSERT_TRUE(server().gateway().Install("test", functions).ok());
    stub = v1::Drpc::NewStub(grpc::CreateChannel(server().grpc_address(), grpc::InsecureChannelCredentials()));
  }

  grpc::Status Unary(const std::string& function, const std::string& args) {
    v1::ExecuteRequest request;
    request.set_function(function);
    request.set_args(args);
    grpc::ClientContext own;
    return stub->Execute(&own, request, &response);
  }

  v1::StreamCall& Add(const std::string& function, const std::string& args = "") {
    v1::StreamCall& call = *batch.add_calls();
    call.set_id(++last_id);
    call.set_function(function);
    call.set_args(args);
    return call;
  }

  void Send() {
    if (stream == nullptr) stream = stub->ExecuteStream(&context);
    ASSERT_TRUE(stream->Write(std::exchange(batch, {})));
  }

  std::map<uint64_t, std::string> Receive(size_t count) {
    std::map<uint64_t, std::string> results;
    for (v1::ReplyBatch replies; results.size() < count && stream->Read(&replies);) {
      for (const v1::StreamReply& reply : replies.replies()) {
        const absl::Status status(static_cast<absl::StatusCode>(reply.code()), reply.message());
        results[reply.id()] = status.ok() ? reply.result() : Describe(status);
      }
    }
    return results;
  }

  std::shared_ptr<Held> held = std::make_shared<Held>();
  std::unique_ptr<v1::Drpc::Stub> stub;
  v1::ExecuteResponse response;
  grpc::ClientContext context;
  std::unique_ptr<grpc::ClientReaderWriter<v1::CallBatch, v1::ReplyBatch>> stream;
  v1::CallBatch batch;
  uint64_t last_id = 0;
};

TEST_F(GrpcDoorTest, AReplyThatIsNotUtf8ComesAsData) {
  ASSERT_TRUE(Unary("binary", "").ok());
  EXPECT_EQ(response.data(), "\xff");
  ASSERT_TRUE(Unary("echo", "").ok());
  EXPECT_TRUE(response.has_result());
}

TEST_F(GrpcDoorTest, ALongErrorKeepsItsCode) {
  std::string text;
  while (text.size() < 100'000) text += "é";
  const grpc::Status status = Unary("fail", text);
  EXPECT_EQ(status.error_code(), grpc::ABORTED);
  EXPECT_THAT(status.error_message(), StartsWith("ééé"));
}

TEST_F(GrpcDoorTest, AnArgumentOverTheLimitNamesIt) {
  EXPECT_TRUE(Unary("echo", std::string(1 << 20, 'x')).ok());
  const grpc::Status status = Unary("echo", std::string(9 << 20, 'x'));
  EXPECT_EQ(status.error_code(), grpc::RESOURCE_EXHAUSTED);
  EXPECT_EQ(status.error_message(), "the argument is 9437184 bytes, over the limit of 1048576 (max-args-bytes)");
}

TEST_F(GrpcDoorTest, OneBadCallHarmsNoNeighbour) {
  Add("held");
  Add("echo", "\xff");
  Add("\xff");
  Add("ehco");
  Add("fail", "why");
  Add("echo", std::string(2 << 20, 'x'));
  Add("echo").set_timeout_us(UINT64_MAX);
  Add("echo", "fine");
  Send();
  auto results = Receive(7);
  EXPECT_THAT(results[2], StartsWith("INVALID_ARGUMENT: the argument is not valid UTF-8"));
  EXPECT_THAT(results[3], StartsWith("INVALID_ARGUMENT: the function's name"));
  EXPECT_THAT(results[4], StartsWith("NOT_FOUND"));
  EXPECT_EQ(results[5], "ABORTED: why");
  EXPECT_THAT(results[6], HasSubstr("max-args-bytes"));
  EXPECT_EQ(results.at(7), "");
  EXPECT_EQ(results[8], "fine");

  stream->WritesDone();
  held->Next().Answer("last");
  EXPECT_EQ(Receive(1)[1], "last");
  EXPECT_TRUE(stream->Finish().ok());
}

TEST_F(GrpcDoorTest, EachEntryHasItsOwnDeadlineAndCancellation) {
  Add("held");
  Add("held");
  batch.add_cancel_ids(1);
  batch.add_cancel_ids(99);
  Add("echo").set_timeout_us(1);
  batch.mutable_calls(2)->set_args(std::string(1 << 20, 'x'));
  Send();
  auto results = Receive(2);
  EXPECT_THAT(results[1], StartsWith("CANCELLED"));
  EXPECT_THAT(results[3], StartsWith("DEADLINE_EXCEEDED"));
  held->Next().Answer("dropped");
  held->Next().Answer("kept");
  EXPECT_EQ(Receive(1)[2], "kept");
}

TEST_F(GrpcDoorTest, ManyRepliesFitAStockClientsMessageLimit) {
  for (int i = 0; i < 300; ++i) Add("big");
  for (int i = 0; i < 20'000; ++i) Add("echo", "x");
  Send();
  EXPECT_EQ(Receive(20'300).size(), 20'300);
}

TEST_F(GrpcDoorTest, ShuttingDownAnswersRunningCallsAndEndsTheStream) {
  Add("held");
  Send();
  Held::Call call = held->Next();
  std::jthread stopper([&] { server().Shutdown(); });
  while (!server().gateway().draining()) std::this_thread::yield();
  EXPECT_EQ(Unary("echo", "").error_code(), grpc::UNAVAILABLE);
  call.Answer("finished");
  EXPECT_EQ(Receive(1)[1], "finished");
  EXPECT_TRUE(stream->Finish().ok());
}

}  // namespace
}  // namespace drpc
