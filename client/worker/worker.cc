#include "drpc/worker.h"

#include <unistd.h>

#include <algorithm>
#include <condition_variable>
#include <cstdio>
#include <future>
#include <list>
#include <thread>
#include <utility>

#include "client/wire/messages.h"
#include "client/wire/names.h"
#include "client/wire/resolve.h"
#include "client/worker/attachment.h"
#include "client/worker/deployed.h"
#include "client/worker/reporter.h"
#include "client/worker/targets.h"
#include "trident/state/store.h"
#include "trident/text.h"

namespace drpc {
namespace {

constexpr std::chrono::milliseconds kFirstPause(20);
constexpr std::chrono::milliseconds kLongestPause(1000);

bool IsRefusal(const absl::Status& status) {
  return absl::IsUnauthenticated(status) || absl::IsPermissionDenied(status) || absl::IsInvalidArgument(status) ||
         absl::IsAlreadyExists(status) || absl::IsUnimplemented(status);
}

void Print(std::string_view line) { std::fprintf(stderr, "%.*s\n", static_cast<int>(line.size()), line.data()); }

// A worker that no server runs has no deployment, and so no store but its own memory.
absl::Status LoadAlone(trident::CompiledTopology& topology, bool collide_hashes) {
  const auto refuse = [](const std::string& what, const std::string& otherwise) {
    return absl::FailedPreconditionError(what +
                                         ", which needs a deployment, and a worker that attaches from outside has "
                                         "none; deploy it with `drpc deploy --program`" +
                                         otherwise);
  };
  const std::shared_ptr<trident::Store> store = trident::NewStore({.collide_hashes = collide_hashes});
  if (absl::Status opened = topology.Open({.store = store}); !opened.ok()) return opened;
  for (const std::string& name : topology.streams()) {
    if (!(*topology.NewRunner(name))->finite()) return refuse("stream " + trident::Quote(name) + " has no end", "");
  }
  for (const trident::StateSpec& state : store->List()) {
    if (state.keeping != trident::Keeping::kDurable) continue;
    if (state.hidden()) return refuse("a stream keeps its position on disk", "");
    return refuse("the state " + trident::Quote(state.name) + " is durable", ", or give the state the option `memory`");
  }
  if (topology.functions().empty()) return absl::InvalidArgumentError("the topology has no function to serve");
  return topology.Load();
}

}  // namespace

// A thread for each server, which attaches to it again and again, and one that keeps up with DNS names.
class Worker::Links {
 public:
  Links(WorkerOptions options, bool supervised)
      : options_(std::move(options)), supervised_(supervised), engine_(options_.engine) {
    if (!options_.log) options_.log = Print;
  }

  ~Links() {
    Leave(&Attachment::Abort);
    if (follower_.joinable()) follower_.join();
    for (Link& link : links_) link.thread.join();
    if (deployed_) deployed_->StopStreams();
    if (std::exchange(offer_, nullptr) != nullptr) offer_released_.get_future().wait();
    deployed_ = nullptr;
  }

  absl::Status Start(const trident::Topology& topology) {
    const auto listed = supervised_ ? std::vector<wire::Endpoint>() : ServersOf(options_);
    if (!listed.ok()) return listed.status();
    const auto compiled = topology.Compile(engine_);
    if (!compiled.ok()) return compiled.status();
    if (supervised_) deployed_ = std::make_unique<Deployed>(Supervising(), engine_, [this] { OnStatesLost(); });
    const bool collide = options_.engine.collide_hashes;
    if (absl::Status loaded = supervised_ ? deployed_->Open(**compiled) : LoadAlone(**compiled, collide); !loaded.ok())
      return loaded;
    MakeOffer(topology, (*compiled)->functions());

    const std::lock_guard lock(mutex_);
    if (supervised_) AddLink(Supervising());
    wire::Names names(*listed);
    Relist(names);
    if (std::ranges::any_of(*listed, wire::IsName))
      follower_ = std::thread([this, names = std::move(names)]() mutable { Follow(names); });
    return absl::OkStatus();
  }

  absl::Status AwaitAttached(std::chrono::nanoseconds timeout) {
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, std::min<std::chrono::nanoseconds>(timeout, wire::kLongestTimeout),
                      [this] { return FirstError().ok() || leaving_; });
    return FirstError();
  }

  void Leave(void (Attachment::*how)()) {
    const std::lock_guard lock(mutex_);
    leaving_ = true;
    for (const Link& link : links_) {
      if (link.attachment != nullptr) (*link.attachment.*how)();
    }
    changed_.notify_all();
  }

