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

// A thread for each server, which attaches to it again and again.
class Worker::Links {
 public:
  Links(WorkerOptions options, bool supervised)
      : options_(std::move(options)), supervised_(supervised), engine_(options_.engine) {
    if (!options_.log) options_.log = Print;
  }

  ~Links() {
    Leave(&Attachment::Abort);
    for (Link& link : links_) link.thread.join();
    if (deployed_) deployed_->StopStreams();
    if (std::exchange(offer_, nullptr) != nullptr) offer_released_.get_future().wait();
    deployed_ = nullptr;
  }

  absl::Status Start(const trident::Topology& topology) {
    absl::StatusOr<std::vector<Target>> targets = supervised_ ? std::vector{Supervising()} : TargetsOf(options_);
    if (!targets.ok()) return targets.status();
    const auto compiled = topology.Compile(engine_);
    if (!compiled.ok()) return compiled.status();
    if (supervised_) deployed_ = std::make_unique<Deployed>(targets->front(), engine_, [this] { OnStatesLost(); });
    const bool collide = options_.engine.collide_hashes;
    if (absl::Status loaded = supervised_ ? deployed_->Open(**compiled) : LoadAlone(**compiled, collide); !loaded.ok())
      return loaded;
    MakeOffer(topology, (*compiled)->functions());

    const std::lock_guard lock(mutex_);
    for (Target& target : *targets) links_.push_back({.target = std::move(target)});
    for (Link& link : links_) link.thread = std::thread([this, &link] { Keep(link); });
    return absl::OkStatus();
  }

  absl::Status AwaitAttached(std::chrono::nanoseconds timeout) {
    std::unique_lock lock(mutex_);
    const auto all = [this] { return std::ranges::all_of(links_, &absl::Status::ok, &Link::status); };
    changed_.wait_for(lock, std::min<std::chrono::nanoseconds>(timeout, wire::kLongestTimeout),
                      [&] { return all() || leaving_; });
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
    changed_.wait(lock, [this] { return std::ranges::all_of(links_, &Link::ended); });
    return outcome_;
  }

 private:
  struct Link {
    Target target;
    std::shared_ptr<Attachment> attachment;
    // OK while it is attached.
    absl::Status status = absl::UnavailableError("no answer yet from " + target.endpoint.address);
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

  void Keep(Link& link) {
    std::unique_lock lock(mutex_);
    for (auto pause = kFirstPause; !leaving_; pause = std::min(pause * 2, kLongestPause)) {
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
    const bool hopeless = supervised_ || (!was_accepted_ && std::ranges::all_of(links_, IsRefusal, &Link::status));
    if (hopeless && !std::exchange(leaving_, true)) outcome_ = status;
    changed_.notify_all();
    return changed && !leaving_ ? std::string(status.message()) + "; trying again" : "";
  }

  absl::Status FirstError() const {
    const auto failing = std::ranges::find_if_not(links_, &absl::Status::ok, &Link::status);
    return failing == links_.end() ? absl::OkStatus() : failing->status;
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
