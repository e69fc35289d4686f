#include "trident/connectors/kafka/settings.h"

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "trident/text/message.h"
#include "trident/text/secrets.h"

namespace trident::kafka {
namespace {

constexpr size_t kLongestTopic = 249;

struct Refusal {
  std::string_view property;
  std::string_view why;
};

constexpr std::string_view kRunsCode = "it would run code in the server";
constexpr std::string_view kPositions = "positions are kept with the state; see `start`";
constexpr std::string_view kGuarantee = "the stream's `guarantee` decides that";
constexpr std::array kRefusals = std::to_array<Refusal>({
    {"acks", kGuarantee},
    {"auto.commit.enable", kPositions},
    {"auto.offset.reset", kPositions},
    {"bootstrap.servers", "give `brokers`"},
    {"delivery.report.only.error", kGuarantee},
    {"enable.auto.commit", kPositions},
    {"enable.auto.offset.store", kPositions},
    {"enable.idempotence", kGuarantee},
    {"enable.partition.eof", kPositions},
    {"group.id", "give `group`"},
    {"group.protocol", "partitions move by the classic protocol"},
    {"metadata.broker.list", "give `brokers`"},
    {"partition.assignment.strategy", "all servers of a group must agree on it"},
    {"plugin.library.paths", kRunsCode},
    {"request.required.acks", kGuarantee},
    {"sasl.kerberos.kinit.cmd", kRunsCode},
    {"ssl.engine.location", kRunsCode},
    {"transactional.id", kGuarantee},
});

bool IsMadeOf(std::string_view text, std::string_view punctuation) {
  return std::ranges::all_of(
      text, [&](char c) { return absl::ascii_isalnum(c) || punctuation.find(c) != std::string_view::npos; });
}

void CheckProperty(std::string_view name, const std::string& value) {
  // librdkafka takes a topic's settings with this before them too.
  const std::string_view plain = name.starts_with("topic.") ? name.substr(name.find('.') + 1) : name;
  const auto* refusal = std::ranges::find(kRefusals, plain, &Refusal::property);
  if (refusal != kRefusals.end()) throw Error(Cat("the property ", Quote(name), " cannot be set: ", refusal->why));
  if (!IsMadeOf(name, "._") || value.find('\0') != std::string::npos) {
    throw Error(Cat("the property ", Quote(name), " has a character that librdkafka cannot take"));
  }
  // The first go into a shell's command line, and a provider with a path is a library to load.
  const bool for_shell = name == "sasl.kerberos.keytab" || name == "sasl.kerberos.principal";
  if ((for_shell && (!IsMadeOf(value, "._-/@") || value.starts_with('-'))) ||
      (name == "ssl.providers" && !IsMadeOf(value, ", "))) {
    throw Error(Cat("the property ", Quote(name), " must be a plain name, or else ", kRunsCode));
  }
}

}  // namespace

void Check(const KafkaTopic& topic) {
  if (topic.brokers.empty()) throw Error("`brokers` is empty; give HOST:PORT");
  if (topic.name.empty() || topic.name.size() > kLongestTopic || !IsMadeOf(topic.name, "._-")) {
    throw Error(Cat("a topic's name is 1 to ", kLongestTopic, " letters, digits, dots, dashes and underscores, not ",
                    Quote(topic.name)));
  }
  for (const auto& [name, value] : topic.properties) CheckProperty(name, value);
  Configure(topic);
}

void CheckFormat(FileFormat format, size_t fields) {
  if (format == FileFormat::kTable) throw Error("a message's `format` is lines, csv, tsv or jsonl");
  if (format == FileFormat::kLines && fields != 1) {
    throw Error(Cat("the format `lines` has one field, not ", fields, "; name one in `fields`, or set `format`"));
  }
}

OwnedConf Configure(const KafkaTopic& topic, const Properties& defaults, const Properties& fixed) {
  const Properties common = {{"bootstrap.servers", topic.brokers},
                             {"client.id", "drpc"},
                             {"reconnect.backoff.max.ms", "1000"},
                             {"socket.keepalive.enable", "true"},
                             {"socket.nagle.disable", "true"}};
  OwnedConf conf(Rd().conf_new());
  std::array<char, 512> why{};
  for (const Properties* properties : {&common, &defaults, &topic.properties, &fixed}) {
    for (const auto& [name, value] : *properties) {
      if (Rd().conf_set(conf.get(), name.c_str(), value.c_str(), why.data(), why.size()) == RD_KAFKA_CONF_OK) continue;
      throw Error(Cat("librdkafka refuses the property ", Quote(name), ": ", WithoutSecretsOf(topic, why.data())));
    }
  }
  // Whatever matters comes as an error too.
  Rd().conf_set_log_cb(conf.get(), [](const rd_kafka_t*, int /*level*/, const char* /*kind*/, const char* /*line*/) {});
  return conf;
}

std::string WithoutSecretsOf(const KafkaTopic& topic, std::string_view text) {
  std::vector<std::string> secrets;
  for (const auto& [name, value] : topic.properties) {
    const auto ends_with = [&name](const char* end) { return name.ends_with(end); };
    if (std::ranges::any_of(std::array{"password", "secret", "passphrase", ".pem", ".config"}, ends_with)) {
      secrets.push_back(value);
    }
  }
  return WithoutSecrets(text, secrets);
}

std::string TitleOf(const KafkaTopic& topic) { return Cat("Kafka topic \"", topic.name, "\""); }

}  // namespace trident::kafka
