// What callers and authors write: values, files, topologies, and requests to each door.
#include "drpc/server.h"
#include "tests/doors/callers.h"
#include "tests/fuzz/parsers.h"
#include "tests/trident/support.h"
#include "trident/files.h"
#include "trident/jobs/cron.h"
#include "trident/text.h"
#include "trident/topology_file.h"

namespace drpc::fuzz {
namespace {

using namespace std::string_literals;
using trident::FileFormat;
using trident::Type;

constexpr const char* kToken = "the-token-of-the-fuzzer";

bool ReadJson(std::string_view input) {
  const std::string written = trident::ToJson(trident::testing::ParseJson(input));
  Require(trident::ToJson(trident::testing::ParseJson(written)) == written, "it reads back changed: " + written);
  return true;
}

template <FileFormat kFormat>
bool ReadRows(std::string_view input) {
  const trident::Schema schema = {
      {"name", Type::kString}, {"n", Type::kInt}, {"x", Type::kDouble}, {"any", Type::kAny}};
  return Accepted(trident::ParseRows(input, schema, {.format = kFormat}).status());
}

bool ReadDuration(std::string_view input) {
  const auto duration = trident::ParseDuration(input);
  Require(!duration.ok() || duration->count() >= 0, "a negative duration");
  return Accepted(duration.status());
}

bool ReadCron(std::string_view input) {
  const auto cron = trident::Cron::Parse({std::string(input), "Europe/Paris"});
  constexpr int64_t kNow = 1'774'740'000'000;  // Just before the clocks go forward.
  Require(!cron.ok() || cron->Next(kNow) > kNow, "its next time has passed");
  return Accepted(cron.status());
}

bool ReadTopology(std::string_view input) {
  const auto file = trident::ParseTopologyFile(input, {});
  // Compiling would open whatever file or service a source names.
  const bool connects = input.find("type") != std::string_view::npos || input.find('\\') != std::string_view::npos;
  return Accepted(!file.ok() || connects ? file.status() : file->topology.Compile().status());
}

const trident::TopologyFile& Functions() {
  static const auto* const file = new trident::TopologyFile(trident::ParseTopologyFile(R"yaml(
functions:
  echo: [{reply: {text: args}}]
  times: [{map: {in: args, fn: to_time, out: time}}]
  numbers: [{each: {in: args, fn: to_double, out: x}}, {each: {in: args, fn: to_int, out: n}}]
  fields: [{map: {in: args, fn: json_fields, with: {paths: [a.b, c.0]}, out: [b, c]}}]
  words: [{map: {in: args, fn: lower, out: text}}, {map: {in: text, fn: words, out: word}}, {distinct: word}]
  patterns:  # Short ones, as they backtrack.
    - map: {in: args, lua: 'return (args:sub(15, 34):gsub(args:sub(1, 14):match("^%S*"), "<%0>"))', out: text}
)yaml",
                                                                                       {})
                                                                .value());
  return *file;
}

bool Call(std::string_view function, std::string_view input) {
  static const auto* const compiled = new std::shared_ptr(trident::testing::Compile(Functions().topology));
  return Accepted((*compiled)->Execute(function, input).status());
}

// All that a door of a server in this process says to these bytes.
std::string Converse(std::string_view door, std::string_view input) {
  static Server* const server = [] {
    std::unique_ptr<Server> started =
        Server::Start({.grpc_port = 0, .thrift_port = 0, .http_port = 0, .admin_token = kToken}).value();
    Require(started->Deploy("functions", Functions().topology).ok(), "the functions do not deploy");
    return started.release();
  }();
  Wire wire(server->address(door));
  wire.Send(input);
  wire.EndOutput();
  std::string answer;
  while (!wire.AtEnd()) answer += wire.Read(1);
  return answer;
}

bool ReadRequest(std::string_view input) {
  const std::string answer = Converse("http", input);
  Require(answer.empty() || answer.starts_with("HTTP/1."), "an answer that is not HTTP: " + answer);
  return answer.starts_with("HTTP/1.1 200");
}

// Only GETs, which change nothing and open no file.
bool ReadAdminPath(std::string_view input) {
  if (input.find_first_of("\r\n") != std::string_view::npos || input.find("follow") != std::string_view::npos)
    return false;
  const std::string headers = "Host: localhost\r\nAuthorization: Bearer "s + kToken + "\r\n";
  const std::string answer = Converse("http", HttpRequest("GET /api/v1/" + std::string(input), "", headers));
  Require(!answer.starts_with("HTTP/1.1 500"), "an unclear refusal: " + answer);
  return answer.starts_with("HTTP/1.1 200");
}

}  // namespace

