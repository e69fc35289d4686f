// The C++ worker library, attached from outside.
#include "drpc/worker.h"

#include <latch>
#include <optional>

#include "drpc/client.h"
#include "drpc/server.h"
#include "examples/word-count/word_count.h"
#include "tests/workers/host.h"
#include "trident/error.h"

namespace drpc {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

std::unique_ptr<Worker> StartWorker(const trident::Topology& topology, const std::string& servers,
                                    WorkerOptions options = {}) {
  options.servers = servers;
  if (options.credentials.token.empty()) options.credentials.token = kAdminToken;
  options.log = [](std::string_view /*line*/) {};
  return Worker::Start(topology, std::move(options)).value();
}

std::unique_ptr<Worker> Attach(const trident::Topology& topology, const std::string& servers,
                               WorkerOptions options = {}) {
  std::unique_ptr<Worker> worker = StartWorker(topology, servers, std::move(options));
  EXPECT_EQ(worker->AwaitAttached(kPatience), absl::OkStatus());
  return worker;
}

TEST(Worker, ServesTextBytesRowsAndErrorsThroughAWholeServer) {
  const auto server = Server::Start({.grpc_port = 0}).value();
  trident::Topology topology = WordCountTopology();
  topology.NewDrpcStream("echo").ReplyText("args");
  topology.NewDrpcStream("refuse").Filter(
      {"args"}, [](std::string_view) -> bool { throw trident::Error(absl::StatusCode::kOutOfRange, "too far"); });
  const auto worker = Attach(topology, server->grpc_address(), {.credentials = {.token = server->admin_token()}});

  Client client(server->grpc_address());
  EXPECT_EQ(Describe(client.Execute("word-count", "a b a")), "[[2]]");
  EXPECT_THAT(Describe(client.Execute("refuse", "")), testing::MatchesRegex("OUT_OF_RANGE: .*too far"));
  const Result binary = client.Call("echo", {.args = std::string("\0a", 2), .bytes = true});
  EXPECT_EQ(Describe(binary), std::string("\0a", 2));
  EXPECT_TRUE(binary->bytes);
  const trident::Table rows = client.Call("word-count", {.args = "a b", .typed_rows = true}).value().rows.value();
  EXPECT_EQ(rows.at(0, 0), trident::ValueView(2));

  std::vector<std::pair<std::string, std::future<absl::StatusOr<std::string>>>> calls;
  for (size_t i = 0; i < 5000; ++i) {
    const std::string args = std::to_string(i) + std::string(i % 500 == 0 ? 5 << 20 : 0, 'x');
    calls.emplace_back(args, client.ExecuteAsync("echo", args));
  }
  for (auto& [args, reply] : calls) ASSERT_TRUE(Describe(reply.get()) == args) << args.substr(0, 4);
}

TEST(Worker, CallStepsGoThroughTheServerAndNeverWaitForRoom) {
  Host host;
  ASSERT_EQ(host.gateway.Install("app", {{"servers-own", Echo()}}), absl::OkStatus());
  trident::Topology topology;
  topology.NewDrpcStream("outer").Call("inner", {"args"}, {"out"}).ReplyText("out");
  topology.NewDrpcStream("inner").Call("servers-own", {"args"}, {"out"}).ReplyText("out");
  topology.NewDrpcStream("cycle").Call("cycle", {"args"}, {"out"});
  const auto worker = Attach(topology, host.address(), {.max_calls = 1});

  std::vector<Started> calls(100);
  for (Started& call : calls) call = host.Begin("outer", "x");
  for (Started& call : calls) EXPECT_EQ(Describe(call.result.get()), "x");
  EXPECT_THAT(host.Ask("cycle", ""), StartsWith("RESOURCE_EXHAUSTED"));
  EXPECT_THAT(host.Ask("cycle", ""), HasSubstr("do functions call each other in a cycle?"));
}

TEST(Worker, CancellingACallCancelsTheCallsThatItMade) {
  Host host;
  const auto held = std::make_shared<Held>();
  ASSERT_EQ(host.gateway.Install("app", {{"held", held}}), absl::OkStatus());
  trident::Topology topology;
  topology.NewDrpcStream("outer").Call("held", {"args"}, {"out"});
  const auto worker = Attach(topology, host.address());

  const trident::Deadline deadline = trident::Clock::now() + kPatience;
  Started outer = Start(host.gateway, "outer", {.deadline = deadline});
  Held::Call inner = held->Next();
  EXPECT_LE(inner.call.deadline, deadline);
  outer.cancel(absl::CancelledError(""));
  EXPECT_TRUE(absl::IsCancelled(inner.stopped.get()));
  inner.Answer();
}

TEST(Worker, AFunctionThatWritesStateSaysSoAndCannotWaitForItself) {
  Host host;
  trident::Topology topology;
  const trident::State counts = topology.NewState("counts", {.memory = true});
  const auto add = [](std::optional<int64_t> n) { return n.value_or(0) + 1; };
  topology.NewDrpcStream("add").StateUpdate(counts, {"args"}, {}, add);
  topology.NewDrpcStream("twice").StateUpdate(counts, {"args"}, {}, add).Call("add", {"args"}, {"out"});
  const auto worker = Attach(topology, host.address());
  EXPECT_TRUE(host.gateway.Find("add")->writes_state());
  EXPECT_THAT(host.Ask("twice", "key"), HasSubstr("has yet to commit"));
}

TEST(Worker, RefusesWhatOnlyADeploymentCanKeep) {
  const auto refusal = [](const trident::Topology& topology) {
    return Describe(Worker::Start(topology, {.servers = Host().address()}).status());
  };
  trident::Topology durable;
  durable.NewDrpcStream("get").StateQuery(durable.NewState("counts"), {"args"}, {"n"});
  EXPECT_THAT(refusal(durable), HasSubstr("the state \"counts\" is durable, which needs a deployment"));

  trident::Topology endless;
  endless.NewStream("ticks", trident::TicksSource(std::chrono::seconds(1)))
      .StatePut(endless.NewState("times", {.memory = true}));
  EXPECT_THAT(refusal(endless), HasSubstr("stream \"ticks\" has no end, which needs a deployment"));
}

TEST(Worker, ServesTheServersThatAreUpAndReturnsToOneThatRestarts) {
  Host steady;
  std::optional<Host> restarting(std::in_place);
  const std::string address = restarting->address();
  const int port = std::stoi(address.substr(address.rfind(':') + 1));
  restarting.reset();

  const auto worker = StartWorker(WordCountTopology(), address + "," + steady.address());
  for (int round = 0; round < 2; ++round) {
    EXPECT_TRUE(Eventually([&] { return steady.Ask("exclamation", "a") == "a!"; }));
    EXPECT_TRUE(Eventually([&] { return absl::IsUnavailable(worker->AwaitAttached({})); }));
    restarting.emplace(WorkerTiming(), AccessOptions(), port);
    ASSERT_EQ(worker->AwaitAttached(kPatience), absl::OkStatus());
    EXPECT_EQ(restarting->Ask("exclamation", "b"), "b!");
    restarting.reset();
  }
}

TEST(Worker, DrainingLetsARunningCallFinishWithItsCallSteps) {
  Host host;
  std::latch begun(1);
  std::latch released(1);
  const auto wait = [&](std::string_view /*args*/) {
    begun.count_down();
    released.wait();
    return true;
  };
  trident::Topology topology = WordCountTopology();
  topology.NewDrpcStream("slow").Filter({"args"}, wait).Call("exclamation", {"args"}, {"out"}).ReplyText("out");
  const auto worker = Attach(topology, host.address());

  Started slow = host.Begin("slow", "done");
  begun.wait();
  worker->Drain();
  EXPECT_TRUE(Eventually([&] { return host.workers.attached().at(0).state() == "stopping"; }));
  released.count_down();
  EXPECT_EQ(Describe(slow.result.get()), "done!");
  EXPECT_EQ(worker->Wait(), absl::OkStatus());
}

TEST(Worker, SaysWhyItCannotServe) {
  const Host host;
  const auto refused = StartWorker(WordCountTopology(), host.address(), {.credentials = {.token = "wrong"}});
  EXPECT_THAT(Describe(refused->Wait()), StartsWith("UNAUTHENTICATED: " + host.address() + " refused the worker: "));
  EXPECT_THAT(Describe(Worker::Start({}, {.servers = host.address()}).status()), HasSubstr("no function to serve"));
  EXPECT_THAT(Describe(Worker::Start(WordCountTopology(), {.servers = "port"}).status()), HasSubstr("not HOST:PORT"));
}

TEST(Worker, ReadsItsArguments) {
  EXPECT_EQ(Argument("size", "none"), "none");
  setenv("DRPC_ARGUMENTS", R"({"size": 3, "name": "a\nb"})", 1);
  EXPECT_THAT(Arguments(), testing::ElementsAre(testing::Pair("name", "a\nb"), testing::Pair("size", "3")));
  for (const char* bad : {"size=3", "[]"}) {
    setenv("DRPC_ARGUMENTS", bad, 1);
    EXPECT_THAT(Arguments, testing::ThrowsMessage<trident::Error>(StartsWith("$DRPC_ARGUMENTS")));
  }
  unsetenv("DRPC_ARGUMENTS");
}

}  // namespace
}  // namespace drpc
