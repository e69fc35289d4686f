#include "trident/topology_file/options.h"

#include "trident/error.h"
#include "trident/topology_file/shared_stores.h"

namespace trident::yaml {
namespace {

std::shared_ptr<const SharedStore> ReadSharedStore(const std::string& type, const Setting& url,
                                                   const std::string& name) {
  const std::string& text = url.Text();
  try {
    return SharedStoreOf(type, text, name);
  } catch (const Error& error) {
    url.node().Fail(error.what());
  }
}

void ReadOnError(const Setting& setting, const FileContext& context, OnError& on_error) {
  const auto then = [](const Setting& word) { return static_cast<OnError::Then>(word.OneOf("choice")); };
  if (setting.node().kind == Node::Kind::kScalar) {
    on_error.then = then(setting);
    return;
  }
  const Settings settings(setting);
  if (const auto retries = settings.Find("retries")) on_error.retries = retries->Count();
  if (const auto wait = settings.Find("wait")) on_error.first_wait = wait->Milliseconds();
  if (const auto choice = settings.Find("then")) on_error.then = then(*choice);
  const std::optional<Setting> dead_letters = settings.Find("dead_letters");
  if (!dead_letters) return;
  if (on_error.then != OnError::Then::kSkip) dead_letters->node().Fail("`dead_letters` needs `then: skip`");
  on_error.dead_letters = ReadSink(*dead_letters, context);
}

Shape OnErrorShape() {
  const Shape then = shape::Choice({"suspend", "skip", "fail"});
  const Shape sink = shape::Named("sink", [] { return shape::Typed(SinkTypes()); });
  return shape::Either({then, shape::Map({
                                  {"retries", shape::Count(), "How often to try a batch again"},
                                  {"wait", shape::Duration(), "Before the first retry"},
                                  {"then", then, "What to do once the retries are used up"},
                                  {"dead_letters", sink, "Where skipped rows go"},
                              })});
}

}  // namespace

Keys StateOptionKeys() {
  const Key ttl{"ttl", shape::Duration(), "How long an entry lasts after it was written"};
  std::vector<std::string> types = SharedStoreTypes();
  types.insert(types.begin(), {"embedded", "memory"});
  const Shape type = shape::Choice(types);
  const Shape store = shape::Map({
      {"type", type, "The kind of store [embedded]"},
      {"url", shape::Text(), "Where Redis or PostgreSQL is"},
      {"name", shape::Text(), "Those who give the same name share their states there [the deployment's]"},
      ttl,
  });
  return {{"store", shape::Either({type, store}), "Where the state is kept [embedded]"}, ttl};
}

Keys DeliveryKeys() {
  return {
      {"guarantee", shape::Choice({"exactly_once", "at_least_once", "none"}), "How often a row counts [exactly_once]"},
      {"on_error", OnErrorShape(), "What to do when a batch fails"},
  };
}

Keys StreamOptionKeys() {
  const Shape batch = shape::Map({{"max_rows", shape::Count(), "The most rows in a batch"},
                                  {"max_wait", shape::Duration(), "How long a batch waits to be filled"}});
  return DeliveryKeys() + Keys{{"batch", batch, "The size of batches"}};
}

StateOptions ReadStateOptions(const Settings& state) {
  StateOptions options;
  std::optional<Setting> type = state.Find("store");
  std::optional<Setting> ttl = state.Find("ttl");
  std::optional<Setting> url;
  std::optional<Setting> name;
  if (type && type->node().kind != Node::Kind::kScalar) {
    const Settings store(*type);
    if (ttl && store.Find("ttl")) store.Fail("`ttl` is given twice");
    if (!ttl) ttl = store.Find("ttl");
    type = store.Find("type");
    url = store.Find("url");
    name = store.Find("name");
  }
  if (type) type->OneOf("store");
  const std::string kind = type ? type->Text() : "embedded";
  options.memory = kind == "memory";
  if (kind != "embedded" && !options.memory) {
    if (!url) type->node().Fail("this store needs a `url`, as in `store: {type: redis, url: \"redis://HOST\"}`");
    options.shared = ReadSharedStore(kind, *url, name ? name->Text() : "");
  } else if (const std::optional<Setting>& stray = url ? url : name) {
    stray->node().Fail("`url` and `name` are for the stores redis and postgres");
  }
  if (ttl) options.ttl = std::chrono::ceil<std::chrono::milliseconds>(ttl->Duration());
  return options;
}

StreamOptions ReadStreamOptions(const Settings& stream, const FileContext& context, StreamOptions defaults) {
  StreamOptions options = std::move(defaults);
  if (const auto guarantee = stream.Find("guarantee")) {
    options.guarantee = static_cast<Guarantee>(guarantee->OneOf("guarantee"));
  }
  if (const auto on_error = stream.Find("on_error")) ReadOnError(*on_error, context, options.on_error);
  if (const auto batch = stream.Find("batch")) {
    const Settings settings(*batch);
    if (const auto rows = settings.Find("max_rows")) options.max_rows = rows->Count();
    if (const auto wait = settings.Find("max_wait")) options.max_wait = wait->Milliseconds();
  }
  return options;
}

}  // namespace trident::yaml
