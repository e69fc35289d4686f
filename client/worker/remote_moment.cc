#include "client/worker/remote_moment.h"

#include <atomic>
#include <map>
#include <mutex>
#include <string>
#include <utility>

#include "client/worker/state_wire.h"

namespace drpc {
namespace {

uint32_t StateOf(std::string_view key) {
  uint32_t state = 0;
  for (const unsigned char byte : key.substr(0, sizeof state)) state = state << 8 | byte;
  return state;
}

class RemoteMoment final : public trident::Storage::Moment {
 public:
  RemoteMoment(std::shared_ptr<wire::Exchange> server, uint64_t id, bool newest)
      : server_(std::move(server)), id_(id), newest_(newest) {}

  ~RemoteMoment() override {
    if (!pinned_) return;
    v1::StateNote note;
    note.set_forget(id_);
    server_->Tell(std::move(note));
  }

  void Get(std::span<const std::string_view> keys,
           const std::function<void(size_t, std::string_view)>& found) const override {
    v1::StateNote note = Read(keys[0]);
    for (const std::string_view key : keys) wire::AddItem(key, *note.mutable_read()->mutable_keys());
    const v1::StateAnswer answer = server_->Ask(std::move(note));
    std::string_view items = answer.items();
    for (size_t index = 0; index < keys.size(); ++index) {
      if (const std::string_view value = wire::TakeItem(items); !value.empty()) found(index, value);
    }
  }

  void Scan(std::string_view first, std::string_view /*end*/,
            const std::function<bool(std::string_view, std::string_view)>& visit) const override {
    Cursor cursor = CursorAt(first);
    while (cursor.offset < cursor.page.items().size() || !cursor.page.last()) {
      std::string_view items = std::string_view(cursor.page.items()).substr(cursor.offset);
      if (items.empty()) {
        v1::StateNote note = Read(first);
        note.mutable_read()->set_cursor(cursor.id);
        cursor = {cursor.id, server_->Ask(std::move(note))};
        continue;
      }
      const std::string_view key = wire::TakeItem(items);
      if (!visit(key, wire::TakeItem(items))) {
        const std::lock_guard lock(mutex_);
        stopped_.emplace(std::string(key), std::move(cursor));
        return;
      }
      cursor.offset = cursor.page.items().size() - items.size();
    }
  }

 private:
  struct Cursor {
    uint64_t id = 0;
    v1::StateAnswer page;
    size_t offset = 0;
  };

  v1::StateNote Read(std::string_view key) const {
    pinned_ = true;
    v1::StateNote note;
    note.mutable_read()->set_moment(id_);
    note.mutable_read()->set_newest(newest_);
    note.mutable_read()->set_state(StateOf(key));
    return note;
  }

  Cursor CursorAt(std::string_view key) const {
    const std::lock_guard lock(mutex_);
    const auto found = stopped_.find(key);
    return found != stopped_.end() ? std::move(stopped_.extract(found).mapped()) : Cursor{++last_cursor_};
  }

  const std::shared_ptr<wire::Exchange> server_;
  const uint64_t id_;
  const bool newest_;
  mutable std::atomic<bool> pinned_ = false;

  mutable std::mutex mutex_;  // Guards these two.
  mutable std::multimap<std::string, Cursor, std::less<>> stopped_;
  mutable uint64_t last_cursor_ = 0;
};

}  // namespace

std::shared_ptr<const trident::Storage::Moment> NewRemoteMoment(std::shared_ptr<wire::Exchange> server, uint64_t id,
                                                                bool newest) {
  return std::make_shared<RemoteMoment>(std::move(server), id, newest);
}

}  // namespace drpc
