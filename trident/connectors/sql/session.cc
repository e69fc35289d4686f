#include "trident/connectors/sql/session.h"

#include <map>
#include <mutex>

#include "trident/text/message.h"

namespace trident::sql {

std::shared_ptr<Session> Session::Of(const std::string& url, std::string_view writer) {
  static std::mutex mutex;
  static std::map<std::string, std::weak_ptr<Session>> sessions;
  const std::lock_guard lock(mutex);
  std::erase_if(sessions, [](const auto& entry) { return entry.second.expired(); });
  // A writer's first word names its stream.
  std::weak_ptr<Session>& known = sessions[Cat(writer.substr(0, writer.find(' ')), " ", url)];
  std::shared_ptr<Session> session = known.lock();
  if (session == nullptr) known = session = std::make_shared<Session>(url);
  return session;
}

Database& Session::Begin(bool trial) {
  if (begun_ == 0) {
    try {
      if (db_ != nullptr) db_->Begin(trial);
    } catch (const Error&) {
      // A server may close a connection that has been idle.
      if (!Alive()) db_ = nullptr;
      if (db_ != nullptr) throw;
    }
    if (db_ == nullptr) {
      db_ = Connect(url_, {.writes = true});
      db_->Begin(trial);
    }
  }
  ++begun_;
  return *db_;
}

void Session::Commit() {
  if (begun_ == 1) {
    try {
      db_->Run("COMMIT");
    } catch (const Error&) {
      in_doubt_ |= !Alive();
      throw;
    }
  }
  --begun_;
}

void Session::Abort() {
  if (std::exchange(begun_, 0) == 0) return;
  try {
    db_->Rollback();
  } catch (const Error&) {
    // The transaction has ended by itself, or with its connection.
  }
}

bool Session::Alive() try {
  db_->Run("SELECT 1");
  return true;
} catch (const Error&) {
  return false;
}

}  // namespace trident::sql
