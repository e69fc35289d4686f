#pragma once

#include <hiredis/hiredis.h>

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "trident/connectors/redis/url.h"
#include "trident/state/patience.h"

namespace trident::redis {

using Command = std::vector<std::string_view>;

struct Deleter {
  void operator()(redisReply* reply) const { freeReplyObject(reply); }
  void operator()(redisContext* context) const { redisFree(context); }
};

using Reply = std::unique_ptr<redisReply, Deleter>;

// Empty for nil.
inline std::string_view TextOf(const redisReply* reply) { return {reply->str, reply->len}; }
inline std::span<redisReply* const> ItemsOf(const redisReply* reply) { return {reply->element, reply->elements}; }

// For one thread at a time. It throws Error, which is UNAVAILABLE for what may pass, and is then good for nothing.
class Connection {
 public:
  // Logs in. `give_up` ends any wait, and outlives it.
  Connection(const Address& address, const GiveUp& give_up);

  // Sends the commands at once, and returns the reply to the last.
  Reply Ask(std::span<const Command> commands);
  Reply Ask(const Command& command) { return Ask({&command, 1}); }

 private:
  void Send(const Command& command, bool more);
  Reply Receive();
  void Await(int16_t event);
  void RefuseEviction();

  const GiveUp& give_up_;
  std::unique_ptr<redisContext, Deleter> context_;
};

}  // namespace trident::redis
