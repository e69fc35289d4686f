#include "trident/state/journal.h"

#include <endian.h>

#include <algorithm>
#include <array>

#include "trident/state/disk_format.h"
#include "trident/state/items.h"
#include "trident/state/trouble.h"
#include "trident/text/message.h"

namespace trident {
namespace {

// A commit that nobody waits for is written after this long, or once this much is waiting.
constexpr std::chrono::milliseconds kLinger(100);
constexpr size_t kLingeringBytes = size_t{32} << 20;

// The keys and values of one write.
class Encoder {
 public:
  void Add(uint32_t id, const Layer& layer) {
    ForEachChange(id, layer, [this](std::string_view key, std::string_view entry) {
      const size_t key_end = bytes_.append(key).size();
      ends_.emplace_back(key_end, bytes_.append(entry).size());
    });
  }

  std::vector<Storage::Change> Sorted() const {
    // Most comparisons end within the keys' first bytes, and so need not fetch the rest.
    struct Place {
      std::array<uint64_t, 2> head;
      size_t index;
    };
    std::vector<Place> places(ends_.size());
    for (size_t index = 0; index < places.size(); ++index) {
      const std::string_view key = At(index).key;
      auto& head = (places[index] = {{}, index}).head;
      key.copy(reinterpret_cast<char*>(head.data()), sizeof head);
      for (uint64_t& word : head) word = be64toh(word);
    }
    std::ranges::sort(places, [this](const Place& a, const Place& b) {
      if (a.head[0] != b.head[0]) return a.head[0] < b.head[0];
      return a.head[1] != b.head[1] ? a.head[1] < b.head[1] : At(a.index).key < At(b.index).key;
    });
    std::vector<Storage::Change> changes(places.size());
    std::ranges::transform(places, changes.begin(), [this](const Place& place) { return At(place.index); });
    return changes;
  }

 private:
  Storage::Change At(size_t index) const {
    const char* const bytes = bytes_.data();
    const auto [key_end, end] = ends_[index];
    Storage::Change change{{bytes + (index == 0 ? 0 : ends_[index - 1].second), bytes + key_end}};
    if (end > key_end) change.value.emplace(bytes + key_end, bytes + end);
    return change;
  }

  std::string bytes_;
  std::vector<std::pair<size_t, size_t>> ends_;
};

}  // namespace

Journal::~Journal() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
  }
  changed_.notify_one();
  if (thread_.joinable()) thread_.join();
}

void Journal::CheckHealth() const {
  const std::lock_guard lock(mutex_);
  if (!failure_.ok()) throw Error(failure_);
}

void Journal::Add(Store::Ticket ticket, std::vector<Write> writes, Commit commit,
                  std::shared_ptr<const Snapshot> after) {
  std::unique_lock lock(mutex_);
  if (!failure_.ok()) return;
  if (writes.empty() && !writing_ && next_.last == 0) {
    written_ = ticket;
    hooks_.publish(ticket, std::move(after));
    return;
  }
  for (Write& write : writes) {
    next_.bytes += write.layer != nullptr ? write.layer->bytes() : 0;
    next_.writes.push_back(std::move(write));
  }
  for (std::shared_ptr<StreamSink>& sink : commit.sinks) {
    if (std::ranges::count(next_.sinks, sink) == 0) next_.sinks.push_back(std::move(sink));
  }
  next_.after.swap(after);
  const bool first = std::exchange(next_.last, ticket) == 0;
  next_.urgent = next_.urgent || commit.urgent || next_.bytes > kLingeringBytes;
  if (!thread_.joinable()) thread_ = std::thread([this] { Serve(); });
  if (first || next_.urgent) changed_.notify_one();
}

void Journal::Await(Store::Ticket ticket, absl::AnyInvocable<void(absl::Status)> done, bool urgent) {
  std::unique_lock lock(mutex_);
  // While those before it are being told, it must not overtake them.
  if (writing_ || (ticket > written_ && failure_.ok())) {
    waiters_.emplace(ticket, std::move(done));
    if (urgent && next_.last != 0 && !std::exchange(next_.urgent, true)) changed_.notify_one();
    return;
  }
  absl::Status outcome = ticket <= written_ ? absl::OkStatus() : failure_;
  lock.unlock();
  done(std::move(outcome));
}

void Journal::Serve() {
  thread_id_ = std::this_thread::get_id();
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [this] { return next_.last != 0 || closing_; });
    if (next_.last == 0) return;
    changed_.wait_for(lock, kLinger, [this] { return next_.urgent || closing_; });
    Group group = std::exchange(next_, {});
    writing_ = true;
    lock.unlock();
    absl::Status outcome;
    try {
      Flush(group);
      hooks_.publish(group.last, std::move(group.after));
    } catch (...) {
      outcome = DiskFailure(std::string(CurrentFailure("").message()));
    }
    const Store::Ticket last = std::exchange(group, {}).last;
    lock.lock();
    if (outcome.ok()) {
      written_ = last;
    } else {
      failure_ = outcome;
      next_ = {};
    }
    while (!waiters_.empty() && (waiters_.begin()->first <= last || !outcome.ok())) {
      auto waiter = waiters_.extract(waiters_.begin());
      const bool written = waiter.key() <= written_;
      lock.unlock();
      waiter.mapped()(written ? absl::OkStatus() : outcome);
      waiter = {};
      lock.lock();
    }
    writing_ = false;
    lock.unlock();
    if (outcome.ok()) hooks_.tidy(last);
    lock.lock();
  }
}

void Journal::Flush(const Group& group) const {
  if (group.writes.empty()) return;
  for (const auto& sink : group.sinks) sink->Sync();
  std::map<uint32_t, std::pair<bool, Layers>> states;
  for (const Write& write : group.writes) {
    auto& [cleared, layers] = states[write.id];
    cleared = cleared || write.cleared;
    if (write.cleared) layers.clear();
    if (write.layer != nullptr) layers.push_back(write.layer);
  }
  std::vector<std::pair<std::string, std::string>> ranges;
  Encoder encoder;
  for (const auto& [id, state] : states) {
    const auto& [cleared, layers] = state;
    if (cleared) ranges.push_back(disk::RangeOf(id));
    if (!layers.empty()) encoder.Add(id, layers.size() == 1 ? *layers[0] : *Merge(layers, false, 0, collide_));
  }
  storage_->Write(ranges, encoder.Sorted());
}

}  // namespace trident
