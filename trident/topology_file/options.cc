#include "trident/topology_file/options.h"

namespace trident::yaml {
namespace {

void ReadOnError(const Setting& setting, const FileContext& context, OnError& on_error) {
  const auto then = [](const Setting& word) {
    return static_cast<OnError::Then>(word.OneOf("choice", {"suspend", "skip", "fail"}));
  };
  if (setting.node().kind == Node::Kind::kScalar) {
    on_error.then = then(setting);
    return;
  }
  const Settings settings(setting, {"retries", "wait", "then", "dead_letters"});
  if (const auto retries = settings.Find("retries")) on_error.retries = retries->Count();
  if (const auto wait = settings.Find("wait")) on_error.first_wait = wait->Milliseconds();
  if (const auto choice = settings.Find("then")) on_error.then = then(*choice);
  const std::optional<Setting> dead_letters = settings.Find("dead_letters");
  if (!dead_letters) return;
  if (on_error.then != OnError::Then::kSkip) dead_letters->node().Fail("`dead_letters` needs `then: skip`");
  on_error.dead_letters = ReadSink(*dead_letters, context);
}

}  // namespace

StateOptions ReadStateOptions(const Settings& state) {
  StateOptions options;
  std::optional<Setting> type = state.Find("store");
  std::optional<Setting> ttl = state.Find("ttl");
  if (type && type->node().kind != Node::Kind::kScalar) {
    const Settings store(*type, {"type", "ttl"});
    if (ttl && store.Find("ttl")) store.Fail("`ttl` is given twice");
    if (!ttl) ttl = store.Find("ttl");
    type = store.Find("type");
  }
  if (type) options.memory = type->OneOf("store", {"embedded", "memory"}) == 1;
  if (ttl) options.ttl = std::chrono::ceil<std::chrono::milliseconds>(ttl->Duration());
  return options;
}

StreamOptions ReadStreamOptions(const Settings& stream, const FileContext& context, StreamOptions defaults) {
  StreamOptions options = std::move(defaults);
  if (const auto guarantee = stream.Find("guarantee")) {
    options.guarantee =
        static_cast<Guarantee>(guarantee->OneOf("guarantee", {"exactly_once", "at_least_once", "none"}));
  }
  if (const auto on_error = stream.Find("on_error")) ReadOnError(*on_error, context, options.on_error);
  if (const auto batch = stream.Find("batch")) {
    const Settings settings(*batch, {"max_rows", "max_wait"});
    if (const auto rows = settings.Find("max_rows")) options.max_rows = rows->Count();
    if (const auto wait = settings.Find("max_wait")) options.max_wait = wait->Milliseconds();
  }
  return options;
}

}  // namespace trident::yaml
