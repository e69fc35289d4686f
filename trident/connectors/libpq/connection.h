#pragma once

#include <functional>
#include <memory>
#include <string>

#include "trident/connectors/libpq/libpq.h"
#include "trident/error.h"

namespace trident::sql {

struct PqDeleter {
  void operator()(PGresult* result) const { Pq().clear(result); }
  void operator()(PGconn* connection) const { Pq().finish(connection); }
};

using PqResult = std::unique_ptr<PGresult, PqDeleter>;

// Throws Error for one that libpq would misread.
bool IsPostgresUrl(const std::string& url);

// For one thread at a time. It throws Error, which never quotes the URL: INVALID_ARGUMENT for a value that is refused,
// UNAVAILABLE for what may pass, NOT_FOUND for a missing table, and else FAILED_PRECONDITION.
class PqConnection {
 public:
  // `waiting` is called now and then while an answer is late, and may throw to end the wait.
  PqConnection(const std::string& url, int connect_seconds, std::function<void()> waiting);

  PGconn* get() const { return connection_.get(); }
  // Throws libpq's own complaint unless `connected`.
  void Check(bool connected) const;

  // The next result that is due, or null.
  PqResult Receive();
  // Takes all results that are due after `last`, and returns the last or throws the first error.
  PqResult Last(PqResult last = nullptr);
  PqResult RunAll(const std::string& statements);

 private:
  std::function<void()> waiting_;
  std::unique_ptr<PGconn, PqDeleter> connection_;
};

}  // namespace trident::sql
