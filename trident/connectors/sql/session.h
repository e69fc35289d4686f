#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "trident/connectors/sql/database.h"

namespace trident::sql {

// The connection that the sinks of one stream share, with one transaction for each batch. On connections of their own
// they would wait for each other's locks for ever. For one thread at a time.
class Session {
 public:
  // `writer` is that of BatchInfo.
  static std::shared_ptr<Session> Of(const std::string& url, std::string_view writer);

  explicit Session(std::string url) : url_(std::move(url)) {}

  // The first sink to begin starts the transaction, and the last to commit ends it. One that aborts does so for all.
  Database& Begin(bool trial);
  void Commit();
  void Abort();

  Database& db() const { return *db_; }
  // Whether a connection has ever been lost during a commit, which may or may not have happened.
  bool in_doubt() const { return in_doubt_; }

 private:
  bool Alive();

  std::string url_;
  std::unique_ptr<Database> db_;
  size_t begun_ = 0;
  bool in_doubt_ = false;
};

}  // namespace trident::sql
