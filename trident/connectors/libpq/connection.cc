#include "trident/connectors/libpq/connection.h"

#include <poll.h>

#include <algorithm>
#include <array>

#include "trident/text/message.h"

namespace trident::sql {
namespace {

using absl::StatusCode;

constexpr int kCheckMilliseconds = 50;

// By SQLSTATE, or by its class.
StatusCode CodeOf(std::string_view state) {
  const auto among = [&](std::initializer_list<std::string_view> starts) {
    return std::ranges::any_of(starts, [&](std::string_view start) { return state.starts_with(start); });
  };
  if (among({"22", "23", "44", "54000", "P0001"})) return StatusCode::kInvalidArgument;
  if (state.empty() || among({"08", "25P03", "40", "53", "55P03", "57", "58"})) return StatusCode::kUnavailable;
  return state == "42P01" ? StatusCode::kNotFound : StatusCode::kFailedPrecondition;
}

}  // namespace

bool IsPostgresUrl(const std::string& url) {
  if (!url.starts_with("postgresql://") && !url.starts_with("postgres://")) return false;
  // libpq would take a part of such a password for a host or a port, and name that in its errors.
  const size_t at = url.rfind('@');
  if (at != std::string::npos && url.find_first_of("@/?", url.find("//") + 2) != at) {
    throw Error("`url` is ambiguous: within a name or a password, write @ as %40, / as %2F and ? as %3F");
  }
  return true;
}

PqConnection::PqConnection(const std::string& url, int connect_seconds, std::function<void()> waiting)
    : waiting_(std::move(waiting)) {
  // libpq's own complaint would quote the URL.
  PQconninfoOption* const options = Pq().conninfoParse(url.c_str(), nullptr);
  if (options == nullptr) {
    throw Error(StatusCode::kFailedPrecondition,
                "`url` is not a valid PostgreSQL URL; check its options, and write % as %25 and & as %26");
  }
  Pq().conninfoFree(options);
  // The URL overrides what comes before it.
  constexpr std::array<const char*, 6> kKeys = {"connect_timeout", "keepalives_idle", "fallback_application_name",
                                                "dbname", "client_encoding"};
  const std::string seconds = std::to_string(connect_seconds);
  const std::array<const char*, 6> values = {seconds.c_str(), "30", "drpc", url.c_str(), "UTF8"};
  connection_.reset(Pq().connectdbParams(kKeys.data(), values.data(), 1));
  Check(Pq().status(get()) == CONNECTION_OK);
  Pq().setNoticeProcessor(get(), [](void* /*unused*/, const char* /*notice*/) {}, nullptr);
}

void PqConnection::Check(bool connected) const {
  if (connected) return;
  const std::string_view message = Pq().errorMessage(get());
  throw Error(StatusCode::kUnavailable, Cat("PostgreSQL: ", message.substr(0, message.find('\n'))));
}

PqResult PqConnection::Receive() {
  // Only a connection that does not block has anything left to send.
  for (int unsent = 0; (unsent = Pq().flush(get())) != 0 || Pq().isBusy(get()) != 0;) {
    Check(unsent >= 0);
    pollfd socket{.fd = Pq().socket(get()), .events = static_cast<int16_t>(unsent != 0 ? POLLIN | POLLOUT : POLLIN)};
    if (poll(&socket, 1, kCheckMilliseconds) > 0) {
      Check(Pq().consumeInput(get()) == 1);
    } else {
      waiting_();
    }
  }
  return PqResult(Pq().getResult(get()));
}

PqResult PqConnection::Last(PqResult last) {
  const auto failed = [&] { return last != nullptr && Pq().resultStatus(last.get()) == PGRES_FATAL_ERROR; };
  while (PqResult next = Receive()) {
    if (!failed()) last = std::move(next);
    if (Pq().resultStatus(last.get()) == PGRES_COPY_IN) break;
  }
  if (!failed()) return last;
  const auto field = [&](int code) -> std::string_view {
    const char* text = Pq().resultErrorField(last.get(), code);
    return text != nullptr ? text : "";
  };
  Check(!field(PG_DIAG_MESSAGE_PRIMARY).empty());
  const std::string_view detail = field(PG_DIAG_MESSAGE_DETAIL);
  // The context counts lines within one COPY, which would mislead, and then names the column.
  const std::string_view context = field(PG_DIAG_CONTEXT);
  const std::string_view column = context.substr(std::min(context.find(", column "), context.size()));
  throw Error(CodeOf(field(PG_DIAG_SQLSTATE)),
              Cat("PostgreSQL: ", field(PG_DIAG_MESSAGE_PRIMARY), column.substr(0, column.find(':')),
                  detail.empty() ? "" : "; ", detail));
}

PqResult PqConnection::RunAll(const std::string& statements) {
  Check(Pq().sendQuery(get(), statements.c_str()) == 1);
  return Last();
}

}  // namespace trident::sql
