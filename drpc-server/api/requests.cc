#include "drpc-server/api/requests.h"

#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>
#include <google/protobuf/util/json_util.h>

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "trident/text/message.h"

namespace drpc::api {
namespace {

using Field = google::protobuf::FieldDescriptor;
using trident::Cat;
using trident::Error;
using trident::Quote;

void MergeJson(absl::string_view json, const std::string& what, Message& message) {
  const std::unique_ptr<Message> read(message.New());
  const auto status = google::protobuf::util::JsonStringToMessage({json.data(), json.size()}, read.get());
  if (!status.ok()) throw Error(Cat(what, ": ", status.message().ToString()));
  message.MergeFrom(*read);
}

const Field& FieldOf(const Message& message, std::string_view name) {
  const google::protobuf::Descriptor& type = *message.GetDescriptor();
  std::vector<std::string> names;
  for (int i = 0; i < type.field_count(); ++i) {
    if (type.field(i)->name() == name || type.field(i)->json_name() == name) return *type.field(i);
    names.push_back(type.field(i)->name());
  }
  throw Error(Cat(type.name(), " has no field ", Quote(name), "; it has ", trident::Listed(names)));
}

// What follows a map's name in `path` is a key. A repeated field gains a value, and bytes are taken as they are.
void SetField(Message& message, std::string_view path, std::string value) {
  const size_t dot = path.find('.');
  const Field& field = FieldOf(message, path.substr(0, dot));
  const google::protobuf::Reflection& fields = *message.GetReflection();
  const bool nested = field.type() == Field::TYPE_MESSAGE;
  if (nested != (dot != std::string_view::npos) || (nested && field.is_repeated() && !field.is_map())) {
    throw Error(Cat(Quote(path), " does not name one value", field.is_map() ? "; add a dot and a key" : ""));
  }
  if (nested && !field.is_map())
    return SetField(*fields.MutableMessage(&message, &field), path.substr(dot + 1), std::move(value));
  if (field.type() != Field::TYPE_BYTES && !(trident::IsUtf8(path) && trident::IsUtf8(value)))
    throw Error(Cat(Quote(path), " is not valid UTF-8"));
  if (field.cpp_type() == Field::CPPTYPE_STRING) {
    return field.is_repeated() ? fields.AddString(&message, &field, std::move(value))
                               : fields.SetString(&message, &field, std::move(value));
  }
  std::string json = trident::ToJson(value);
  if (field.is_repeated())
    json = field.is_map() ? Cat("{", trident::ToJson(path.substr(dot + 1)), ":", json, "}") : Cat("[", json, "]");
  MergeJson(Cat("{\"", field.name(), "\":", json, "}"), "in the query", message);
}

std::string Decoded(std::string_view text) {
  if (std::optional<std::string> decoded = http::PercentDecode(text)) return *std::move(decoded);
  throw Error("the URL has a % without two hex digits; write it as %25");
}

void ReadQuery(std::string query, std::string_view scope, Message& message) {
  std::ranges::replace(query, '+', ' ');
  for (const absl::string_view parameter : absl::StrSplit(query, '&', absl::SkipEmpty())) {
    const std::pair<std::string, std::string> named = absl::StrSplit(parameter, absl::MaxSplits('=', 1));
    SetField(message, Cat(scope, Decoded(named.first)), Decoded(named.second));
  }
}

// A message, or one on each line for a method that takes a stream. No text is one empty message.
Messages ReadJson(const Method& method, absl::string_view body) {
  absl::ConsumePrefix(&body, "\xEF\xBB\xBF");
  std::vector<absl::string_view> texts = {body};
  if (method.client_streaming()) texts = absl::StrSplit(body, '\n');
  Messages messages;
  for (const absl::string_view text : texts) {
    if (absl::StripAsciiWhitespace(text).empty()) continue;
    MergeJson(text, Cat("the body is not a ", method.input_type()->full_name(), " in JSON"),
              *messages.emplace_back(NewRequest(method)));
  }
  if (messages.empty()) messages.push_back(NewRequest(method));
  return messages;
}

}  // namespace

Messages ReadRequests(const Method& method, const Path& path, const Captures& captures, http::Request& request) {
  std::string body = std::move(request.body);
  const bool raw = !path.body.empty() && http::MediaTypeOf(request) != http::kJson;
  if (raw && body.empty() && path.flag.empty())
    throw Error("the request has no body; send the file with --data-binary @FILE");
  Messages messages = ReadJson(method, raw ? absl::string_view() : body);
  ReadQuery(request.query, path.scope, *messages.front());
  for (const auto& [field, value] : captures) SetField(*messages.front(), field, Decoded(value));
  // A scope and the body are alternatives within a message of the stream.
  if (raw && !path.scope.empty()) messages.push_back(NewRequest(method));
  if (raw) SetField(*messages.back(), path.body, std::move(body));
  if (!path.flag.empty()) SetField(*messages.back(), path.flag, "true");
  return messages;
}

std::string TextOf(const Message& message, std::string_view field) {
  return message.GetReflection()->GetString(message, &FieldOf(message, field));
}

}  // namespace drpc::api
