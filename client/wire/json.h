// Admin messages as `drpc --json` and the HTTP API give them.
#pragma once

#include <google/protobuf/util/json_util.h>

#include <string>

#include "trident/error.h"

namespace drpc::wire {

// Protobuf's mapping, on one line, with every field and with the names of the .proto file. Throws trident::Error.
inline std::string ToJson(const google::protobuf::Message& message) {
  google::protobuf::util::JsonPrintOptions options;
  options.always_print_primitive_fields = true;
  options.preserve_proto_field_names = true;
  std::string json;
  const auto written = google::protobuf::util::MessageToJsonString(message, &json, options);
  if (!written.ok()) throw trident::Error(absl::StatusCode::kInternal, written.ToString());
  return json;
}

}  // namespace drpc::wire
