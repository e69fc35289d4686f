#include <rocksdb/compaction_filter.h>
#include <rocksdb/db.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/sst_file_writer.h>
#include <rocksdb/table.h>
#include <rocksdb/utilities/checkpoint.h>
#include <rocksdb/write_batch.h>

#include <algorithm>

#include "absl/time/clock.h"
#include "trident/state/disk_format.h"
#include "trident/store.h"
#include "trident/text/log.h"
#include "trident/text/message.h"

namespace trident {
namespace {

constexpr size_t kBlockCacheBytes = size_t{256} << 20;
// From this many changes, a write goes straight into a table file, and so passes by the log and the memtable.
constexpr size_t kIngestedFrom = 100'000;

void Check(const rocksdb::Status& status) {
  if (!status.ok())
    throw Error(status.IsCorruption() ? absl::StatusCode::kDataLoss : absl::StatusCode::kUnavailable,
                status.ToString());
}

class DropExpired final : public rocksdb::CompactionFilter {
 public:
  const char* Name() const override { return "drpc.DropExpired"; }
  bool Filter(int /*level*/, const rocksdb::Slice& /*key*/, const rocksdb::Slice& value, std::string* /*new_value*/,
              bool* /*changed*/) const override try {
    return HasExpired(disk::ExpiryOf(value.ToStringView()), absl::ToUnixMillis(absl::Now()));
  } catch (const Error&) {
    return false;
  }
};

// Debian's build asserts that no file is written again after a failure. On a full disk its own log file would be, and
// so would its log of writes when it tried to recover, which would end the process.
class ErrorsToOurLog final : public rocksdb::Logger {
 public:
  ErrorsToOurLog() : Logger(rocksdb::ERROR_LEVEL) {}

  using Logger::Logv;
  void Logv(const char* format, va_list arguments) override {
    std::array<char, 1024> line{};
    std::vsnprintf(line.data(), line.size(), format, arguments);
    Log(Cat("RocksDB: ", line.data()));
  }
};

class NoRecovery final : public rocksdb::EventListener {
 public:
  void OnErrorRecoveryBegin(rocksdb::BackgroundErrorReason /*reason*/, rocksdb::Status /*error*/,
                            bool* recover) override {
    *recover = false;
  }
};

rocksdb::Options OptionsOfStates() {
  static const auto* const drop_expired = new DropExpired;
  static const auto* const cache = new std::shared_ptr(rocksdb::NewLRUCache(kBlockCacheBytes));
  rocksdb::BlockBasedTableOptions table;
  table.block_cache = *cache;
  table.filter_policy.reset(rocksdb::NewBloomFilterPolicy(10));
  table.data_block_index_type = rocksdb::BlockBasedTableOptions::kDataBlockBinaryAndHash;

  rocksdb::Options options;
  options.create_if_missing = true;
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
  options.compaction_filter = drop_expired;
  options.compression = rocksdb::kLZ4Compression;
  options.level_compaction_dynamic_level_bytes = true;
  // A large write is a file of its own, and far smaller than a memtable. Level 0 is compacted by its size too.
  options.level0_file_num_compaction_trigger = 16;
  options.level0_slowdown_writes_trigger = 40;
  options.level0_stop_writes_trigger = 56;
  options.memtable_whole_key_filtering = true;
  options.memtable_prefix_bloom_size_ratio = 0.02;
  options.allow_concurrent_memtable_write = false;
  // A write that a crash tore was never acknowledged. The default would also drop, in silence, all that follows damage.
  options.wal_recovery_mode = rocksdb::WALRecoveryMode::kTolerateCorruptedTailRecords;
  // An idle store takes no disk ahead of need, and wakes no thread.
  options.allow_fallocate = false;
  options.stats_dump_period_sec = options.stats_persist_period_sec = 0;
  options.max_file_opening_threads = 1;
  options.max_open_files = 256;
  options.info_log = std::make_shared<ErrorsToOurLog>();
  options.listeners.push_back(std::make_shared<NoRecovery>());
  return options;
}

class RocksMoment final : public Storage::Moment {
 public:
  explicit RocksMoment(std::shared_ptr<rocksdb::DB> db) : db_(std::move(db)) { options_.snapshot = db_->GetSnapshot(); }
  ~RocksMoment() override { db_->ReleaseSnapshot(options_.snapshot); }

