// The server's side of worker.proto.
#include "drpc-server/gateway/failure.h"
#include "tests/workers/puppet.h"

namespace drpc {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

// No worker is taken for silent or stuck.
constexpr WorkerTiming kLenient{.heartbeat = 60s, .stuck = 600s, .isolation = 600s, .name_kept = 600s};

std::vector<uint64_t> Loads(const Host& host) {
  std::vector<uint64_t> loads;
  for (const v1::WorkerStatus& worker : host.workers.attached()) loads.push_back(worker.running_calls());
  return loads;
}

TEST(WorkerProtocol, AWorkerNeedsTheAdminTokenOrAPlaceOnEachList) {
  const std::string token = "the-token-of-the-team";
  Host host(kLenient, {.tokens = {{"team", token}}, .functions = {{"f", {.serve = {{"team"}}}}}});
  EXPECT_THAT(Puppet(host, {.token = ""}).End(), StartsWith("UNAUTHENTICATED"));
  EXPECT_THAT(Puppet(host, {.token = "a-token-that-nobody-has"}).End(), StartsWith("UNAUTHENTICATED"));
  EXPECT_EQ(Puppet(host, {.functions = {"f", "g"}, .token = token}).End(),
            "PERMISSION_DENIED: \"team\" may not serve function \"g\"");
  EXPECT_EQ(host.gateway.Find("f"), nullptr);

  const Puppet allowed(host, {.token = token});
  ASSERT_EQ(host.workers.attached().size(), 1);
  EXPECT_THAT(host.workers.attached()[0].name(), StartsWith("worker \"puppet\" at 127.0.0.1:"));
}

TEST(WorkerProtocol, RefusesABadHelloAndADeploymentsName) {
  Host host(kLenient);
  ASSERT_EQ(host.gateway.Install("app", {{"taken", Echo()}}), absl::OkStatus());
  EXPECT_THAT(Puppet(host, {.functions = {}}).End(), StartsWith("INVALID_ARGUMENT"));
  EXPECT_THAT(Puppet(host, {.functions = {""}}).End(), StartsWith("INVALID_ARGUMENT"));
  EXPECT_THAT(Puppet(host, {.functions = {"f", "f"}}).End(), HasSubstr("lists function \"f\" twice"));
  EXPECT_EQ(Puppet(host, {.functions = {"f", "taken"}}).End(),
            "ALREADY_EXISTS: function \"taken\" belongs to deployment \"app\"");
  EXPECT_EQ(host.gateway.Find("f"), nullptr);
  EXPECT_EQ(host.Ask("taken", "x"), "x");
}

TEST(WorkerProtocol, ANameOutlastsItsWorkersUntilItIsReleased) {
  Host host(kLenient);
  Puppet worker(host);
  host.workers.ReleaseIdleNames();
  EXPECT_THAT(Describe(host.gateway.Install("app", {{"f", Echo()}})), HasSubstr("(attached workers)"));
  worker.Die();
  EXPECT_TRUE(Eventually([&] { return host.workers.attached().empty(); }));
  EXPECT_EQ(host.Ask("f", ""), "UNAVAILABLE: function \"f\" has no worker");
  EXPECT_TRUE(Eventually([&] {
    host.workers.ReleaseIdleNames();
    return host.gateway.Install("app", {{"f", Echo()}}).ok();
  }));

  Host brief({.name_kept = 1ms});
  Puppet(brief).Die();
  EXPECT_TRUE(Eventually([&] { return brief.gateway.Find("f") == nullptr; }));
}

TEST(WorkerProtocol, CallsGoToTheLeastLoadedWorkerWithRoom) {
  Host host(kLenient);
  Puppet small(host, {.max_calls = 1});
  Puppet large(host, {.max_calls = 3});
  std::vector<Started> calls;
  for (const char* args : {"0", "1"}) calls.push_back(host.Begin("f", args));
  EXPECT_THAT(Loads(host), ElementsAre(1, 1));
  for (const char* args : {"2", "3", "dropped", "4"}) calls.push_back(host.Begin("f", args));
  EXPECT_THAT(Loads(host), ElementsAre(1, 3));

  calls[4].cancel(absl::CancelledError("no more"));
  EXPECT_EQ(host.gateway.calls_under_way(), 5);
  small.Answer(small.NextCall());
  EXPECT_EQ(Describe(calls[0].result.get()), "0");
  EXPECT_EQ(small.NextCall().args(), "4");
}

TEST(WorkerProtocol, PassesOnDeadlinesAndCancellation) {
  Host host(kLenient);
  Puppet worker(host);
  Started call = Start(host.gateway, "f", {.deadline = trident::Clock::now() + 1h});
  const v1::WorkerCall sent = worker.NextCall();
  EXPECT_LE(std::chrono::microseconds(sent.timeout_us()), 1h);
  EXPECT_GT(std::chrono::microseconds(sent.timeout_us()), 50min);

  call.cancel(absl::CancelledError("no more"));
  EXPECT_EQ(Describe(call.result.get()), "CANCELLED: no more");
  EXPECT_EQ(worker.NextCancel(), sent.id());
  EXPECT_EQ(host.gateway.calls_under_way(), 1);
  worker.Answer(sent);
  EXPECT_TRUE(Eventually([&] { return host.gateway.calls_under_way() == 0; }));
}

TEST(WorkerProtocol, ABadReplyHarmsOnlyItsCall) {
  Host host(kLenient);
  Puppet worker(host);
  const auto answer = [&](bool typed_rows, auto change) {
    Started call = Start(host.gateway, "f", {.args = "\xFF", .bytes = true, .typed_rows = typed_rows});
    v1::WorkerReply reply = Puppet::Echo(worker.NextCall());
    change(reply);
    worker.Answer(reply);
    worker.Answer(reply);
    return call.result.get();
  };
  const auto as_rows = [](v1::WorkerReply& reply) { reply.set_kind(v1::WorkerReply::KIND_ROWS); };
  EXPECT_EQ(Describe(answer(false, [](auto& reply) { reply.set_code(99); })), "UNKNOWN: \\xff");
  EXPECT_THAT(Describe(answer(false, as_rows)), HasSubstr("did not ask for them"));
  EXPECT_FALSE(answer(true, as_rows).ok());
  EXPECT_TRUE(answer(false, [](auto&) {})->bytes);

  const trident::Table rows = answer(true, [](auto& reply) { reply.set_output("text"); }).value().rows.value();
  EXPECT_EQ(rows.schema().at(0).name, "result");
  EXPECT_EQ(rows.at(0, 0), trident::ValueView("text"));
}

TEST(WorkerProtocol, AReadOnlyCallReachesNoFunctionThatWritesState) {
  Host host(kLenient);
  const Puppet worker(host, {.writes_state = true});
  const Puppet disagreeing(host);
  absl::Status status;
  host.gateway.DispatchReadOnly("f", {}, [&](const Result& result) { status = result.status(); });
  EXPECT_EQ(Classify(status), Failure::kWritesState);
}

TEST(WorkerProtocol, ADeadWorkerFailsOnlyTheCallsThatItHad) {
  Host host(kLenient);
  Puppet dying(host, {.max_calls = 1});
  Puppet other(host, {.max_calls = 1});
  Started lost = host.Begin("f", "lost");
  Started running = host.Begin("f", "running");
  Started waiting = host.Begin("f", "waiting");
  ASSERT_EQ(dying.NextCall().args(), "lost");
  dying.Die();
  EXPECT_THAT(Describe(lost.result.get()), testing::MatchesRegex("UNAVAILABLE: worker .* died .* during the call"));
  other.Answer(other.NextCall());
  other.Answer(other.NextCall());
  EXPECT_EQ(Describe(running.result.get()), "running");
  EXPECT_EQ(Describe(waiting.result.get()), "waiting");
}

TEST(WorkerProtocol, RepeatsADeadWorkersCallsOneAtATimeAndFindsThePoison) {
  Host host(kLenient);
  Puppet first(host, {.repeatable = true});
  Started innocent = host.Begin("f", "innocent");
  Started poison = host.Begin("f", "poison");
  first.NextCall();
  first.NextCall();
  Puppet second(host, {.repeatable = true});
  Puppet third(host, {.repeatable = true});
  first.Die();

  ASSERT_EQ(second.NextCall().args(), "poison");
  Started fresh = host.Begin("f", "fresh");
  EXPECT_THAT(Loads(host), ElementsAre(1, 1));
  second.Die();
  EXPECT_THAT(Describe(poison.result.get()), HasSubstr("as another worker had before it"));
  third.Answer(third.NextCall());
  third.Answer(third.NextCall());
  EXPECT_EQ(Describe(innocent.result.get()), "innocent");
  EXPECT_EQ(Describe(fresh.result.get()), "fresh");
}

TEST(WorkerProtocol, ASlowRepeatedCallDoesNotKeepItsWorkerForLong) {
  Host host({.heartbeat = 20ms, .isolation = 20ms});
  Puppet first(host, {.repeatable = true});
  Started slow = host.Begin("f", "slow");
  first.NextCall();
  Puppet second(host, {.repeatable = true});
  first.Die();
  ASSERT_EQ(second.NextCall().args(), "slow");
  Started fresh = host.Begin("f", "fresh");
  EXPECT_EQ(second.NextCall().args(), "fresh");
}

TEST(WorkerProtocol, ADrainingWorkerFinishesOrGivesBackItsCalls) {
  Host host(kLenient);
  Puppet leaving(host);
  Started kept = host.Begin("f", "kept");
  Started returned = host.Begin("f", "returned");
  const v1::WorkerCall first = leaving.NextCall();
  const v1::WorkerCall second = leaving.NextCall();
  Puppet staying(host);
  leaving.Drain();
  leaving.GiveBack(second);
  EXPECT_EQ(staying.NextCall().args(), "returned");
  Started fresh = host.Begin("f", "fresh");
  EXPECT_EQ(staying.NextCall().args(), "fresh");

  leaving.Answer(first);
  EXPECT_EQ(Describe(kept.result.get()), "kept");
  EXPECT_EQ(leaving.NextOrder(), "drained");
  EXPECT_EQ(leaving.End(true), "OK");
}

TEST(WorkerProtocol, AWorkerThatIgnoresACancellationMayFinishItsOtherCalls) {
  Host host({.heartbeat = 20ms, .stuck = 200ms});
  Puppet stuck(host);
  Started ignored = host.Begin("f", "ignored");
  Started other = host.Begin("f", "other");
  stuck.NextCall();
  const v1::WorkerCall running = stuck.NextCall();
  ignored.cancel(absl::CancelledError(""));
  EXPECT_EQ(stuck.NextOrder(), "give back");
  EXPECT_EQ(host.Ask("f", ""), "UNAVAILABLE: function \"f\" has no worker");
  stuck.Answer(running);
  EXPECT_EQ(Describe(other.result.get()), "other");
  EXPECT_THAT(stuck.End(), StartsWith("CANCELLED"));
}

TEST(WorkerProtocol, ASilentWorkerGetsNoCallThatAnotherCanTake) {
  Host host({.heartbeat = 20ms});
  const Puppet silent(host, {.max_calls = 1'000'000});
  Puppet lively(host, {.max_calls = 1});
  // In the end a call waits for the lively worker, though the silent one has room.
  EXPECT_TRUE(Eventually([&] {
    lively.Send({});
    const std::vector<uint64_t> before = Loads(host);
    Started next = host.Begin("f", "");
    return Loads(host) == before && next.cancel != nullptr;
  }));
}

TEST(WorkerProtocol, ANestedCallIsItsParentsCallersAndNeedsNoRoom) {
  Host host(kLenient, {.functions = {{"guarded", {.call = {{"ada"}}}}}});
  const auto who = Inline([](trident::Call& call) { return trident::Reply{call.caller}; });
  const auto held = std::make_shared<Held>();
  ASSERT_EQ(host.gateway.Install("app", {{"guarded", who}, {"held", held}}), absl::OkStatus());
  Puppet worker(host, {.max_calls = 1});

  Started ada = Start(host.gateway, "f", {.caller = "ada"});
  const v1::WorkerCall parent = worker.NextCall();
  worker.Call(1, parent.id(), "guarded");
  EXPECT_EQ(worker.NextNestedReply().output(), "ada");
  worker.Call(2, parent.id(), "f");
  const v1::WorkerCall child = worker.NextCall();
  EXPECT_TRUE(child.nested());
  worker.Answer(child);
  EXPECT_EQ(worker.NextNestedReply().id(), 2);

  worker.Call(3, parent.id(), "held");
  Held::Call orphan = held->Next();
  worker.Answer(parent);
  EXPECT_TRUE(absl::IsCancelled(orphan.stopped.get()));
  orphan.Answer();
  EXPECT_EQ(worker.NextNestedReply().id(), 3);
  worker.Call(4, parent.id(), "guarded");
  EXPECT_EQ(worker.NextNestedReply().output(), "the call that made this one has ended");

  Started bob = Start(host.gateway, "f", {.caller = "bob"});
  worker.Call(5, worker.NextCall().id(), "guarded");
  EXPECT_EQ(worker.NextNestedReply().output(), "\"bob\" may not call function \"guarded\"");
}

}  // namespace
}  // namespace drpc