std::vector<Parser> ParsersOfInput() {
  return {
      {"json",
       ReadJson,
       {R"({"a": [1, -2.5e3, true, null], "\u00e9\ud83d\ude00": {"b": "\n"}})", "9223372036854775807"}},
      {"csv",
       ReadRows<FileFormat::kCsv>,
       {"name,n,x,any\r\n\"a \"\"b\"\"\nc\",1,2.5,'=d\r\n", "\xEF\xBB\xBFTitle\n\nName; N; X; Any\ne; ; 1e3; f"}},
      {"tsv", ReadRows<FileFormat::kTsv>, {"name\tn\tx\tany\na\t1\t2\tb\n"}},
      {"jsonl",
       ReadRows<FileFormat::kJsonl>,
       {"{\"name\":\"a\",\"n\":1,\"x\":2.5,\"any\":[]}\n{\"name\":\"b\",\"n\":22,\"x\":-1.0,\"any\":[]}\n[\"c\",3,4,"
        "null]"}},
      {"duration", ReadDuration, {"1h30m", "2.5s", "100ms"}},
      {"cron", ReadCron, {"*/15 2 1-7,31 JAN-mar sun", "30 0 2 * * *", "@weekly"}},
      {"topology", ReadTopology, {R"yaml(
arguments: {n: 3}
states: {counts: {ttl: 1h}}
functions:
  top: &top
    - each: {in: args, fn: split, with: {pattern: '[ ,]+'}, out: word}
    - as: words
    - group_by: word
    - persistent_aggregate: {state: counts, fn: count, out: n}
    - join: {stream: words, keys: word}
    - filter: {in: n, lua: return n > 1}
    - first_n: {n: "${n}", by: n, descending: true}
    - reply: {json: objects}
  again: *top
)yaml"}},
      {"times",
       [](std::string_view input) { return Call("times", input); },
       {"2026-03-29T02:30:00.123+01:00", "2026-01-01"}},
      {"numbers", [](std::string_view input) { return Call("numbers", input); }, {"-9223372036854775807", "12"}},
      {"fields", [](std::string_view input) { return Call("fields", input); }, {R"({"a": {"b": "x"}, "c": [[1], 2]})"}},
      {"words", [](std::string_view input) { return Call("words", input); }, {"İstanbul ΟΔΟΣ, 東京 naïve ẞ and 𝒜 1"}},
      {"patterns",
       [](std::string_view input) { return Call("patterns", input); },
       {"(%a+)[^%d-]*%1 ab ab (c(d)) 12", "%b()%f[%w].-$ ab ab (c(d))e 1"}},
      {"http",
       ReadRequest,
       {HttpRequest("POST /drpc/echo", "text") + HttpRequest("GET /drpc/words/a%20b"),
        "POST /drpc/echo HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n"
        "traceparent: 00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01\r\n\r\n2\r\nab\r\n0\r\n\r\n"}},
      {"admin", ReadAdminPath, {"deployments/functions/plans", "calls?function=e%63ho", "jobs"}},
      {"thrift",
       [](std::string_view input) { return !Converse("thrift", input).empty(); },
       {ThriftCall("execute", {"echo", "text"}), ThriftCall("execute", {"words", "a b", "more"}, false),
        "\1\0\0\0\5PLAIN\5\0\0\0\5a\0a\0b"s + ThriftCall("execute", {"echo", ""})}},
  };
}

}  // namespace drpc::fuzz
