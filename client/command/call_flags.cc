#include "client/command/call_flags.h"

#include <utility>

#include "client/command/formats.h"
#include "client/files/file.h"

namespace drpc::command {
namespace {

// No server can be set to take more, and an endless input must not fill memory.
constexpr size_t kMaxArgsFileBytes = size_t{2000} << 20;

}  // namespace

void CallFlags::AddTo(flags::Command& command, bool function_required) {
  const auto add = function_required ? &flags::Command::Required : &flags::Command::Optional;
  (command.*add)("FUNCTION", "The function's name", flags::Into(function_));
  command.Optional("ARGS", "Its argument; put -- before one that starts with a dash", flags::Into(args_));
  command.Option("--args-file", "FILE", "Reads the argument from a file; - is standard input", flags::Into(args_file_));
  command.Flag("--bytes", "The argument is binary data, not UTF-8 text", bytes_);
  command.Option("--timeout", "DURATION", "Gives up after this long, such as 250ms or 5s",
                 flags::IntoDuration(timeout_));
}

void CallFlags::AddFormatTo(flags::Command& command) {
  command.Option("--format", "table|csv|json", "Prints the reply as rows with their field names",
                 flags::IntoChoice(format_, {"table", "csv", "json"}));
}

absl::StatusOr<trident::Call> CallFlags::Read() const {
  if (args_ && args_file_) return absl::InvalidArgumentError("give ARGS or --args-file, not both");
  absl::StatusOr<std::string> args = args_file_ ? files::Read(*args_file_, kMaxArgsFileBytes) : args_.value_or("");
  if (!args.ok()) return args.status();
  // An editor's byte order mark is no part of the text.
  if (args_file_ && !bytes_ && args->starts_with("\xEF\xBB\xBF")) args->erase(0, 3);
  return trident::Call{.args = *std::move(args), .bytes = bytes_, .typed_rows = !format_.empty()};
}

trident::Deadline CallFlags::deadline() const {
  return timeout_.count() == 0 ? trident::kNoDeadline : trident::Clock::now() + timeout_;
}

Exit CallFlags::PrintReply(const absl::StatusOr<trident::Reply>& reply) const {
  if (!reply.ok()) return Failed(reply.status());
  // A newline would corrupt binary data.
  if (format_.empty()) return Print(reply->text, reply->bytes ? "" : "\n");

  // A function that has no rows gives its reply as the one cell.
  trident::TableBuilder lone({{"result"}});
  lone.Add({reply->bytes ? trident::ValueView(trident::Bytes{reply->text}) : trident::ValueView(reply->text)});
  const trident::Table rows = reply->rows.value_or(std::move(lone).Finish());
  if (format_ == "table") return Print(FormatTable(rows));
  return Print(format_ == "csv" ? FormatCsv(rows) : FormatJson(rows));
}

}  // namespace drpc::command
