#include "client/worker/protocol.h"

#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "client/wire/rows.h"
#include "trident/text.h"

namespace drpc::wire {
namespace {

absl::Status TooLong(size_t max_bytes) {
  return absl::ResourceExhaustedError(
      absl::StrCat("the reply is over the limit of ", max_bytes, " bytes (max-reply-bytes)"));
}

trident::Table OneRow(const std::string& output, bool binary) {
  trident::TableBuilder table({{"result", binary ? trident::Type::kBytes : trident::Type::kString}});
  table.Add({binary ? trident::ValueView(trident::Bytes{output}) : trident::ValueView(output)});
  return std::move(table).Finish();
}

}  // namespace

void ToWorkerReply(uint64_t id, absl::StatusOr<trident::Reply>&& result, size_t max_bytes, v1::WorkerReply& reply) {
  reply.set_id(id);
  if (result.ok()) {
    std::string output = result->rows ? EncodeRows(*result->rows, max_bytes) : std::move(result->text);
    if (output.size() <= max_bytes) {
      if (result->bytes) reply.set_kind(v1::WorkerReply::KIND_BINARY);
      if (result->rows) reply.set_kind(v1::WorkerReply::KIND_ROWS);
      reply.set_output(std::move(output));
      return;
    }
    result = TooLong(max_bytes);
  }
  reply.set_code(static_cast<uint32_t>(result.status().code()));
  reply.set_output(std::string(result.status().message()));
}

absl::StatusOr<trident::Reply> FromWorkerReply(v1::WorkerReply& reply, bool typed_rows, size_t max_bytes) {
  std::string output = std::move(*reply.mutable_output());
  if (reply.code() != 0) {
    const bool known = reply.code() <= static_cast<uint32_t>(absl::StatusCode::kUnauthenticated);
    return absl::Status(known ? static_cast<absl::StatusCode>(reply.code()) : absl::StatusCode::kUnknown, output);
  }
  if (output.size() > max_bytes) return TooLong(max_bytes);
  if (reply.kind() == v1::WorkerReply::KIND_ROWS) {
    if (!typed_rows) return absl::InternalError("the worker sent rows for a call that did not ask for them");
    absl::StatusOr<trident::Table> rows = DecodeRows(output);
    if (!rows.ok()) return rows.status();
    return trident::Reply{.rows = *std::move(rows)};
  }
  const bool binary = reply.kind() == v1::WorkerReply::KIND_BINARY;
  if (typed_rows) return trident::Reply{.rows = OneRow(output, binary || !trident::IsUtf8(output))};
  return trident::Reply{.text = std::move(output), .bytes = binary};
}

}  // namespace drpc::wire
