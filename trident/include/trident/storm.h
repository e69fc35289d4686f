// Storm's core model: spouts and bolts with tasks, groupings and acks. Together they are the source of one stream.
#pragma once

#include <chrono>
#include <concepts>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "trident/topology.h"

namespace trident::storm {

inline constexpr const char* kDefaultStream = "default";

struct Component;
struct Delivered;
struct Exports;
class Task;

struct TaskContext {
  std::string component;
  // Counts from 0 within the component.
  size_t task = 0;
  size_t tasks = 1;
  // The stream's clock, in epoch milliseconds, and its log.
  std::function<int64_t()> now;
  std::function<void(std::string_view line)> log;
};

// What a bolt is given. Copies stand for the same tuple, and may be kept until the bolt's Cleanup has returned.
class Tuple {
 public:
  explicit Tuple(std::shared_ptr<Delivered> delivered) : delivered_(std::move(delivered)) {}

  const Row& values() const;
  // These throw Error if there is no such field.
  const Value& operator[](size_t field) const;
  const Value& operator[](std::string_view field) const;

  // Where it came from. A tick is from "__system" and "__tick", and has the field "time".
  const std::string& component() const;
  const std::string& stream() const;
  size_t task() const;
  bool is_tick() const;

 private:
  friend class Task;

  std::shared_ptr<Delivered> delivered_;
};

struct To {
  std::string_view stream = kDefaultStream;
  // For a stream with direct groupings, and for no other: the receiving bolt's task.
  std::optional<size_t> task;
};

// A bolt's task has one, which any thread may use until its Cleanup has returned. Emit throws Error for a tuple that
// does not fit its stream.
class Collector {
 public:
  explicit Collector(Task& task) : task_(task) {}

  // The new tuple joins the trees of its anchors, which have not been acked yet. With none, nothing tracks it.
  void Emit(std::span<const Tuple> anchors, Row values, const To& to = {});
  void Emit(const Tuple& anchor, Row values, const To& to = {}) { Emit({&anchor, 1}, std::move(values), to); }
  // Only the first of these counts.
  void Ack(const Tuple& tuple);
  void Fail(const Tuple& tuple);

 private:
  Task& task_;
};

// For a basic bolt: a function of a Tuple and this. What it emits is anchored, and the tuple is acked when it returns.
class BasicCollector {
 public:
  BasicCollector(Collector& out, const Tuple& anchor) : out_(out), anchor_(anchor) {}

  void Emit(Row values, const To& to = {}) { out_.Emit(anchor_, std::move(values), to); }

 private:
  Collector& out_;
  const Tuple& anchor_;
};

// Valid during Spout::Next.
class SpoutCollector {
 public:
  explicit SpoutCollector(Task& task) : task_(task) {}

  // Unless `id` is null, it comes back to Ack or Fail, once.
  void Emit(Row values, Value id = {}, const To& to = {});

 private:
  Task& task_;
};

// One thread calls all spouts, so Next must not wait for tuples. An exception closes every task, and is the stream's
// failure: its `on_error` says whether new tasks are opened.
class Spout {
 public:
  virtual ~Spout() = default;

  virtual void Open(const TaskContext& /*context*/) {}
  virtual void Next(SpoutCollector& out) = 0;
  // Every tuple of the tree has been acked, and the batch in which that happened has committed.
  virtual void Ack(const Value& /*id*/) {}
  virtual void Fail(const Value& /*id*/) {}
  // Before it, each id that is still open is acked or failed.
  virtual void Close() {}
};

// One thread at a time calls a task; different tasks run at once, and may block. An exception from Execute is logged
// and fails that tuple. One from Prepare is as a spout's.
class Bolt {
 public:
  virtual ~Bolt() = default;

