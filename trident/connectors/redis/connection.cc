#include "trident/connectors/redis/connection.h"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <system_error>

#include "absl/cleanup/cleanup.h"
#include "trident/text/message.h"

namespace trident::redis {
namespace {

constexpr int kCheckMilliseconds = 50;
constexpr timeval kConnectTime{.tv_sec = 2};

[[noreturn]] void Unavailable(std::string_view why) {
  throw Error(absl::StatusCode::kUnavailable, Cat("Redis: ", why));
}

// A transaction's errors are among its replies.
void CheckReply(const redisReply* reply) {
  constexpr std::array<std::string_view, 9> kPassing = {
      "LOADING", "BUSY", "MASTERDOWN", "READONLY", "OOM", "MISCONF", "NOREPLICAS", "TRYAGAIN", "ERR max number of"};
  std::ranges::for_each(ItemsOf(reply), CheckReply);
  if (reply->type != REDIS_REPLY_ERROR) return;
  // Of a command that it does not know, Redis repeats the arguments, which may be a password.
  const std::string_view text = TextOf(reply).substr(0, TextOf(reply).find(", with args"));
  if (std::ranges::any_of(kPassing, [&](std::string_view start) { return text.starts_with(start); })) Unavailable(text);
  throw Error(absl::StatusCode::kFailedPrecondition, Cat("Redis: ", text));
}

}  // namespace

Connection::Connection(const Address& address, const GiveUp& give_up)
    : give_up_(give_up), context_(redisConnectWithTimeout(address.host.c_str(), address.port, kConnectTime)) {
  if (context_ == nullptr) throw std::bad_alloc();
  if (context_->err != 0 || redisEnableKeepAlive(context_.get()) != REDIS_OK) Unavailable(context_->errstr);
  if (!address.user.empty()) {
    Ask({"AUTH", address.user, address.password});
  } else if (!address.password.empty()) {
    Ask({"AUTH", address.password});
  }
  if (!address.database.empty()) Ask({"SELECT", address.database});
  RefuseEviction();
}

void Connection::RefuseEviction() {
  const Reply reply = Ask({"INFO", "memory"});
  const auto says = [info = TextOf(reply.get())](std::string_view line) {
    return info.find(line) != std::string::npos;
  };
  if (says("\nmaxmemory:0\r") || !says("\nmaxmemory_policy:allkeys")) return;
  throw Error(absl::StatusCode::kFailedPrecondition,
              "Redis would drop states when it is full; set its maxmemory-policy to noeviction");
}

Reply Connection::Ask(std::span<const Command> commands) {
  for (const Command& command : commands) Send(command, &command != &commands.back());
  Reply reply;
  for (size_t due = commands.size(); due > 0; --due) CheckReply((reply = Receive()).get());
  return reply;
}

// hiredis's own writing could raise SIGPIPE, and could not be given up.
void Connection::Send(const Command& command, bool more) {
  std::vector<const char*> words(command.size());
  std::vector<size_t> sizes(command.size());
  std::ranges::transform(command, words.begin(), [](std::string_view word) { return word.empty() ? "" : word.data(); });
  std::ranges::transform(command, sizes.begin(), &std::string_view::size);
  char* bytes = nullptr;
  const int size = redisFormatCommandArgv(&bytes, static_cast<int>(words.size()), words.data(), sizes.data());
  const absl::Cleanup free = [bytes] { redisFreeCommand(bytes); };
  if (size < 0) throw Error(absl::StatusCode::kResourceExhausted, "the write is too large for Redis");
  for (std::string_view rest(bytes, size); !rest.empty();) {
    const ssize_t sent =
        send(context_->fd, rest.data(), rest.size(), MSG_NOSIGNAL | MSG_DONTWAIT | (more ? MSG_MORE : 0));
    if (sent >= 0) {
      rest.remove_prefix(sent);
    } else if (errno == EAGAIN) {
      Await(POLLOUT);
    } else {
      Unavailable(std::generic_category().message(errno));
    }
  }
}

Reply Connection::Receive() {
  void* reply = nullptr;
  while (redisGetReplyFromReader(context_.get(), &reply) == REDIS_OK) {
    if (reply != nullptr) return Reply(static_cast<redisReply*>(reply));
    Await(POLLIN);
    if (redisBufferRead(context_.get()) != REDIS_OK) break;
  }
  Unavailable(context_->errstr);
}

void Connection::Await(int16_t event) {
  for (pollfd socket{.fd = context_->fd, .events = event}; poll(&socket, 1, kCheckMilliseconds) <= 0;) {
    if (give_up_()) Unavailable("no answer");
  }
}

}  // namespace trident::redis