  absl::Status Wait() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return leaving_ && std::ranges::all_of(links_, &Link::ended); });
    return outcome_;
  }

 private:
  struct Link {
    Target target;
    std::shared_ptr<Attachment> attachment;
    // OK while it is attached.
    absl::Status status = absl::UnavailableError("no answer yet from " + target.endpoint.address);
    // If its server has left its name, it serves on, but does not attach again.
    bool listed = true;
    bool ended = false;
    std::thread thread;
  };

  void MakeOffer(const trident::Topology& topology, std::vector<std::shared_ptr<const trident::Plan>> plans) {
    auto offer = std::make_unique<Offer>();
    offer->hello.set_name(options_.name);
    offer->hello.set_pid(getpid());
    for (const auto& plan : plans) {
      v1::WorkerFunction& function = *offer->hello.add_functions();
      function.set_name(plan->name());
      function.set_max_calls(options_.max_calls);
      function.set_writes_state(plan->writes_state());
      function.set_shared_state(!plan->writes_local_state());
      function.set_repeatable(options_.repeatable && !plan->writes_state() && !plan->calls_functions());
    }
    offer->reporter = std::make_shared<Reporter>(topology);
    offer->plans = std::move(plans);
    offer_ = {offer.release(), [this](const Offer* released) {
                delete released;
                offer_released_.set_value();
              }};
  }

  // This and the next need `mutex_`.
  void AddLink(Target target) {
    Link& link = links_.emplace_back(std::move(target));
    link.thread = std::thread([this, &link] { Keep(link); });
  }

  void Relist(const wire::Names& names) {
    const std::vector<wire::Endpoint> servers = names.servers();
    const auto address_of = [](const Link& link) { return link.target.endpoint.address; };
    links_.remove_if([&](Link& link) {
      link.listed = supervised_ || std::ranges::count(servers, address_of(link), &wire::Endpoint::address) != 0;
      if (link.ended) link.thread.join();
      return link.ended;
    });
    for (const wire::Endpoint& server : servers) {
      if (std::ranges::count(links_, server.address, address_of) == 0)
        AddLink({server, [server] { return server.Connect(); }});
    }
    const std::vector<std::string> failures = names.failures();
    unresolved_ = failures.empty() ? absl::OkStatus() : wire::CannotReach(failures);
    changed_.notify_all();
  }

  void Follow(wire::Names& names) {
    std::unique_lock lock(mutex_);
    while (!leaving_) {
      const absl::Status before = unresolved_;
      if (names.Refresh(std::ranges::any_of(links_, &absl::Status::ok, &Link::status))) Relist(names);
      if (const absl::Status now = unresolved_; !now.ok() && now != before) {
        lock.unlock();
        options_.log(std::string(now.message()) + "; trying again");
        lock.lock();
      }
      changed_.wait_for(lock, names.patience(), [this] { return leaving_; });
    }
  }

  void Keep(Link& link) {
    std::unique_lock lock(mutex_);
    for (auto pause = kFirstPause; !leaving_ && link.listed; pause = std::min(pause * 2, kLongestPause)) {
      link.attachment = std::make_shared<Attachment>(offer_);
      link.target.endpoint.Authorize(link.attachment->context());
      lock.unlock();
      const absl::Status ended = link.attachment->Run(link.target.connect(), [&] { OnWelcome(link); });
      lock.lock();
      link.attachment = nullptr;
      if (link.status.ok()) pause = kFirstPause;
      const std::string news = OnEnd(link, ended);
      lock.unlock();
      if (!news.empty()) options_.log(news);
      lock.lock();
      changed_.wait_for(lock, pause, [this] { return leaving_; });
    }
    link.ended = true;
    changed_.notify_all();
  }

  void OnStatesLost() {
    if (const std::lock_guard lock(mutex_); !leaving_)
      outcome_ = absl::UnavailableError("lost the connection to the server");
    Leave(&Attachment::Abort);
  }

  void OnWelcome(Link& link) {
    if (!supervised_) options_.log("attached to " + link.target.endpoint.address);
    const std::lock_guard lock(mutex_);
    link.status = absl::OkStatus();
    was_accepted_ = true;
    changed_.notify_all();
  }

  // Needs `mutex_`. Gives what to log, if anything.
  std::string OnEnd(Link& link, const absl::Status& ended) {
    const std::string server = supervised_ ? "the server" : link.target.endpoint.address;
    absl::Status status = absl::UnavailableError("lost the connection to " + server);
    if (IsRefusal(ended)) {
      status = {ended.code(), server + " refused the worker: " + std::string(ended.message())};
    } else if (!link.status.ok()) {
      status = absl::UnavailableError("cannot attach to " + server + ": " + wire::CauseOfFailure(ended));
    }
    const bool changed = std::exchange(link.status, status) != status;
    const bool refused = unresolved_.ok() && std::ranges::all_of(links_, IsRefusal, &Link::status);
    const bool hopeless = supervised_ || (refused && !was_accepted_);
    if (hopeless && !std::exchange(leaving_, true)) outcome_ = status;
    changed_.notify_all();
    return changed && !leaving_ ? std::string(status.message()) + (link.listed ? "; trying again" : "") : "";
  }

  absl::Status FirstError() const {
    const auto failing =
        std::ranges::find_if(links_, [](const Link& link) { return link.listed && !link.status.ok(); });
    return failing == links_.end() ? unresolved_ : failing->status;
  }

  WorkerOptions options_;
  const bool supervised_;
  // Outlives the engine, one of whose threads may be setting it.
  std::promise<void> offer_released_;
  trident::Engine engine_;
  std::shared_ptr<const Offer> offer_;
  std::unique_ptr<Deployed> deployed_;

  // Guards all that follows.
  std::mutex mutex_;
  std::condition_variable changed_;
  std::list<Link> links_;
  // Not OK while a name has no servers.
  absl::Status unresolved_;
  std::thread follower_;
  bool was_accepted_ = false;
  bool leaving_ = false;
  absl::Status outcome_;
};

absl::StatusOr<std::unique_ptr<Worker>> Worker::Start(const trident::Topology& topology, WorkerOptions options) {
  const bool supervised = options.servers.empty() && IsSupervised();
  auto links = std::make_unique<Links>(std::move(options), supervised);
  if (absl::Status started = links->Start(topology); !started.ok()) return started;
  return std::unique_ptr<Worker>(new Worker(std::move(links)));
}

Worker::Worker(std::unique_ptr<Links> links) : links_(std::move(links)) {}
Worker::~Worker() = default;

absl::Status Worker::AwaitAttached(std::chrono::nanoseconds timeout) { return links_->AwaitAttached(timeout); }
void Worker::Drain() { links_->Leave(&Attachment::Drain); }
absl::Status Worker::Wait() { return links_->Wait(); }

}  // namespace drpc