  virtual void Prepare(const TaskContext& /*context*/) {}
  virtual void Execute(const Tuple& tuple, Collector& out) = 0;
  virtual void Cleanup() {}
};

// Given a tuple's values and the number of the bolt's tasks, returns those that get it. Each sending task has a copy.
using Chooser = std::function<std::vector<size_t>(const Row& values, size_t tasks)>;

struct Options {
  // A tree that is not complete after this long fails.
  std::chrono::milliseconds message_timeout{30'000};
  // How long after a failure its spout is told, so that a tuple which always fails does not go round at full speed.
  std::chrono::milliseconds fail_delay{100};
  // A spout's task with this many open ids is not asked for more.
  size_t max_pending = 100'000;
  // How long to wait once no spout has anything.
  std::chrono::milliseconds poll_every{10};
  // Spouts repeat tuples, so kExactlyOnce is refused.
  Guarantee guarantee = Guarantee::kAtLeastOnce;
  OnError on_error;
};

// Lets tuples go on as rows, to states, windows and sinks.
class Streams {
 public:
  Streams(Stream all, std::shared_ptr<Exports> exports) : all_(std::move(all)), exports_(std::move(exports)) {}

  // All that the component emits to that stream. They commit before the trees that they are anchored in are acked.
  Stream Of(const std::string& component, const std::string& stream = kDefaultStream) const;

 private:
  Stream all_;
  std::shared_ptr<Exports> exports_;
};

// Lasts as long as its builder.
class Declarer {
 public:
  explicit Declarer(Component& component) : component_(component) {}

  Declarer DeclareStream(std::string stream, Fields fields) const;
  // For a bolt: each task gets a tick tuple this often. Ticks that were missed are not made up.
  Declarer TickEvery(std::chrono::milliseconds period) const;

  // For a bolt: each subscribes it to a stream of the component `from`.
  Declarer ShuffleGrouping(std::string from, std::string stream = kDefaultStream) const;
  Declarer FieldsGrouping(std::string from, Fields fields, std::string stream = kDefaultStream) const;
  Declarer PartialKeyGrouping(std::string from, Fields fields, std::string stream = kDefaultStream) const;
  Declarer AllGrouping(std::string from, std::string stream = kDefaultStream) const;
  Declarer GlobalGrouping(std::string from, std::string stream = kDefaultStream) const;
  Declarer DirectGrouping(std::string from, std::string stream = kDefaultStream) const;
  Declarer CustomGrouping(std::string from, Chooser choose, std::string stream = kDefaultStream) const;

 private:
  Component& component_;
};

// `out` names the fields of the default stream. Each task is a copy of the spout or bolt, made when the stream starts.
class TopologyBuilder {
 public:
  template <std::derived_from<Spout> S>
  Declarer SetSpout(std::string name, S spout, Fields out, size_t tasks = 1) {
    return Add(std::move(name), std::move(out), tasks, Copier<Spout>(std::move(spout)), nullptr);
  }

  template <std::derived_from<Bolt> B>
  Declarer SetBolt(std::string name, B bolt, Fields out, size_t tasks = 1) {
    return Add(std::move(name), std::move(out), tasks, nullptr, Copier<Bolt>(std::move(bolt)));
  }

  // A basic bolt, which may be mutable.
  Declarer SetBolt(std::string name, std::function<void(const Tuple&, BasicCollector&)> execute, Fields out,
                   size_t tasks = 1);

  // Adds all that has been set so far, as the stream `name`. What is wrong shows when the topology is compiled.
  Streams AddTo(Topology& topology, std::string name, const Options& options = {}) const;

 private:
  template <typename Base, typename T>
  static std::function<std::unique_ptr<Base>()> Copier(T original) {
    return [original = std::move(original)] { return std::make_unique<T>(original); };
  }

  Declarer Add(std::string name, Fields out, size_t tasks, std::function<std::unique_ptr<Spout>()> spout,
               std::function<std::unique_ptr<Bolt>()> bolt);

  std::vector<std::shared_ptr<Component>> components_;
};

}  // namespace trident::storm
