#include "trident/state/shared/moment.h"

#include <algorithm>

#include "trident/state/disk_format.h"

namespace trident {
namespace {

using Wanted = SharedDatabase::Wanted;

constexpr size_t kMostLoneKeys = 64;

class TableMoment final : public Storage::Moment {
 public:
  TableMoment(std::shared_ptr<SharedMoment> moment, std::string table)
      : moment_(std::move(moment)), table_(std::move(table)) {}

  void Get(std::span<const std::string_view> keys,
           const std::function<void(size_t, std::string_view)>& found) const override {
    Wanted wanted{table_, {keys.begin(), keys.end()}};
    for (std::string_view& key : wanted.keys) key.remove_prefix(disk::kIdBytes);
    const std::vector<std::string> values = moment_->Get({&wanted, 1});
    for (size_t index = 0; index < values.size(); ++index) {
      if (!values[index].empty()) found(index, values[index]);
    }
  }

  // The keys come in no order. In place of the state's id they have that of the scan, by which it goes on.
  void Scan(std::string_view first, std::string_view /*end*/,
            const std::function<bool(std::string_view, std::string_view)>& visit) const override {
    Scanning scan = Resume(first.substr(0, disk::kIdBytes));
    for (std::string key; !scan.page.empty() || !scan.cursor.ended;) {
      if (scan.page.empty()) {
        scan.page = moment_->Next(table_, scan.cursor);
      } else if (visit(key.assign(scan.id).append(scan.page.back().first), scan.page.back().second)) {
        scan.page.pop_back();
      } else {
        const std::lock_guard lock(mutex_);
        stopped_.emplace(key.substr(0, disk::kIdBytes), std::move(scan));
        return;
      }
    }
  }

 private:
  struct Scanning {
    std::string id;
    SharedMoment::Cursor cursor;
    SharedDatabase::Entries page;
  };

  Scanning Resume(std::string_view id) const {
    const std::lock_guard lock(mutex_);
    auto stopped = stopped_.extract(std::string(id));
    return stopped.empty() ? Scanning{disk::RangeOf(++scans_).first} : std::move(stopped.mapped());
  }

  const std::shared_ptr<SharedMoment> moment_;
  const std::string table_;
  mutable std::mutex mutex_;  // Guards these two.
  mutable std::map<std::string, Scanning> stopped_;
  mutable uint32_t scans_ = 0;
};

}  // namespace

void SharedMoment::PinTo(std::shared_ptr<EntryCache> cache, EntryCache::Mark mark) {
  cache_ = std::move(cache);
  mark_ = mark;
  past_.emplace(mark.head);
}

std::shared_ptr<const Storage::Moment> SharedMoment::Of(std::string table) {
  return std::make_shared<TableMoment>(shared_from_this(), std::move(table));
}

std::vector<std::string> SharedMoment::Get(std::span<const Wanted> wanted) {
  const std::lock_guard lock(mutex_);
  std::optional<EntryCache::Key> lone;
  if (wanted.size() == 1 && wanted[0].keys.size() == 1) lone.emplace(wanted[0].table, wanted[0].keys[0]);
  if (const auto found = lone ? lone_.find(*lone) : lone_.end(); found != lone_.end()) return {found->second};
  std::vector<std::optional<std::string>> known;
  for (const Wanted& of_table : wanted) {
    known.resize(known.size() + of_table.keys.size());
    if (cache_ != nullptr) cache_->Find(mark_, of_table, std::span(known).last(of_table.keys.size()));
  }
  Fetch(wanted, known);
  std::vector<std::string> values;
  values.reserve(known.size());
  for (std::optional<std::string>& value : known) values.push_back(std::move(value).value_or(""));
  if (lone && lone_.size() < kMostLoneKeys) lone_.emplace(*std::move(lone), values[0]);
  return values;
}

void SharedMoment::Fetch(std::span<const Wanted> wanted, std::span<std::optional<std::string>> values) {
  std::vector<Wanted> missing;
  std::vector<size_t> places;
  for (size_t place = 0; const Wanted& of_table : wanted) {
    Wanted some{of_table.table};
    for (const std::string_view key : of_table.keys) {
      if (values[place++]) continue;
      some.keys.push_back(key);
      places.push_back(place - 1);
    }
    if (!some.keys.empty()) missing.push_back(std::move(some));
  }
  if (missing.empty()) return;
  const std::set<EntryCache::Key> usual = cache_ != nullptr ? cache_->TakeUsual() : std::set<EntryCache::Key>();
  for (const auto& [table, key] : usual) missing.push_back({table, {key}});

  const GiveUp give_up = Patience();
  SharedDatabase::Answer answer =
      link_->Use(Link::As::kReader, give_up, [&](SharedDatabase& database) { return database.Read(missing); });
  CatchUp(answer.head, Link::As::kReader, give_up);
  std::vector<EntryCache::Seen> seen;
  for (size_t item = 0; const Wanted& of_table : missing) {
    const Past::Table& past = past_->Of(of_table.table);
    for (const std::string_view key : of_table.keys) {
      std::string& value = answer.items[item++];
      const std::string* const then = past.Find(key);
      if (then != nullptr) value = *then;
      if (cache_ != nullptr)
        seen.push_back({of_table.table, key, value, (then != nullptr ? mark_.head : answer.head).version});
    }
  }
  if (cache_ != nullptr) cache_->Add(mark_, seen);
  for (size_t item = 0; item < places.size(); ++item) values[places[item]] = std::move(answer.items[item]);
}

SharedDatabase::Entries SharedMoment::Next(std::string_view table, Cursor& cursor) {
  const std::lock_guard lock(mutex_);
  const GiveUp give_up = Patience();
  SharedDatabase::Answer answer = link_->Use(
      Link::As::kReader, give_up, [&](SharedDatabase& database) { return database.Scan(table, cursor.place); });
  CatchUp(answer.head, Link::As::kReader, give_up);
  const Past::Table& past = past_->Of(table);
  SharedDatabase::Entries entries;
  const auto give = [&](const std::string& key, const std::string& value) {
    if (value.empty() || !cursor.given.emplace(absl::HashOf(key), std::hash<std::string>()(key)).second) return;
    entries.emplace_back(key, value);
  };
  for (size_t item = 0; item < answer.items.size(); item += 2) {
    const std::string* const then = past.Find(answer.items[item]);
    give(answer.items[item], then != nullptr ? *then : answer.items[item + 1]);
  }
  cursor.place = std::move(answer.cursor);
  cursor.ended = cursor.place.empty();
  // Those that were deleted before the scan had come to them.
  if (cursor.ended) std::ranges::for_each(past.values, [&](const auto& entry) { give(entry.first, entry.second); });
  return entries;
}

void SharedMoment::CatchUp(SharedDatabase::Head head, Link::As as, const GiveUp& give_up) {
  read_at_ = std::chrono::steady_clock::now();
  if (!past_) past_.emplace(head);
  if (past_->known() == head) return;
  const auto undos = [&](SharedDatabase& database) { return database.Undos(past_->known().version, head.version); };
  past_->Learn(link_->Use(as, give_up, undos), head);
}

void SharedMoment::KeepAlive(const GiveUp& give_up) {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock || !past_ || std::chrono::steady_clock::now() < read_at_ + SharedDatabase::kUndoTime / 5) return;
  const auto head = [](SharedDatabase& database) { return database.Read({}).head; };
  CatchUp(link_->Use(Link::As::kOwner, give_up, head), Link::As::kOwner, give_up);
}

}  // namespace trident
