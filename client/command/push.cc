// drpc push
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <memory>
#include <utility>

#include "absl/strings/str_cat.h"
#include "client/command/admin_flags.h"
#include "client/command/commands.h"
#include "trident/connectors/files/codecs.h"
#include "trident/files.h"

namespace drpc::command {
namespace {

constexpr size_t kBlockBytes = size_t{4} << 20;
// No server takes more in one push.
constexpr size_t kMostBytes = size_t{2000} << 20;

struct PushFlags {
  AdminFlags admin;
  MemberName stream;
  std::string file = "-";
  std::string format;
  std::string id;
};

// Cuts the input into blocks of whole lines.
class Blocks {
 public:
  // Unless `eager`, the same input always gives the same blocks. Otherwise a block is whatever has come.
  Blocks(int input, size_t block_bytes, bool eager) : input_(input), block_bytes_(block_bytes), eager_(eager) {}

  // Empty at the end.
  absl::StatusOr<std::string> Next() {
    size_t end = 0;
    while (!ended_ && (end = Cut()) == 0) {
      if (read_.size() > kMostBytes) return absl::InvalidArgumentError("it is too long for one push");
      const size_t size = read_.size();
      read_.resize(size + kReadBytes);
      const ssize_t got = read(input_, read_.data() + size, kReadBytes);
      if (got < 0) return absl::ErrnoToStatus(errno, "cannot read it");
      read_.resize(size + got);
      ended_ = got == 0;
    }
    if (end == 0) end = read_.size();
    std::string block = read_.substr(0, end);
    read_.erase(0, end);
    unbroken_ = 0;
    return block;
  }

 private:
  static constexpr size_t kReadBytes = size_t{64} << 10;

  // After the last line of the next block; 0 if more must be read first.
  size_t Cut() {
    if (read_.size() >= block_bytes_)
      return read_.find('\n', std::max(block_bytes_ - 1, std::exchange(unbroken_, read_.size()))) + 1;
    pollfd more{input_, POLLIN};
    return eager_ && poll(&more, 1, 0) == 0 ? read_.rfind('\n') + 1 : 0;
  }

  int input_;
  size_t block_bytes_;
  bool eager_;
  std::string read_;
  // How far the end of a long line has been sought.
  size_t unbroken_ = 0;
  bool ended_ = false;
};

std::string FormatOf(const PushFlags& given) {
  constexpr std::array kNames = {"", "csv", "tsv", "jsonl", ""};
  const std::optional<trident::FileFormat> format = trident::FormatOfPath(given.file);
  return given.format.empty() && format ? kNames[static_cast<size_t>(*format)] : given.format;
}

Exit Push(const PushFlags& given, const Admin& admin) {
  const std::string name = given.file == "-" ? "(standard input)" : given.file;
  if (trident::files::CompressionOf(given.file) != trident::files::Compression::kNone)
    return BadFile(absl::InvalidArgumentError(name + ": it is compressed; pipe it in through zcat or zstdcat"));
  const int input = given.file == "-" ? STDIN_FILENO : open(given.file.c_str(), O_RDONLY | O_CLOEXEC);
  if (input < 0) return BadFile(absl::ErrnoToStatus(errno, name));
  v1::PushRequest request;
  request.set_deployment(given.stream.deployment);
  request.set_stream(given.stream.member);
  request.set_format(FormatOf(given));
  // A table has one header, and its rows may hold line breaks.
  const bool whole = request.format() == "csv" || request.format() == "tsv";
  Blocks blocks(input, whole ? SIZE_MAX : kBlockBytes, !whole && given.id.empty());
  v1::PushResponse total;
  for (size_t lines = 0, number = 0;; ++number) {
    absl::StatusOr<std::string> block = blocks.Next();
    if (!block.ok()) return BadFile(absl::InvalidArgumentError(absl::StrCat(name, ": ", block.status().message())));
    if (block->empty() && number > 0) break;
    if (!given.id.empty()) request.set_id(number == 0 ? given.id : absl::StrCat(given.id, "/", number));
    request.set_text(*std::move(block));
    const absl::StatusOr<v1::PushResponse> pushed = admin.Push(request);
    if (!pushed.ok()) {
      return FailedInRows(pushed.status(), name, lines,
                          lines == 0 ? "" : absl::StrCat("; the first ", lines, " lines are committed"));
    }
    total.set_rows(total.rows() + pushed->rows());
    lines += std::ranges::count(request.text(), '\n');
  }
  return given.admin.Show(total, absl::StrCat("pushed ", total.rows(), total.rows() == 1 ? " row" : " rows"));
}

}  // namespace

void AddPush(flags::Command& program) {
  const auto given = std::make_shared<PushFlags>();
  flags::Command command = program.Add("push", "Sends rows to a stream, and returns once they are on disk and visible");
  command.Required("DEPLOYMENT.STREAM", "A stream whose source is `push`", IntoMemberName(given->stream));
  command.Optional("FILE", "A row a line; by default standard input", flags::Into(given->file));
  command.Option("--format", "FORMAT",
                 "lines, jsonl, csv or tsv [by the extension; else lines for one field, jsonl for several]",
                 flags::IntoChoice(given->format, {"lines", "jsonl", "csv", "tsv"}));
  command.Option("--id", "ID", "Makes it harmless to push the same input again, for a day", flags::Into(given->id));
  given->admin.AddTo(command);
  command.OnRun(
      [given] { return given->admin.ForAllServers([&](const Admin& admin) { return Push(*given, admin); }); });
}

}  // namespace drpc::command
