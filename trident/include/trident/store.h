// Where states are kept.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace trident {

// An ordered map of bytes on disk. Safe to share between threads. It fails by throwing Error.
class Storage {
 public:
  // The whole map as it once was. It may outlive the Storage.
  class Moment {
   public:
    virtual ~Moment() = default;

    // Calls `found` for each of the keys that is present, with its index.
    virtual void Get(std::span<const std::string_view> keys,
                     const std::function<void(size_t index, std::string_view value)>& found) const = 0;
    // Visits the keys from `first` up to but not including `end`, in order, while `visit` returns true.
    virtual void Scan(std::string_view first, std::string_view end,
                      const std::function<bool(std::string_view key, std::string_view value)>& visit) const = 0;
  };

  struct Change {
    std::string_view key;
    // None deletes the key.
    std::optional<std::string_view> value;
  };

  virtual ~Storage() = default;

  virtual std::shared_ptr<const Moment> Now() = 0;
  // Deletes the ranges of keys and then makes the changes, which are sorted, as one act that is synced when it returns.
  virtual void Write(std::span<const std::pair<std::string, std::string>> ranges, std::span<const Change> changes) = 0;
  // Copies the map as it is now to a new folder, from which it can be opened.
  virtual void CopyTo(const std::filesystem::path& folder) = 0;
};

class SharedDatabase;

// A database in which several servers keep the same states. See RedisStore and PostgresStore.
struct SharedStore {
  bool SameAs(const SharedStore& other) const { return type == other.type && url == other.url && name == other.name; }

  // "redis" or "postgres".
  std::string type;
  // It may hold a password, and is never shown.
  std::string url;
  // Those who give the same name share their states. By default it is StoreOptions::name.
  std::string name;
  // Makes a connection to the states of that name. Throws Error.
  std::function<std::unique_ptr<SharedDatabase>(const std::string& name)> connect;
};

// These throw Error for a bad URL, and connect to nothing yet. Link drpc::redis_store or drpc::postgres_store.
std::shared_ptr<const SharedStore> RedisStore(std::string url, std::string name = "");
std::shared_ptr<const SharedStore> PostgresStore(std::string url, std::string name = "");

// The states of one deployment, with its streams' positions and open windows. Its versions share it.
class Store;

struct StoreOptions {
  // Called when a durable state is first needed. Without it, all is kept in memory.
  std::function<std::unique_ptr<Storage>()> open_storage;
  // How much of the durable states is also kept in memory.
  size_t cache_bytes = size_t{1} << 30;
  // For tests, as in EngineOptions.
  bool collide_hashes = false;
  // The deployment's. Without one, a state that asks for a shared store is kept here like any other.
  std::string name;
};

std::shared_ptr<Store> NewStore(StoreOptions options = {});

// RocksDB in `folder`, which is made if it is missing. Link drpc::rocks. Throws Error.
std::unique_ptr<Storage> OpenRocksDb(const std::filesystem::path& folder);

}  // namespace trident