  void Get(std::span<const std::string_view> keys,
           const std::function<void(size_t, std::string_view)>& found) const override {
    const std::vector<rocksdb::Slice> wanted(keys.begin(), keys.end());
    std::vector<rocksdb::PinnableSlice> values(keys.size());
    std::vector<rocksdb::Status> statuses(keys.size());
    db_->MultiGet(options_, db_->DefaultColumnFamily(), keys.size(), wanted.data(), values.data(), statuses.data());
    for (size_t i = 0; i < keys.size(); ++i) {
      if (statuses[i].IsNotFound()) continue;
      Check(statuses[i]);
      found(i, values[i].ToStringView());
    }
  }

  void Scan(std::string_view first, std::string_view end,
            const std::function<bool(std::string_view, std::string_view)>& visit) const override {
    const rocksdb::Slice bound(end);
    rocksdb::ReadOptions options = options_;
    options.iterate_upper_bound = &bound;
    options.fill_cache = false;
    const std::unique_ptr<rocksdb::Iterator> entry(db_->NewIterator(options));
    entry->Seek(first);
    while (entry->Valid() && visit(entry->key().ToStringView(), entry->value().ToStringView())) entry->Next();
    Check(entry->status());
  }

 private:
  std::shared_ptr<rocksdb::DB> db_;
  rocksdb::ReadOptions options_;
};

// Adds the changes to a write batch or a table file.
void AddTo(auto& target, std::span<const Storage::Change> changes) {
  // Once they are sorted, their bytes lie in no order.
  constexpr size_t kAhead = 16;
  for (size_t index = 0; const auto& [key, value] : changes) {
    __builtin_prefetch(changes[std::min(index++ + kAhead, changes.size() - 1)].key.data());
    Check(value ? target.Put(key, *value) : target.Delete(key));
  }
}

class RocksStorage final : public Storage {
 public:
  explicit RocksStorage(rocksdb::DB* db) : db_(db) {}

  std::shared_ptr<const Moment> Now() override { return std::make_shared<RocksMoment>(db_); }

  void Write(std::span<const std::pair<std::string, std::string>> ranges, std::span<const Change> changes) override {
    if (ranges.empty() && changes.size() >= kIngestedFrom) return Ingest(changes);
    rocksdb::WriteBatch batch;
    for (const auto& [first, end] : ranges) Check(batch.DeleteRange(first, end));
    AddTo(batch, changes);
    rocksdb::WriteOptions options;
    options.sync = true;
    Check(db_->Write(options, &batch));
  }

  void CopyTo(const std::filesystem::path& folder) override {
    rocksdb::Checkpoint* made = nullptr;
    Check(rocksdb::Checkpoint::Create(db_.get(), &made));
    Check(std::unique_ptr<rocksdb::Checkpoint>(made)->CreateCheckpoint(folder));
  }

 private:
  // As atomic and as durable as a synced batch: the file is synced, and then the manifest that names it.
  void Ingest(std::span<const Change> changes) {
    const std::string path = db_->GetName() + "/incoming.tmp";
    // One that a crash has left may be a second name of a file that is in use, so it must not be written over.
    std::filesystem::remove(path);
    rocksdb::SstFileWriter file(rocksdb::EnvOptions(), db_->GetOptions(), nullptr, false);
    Check(file.Open(path));
    AddTo(file, changes);
    Check(file.Finish());
    Check(db_->IngestExternalFile({path}, {.move_files = true, .write_global_seqno = false}));
  }

  std::shared_ptr<rocksdb::DB> db_;
};

}  // namespace

std::unique_ptr<Storage> OpenRocksDb(const std::filesystem::path& folder) {
  // RocksDB makes only the last folder of a path, and reports it if this fails.
  std::error_code ignored;
  std::filesystem::create_directories(folder, ignored);
  rocksdb::DB* db = nullptr;
  if (const rocksdb::Status opened = rocksdb::DB::Open(OptionsOfStates(), folder, &db); !opened.ok()) {
    throw Error(absl::StatusCode::kFailedPrecondition,
                Cat("cannot open the state in ", folder.string(), ": ", opened.ToString()));
  }
  return std::make_unique<RocksStorage>(db);
}

}  // namespace trident
