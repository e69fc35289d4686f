#include "client/admin/archive.h"

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>
#include <memory>
#include <stdexcept>
#include <string>

#include "trident/text.h"
#include "trident/text/utf8_locale.h"

namespace drpc::archive {
namespace {

namespace fs = std::filesystem;

constexpr size_t kBlockBytes = size_t{256} << 10;
constexpr size_t kMaxEntries = 200'000;
// libarchive changes the whole process's working folder to write a path that is longer than the system's limit.
constexpr size_t kLongestPath = 3000;

using Handle = std::unique_ptr<::archive, decltype(&archive_free)>;

// libarchive converts names to the thread's locale, and has no other setting for that.
using Utf8Names = trident::Utf8Locale;

// Whether there was more to read.
bool Check(const Handle& handle, la_ssize_t result) {
  if (result >= ARCHIVE_WARN) return result != ARCHIVE_EOF;
  const char* cause = archive_error_string(handle.get());
  const int code = archive_errno(handle.get());
  const bool systems = code > 0 && code != EILSEQ && code != EINVAL;
  throw std::runtime_error(std::string(cause == nullptr ? "it is damaged" : cause) +
                           (systems ? ": " + std::generic_category().message(code) : ""));
}

Handle OpenReader(const fs::path& path) {
  Handle reader(archive_read_new(), archive_free);
  for (const auto support :
       {archive_read_support_format_tar, archive_read_support_format_zip, archive_read_support_filter_gzip,
        archive_read_support_filter_bzip2, archive_read_support_filter_xz, archive_read_support_filter_zstd}) {
    support(reader.get());
  }
  Check(reader, archive_read_open_filename(reader.get(), path.c_str(), kBlockBytes));
  return reader;
}

// Returns how many bytes it read, stopping once that passes `max_bytes`.
size_t CopyData(const Handle& from, const Handle& to, size_t max_bytes) {
  static thread_local std::string block(kBlockBytes, '\0');
  size_t copied = 0;
  while (copied <= max_bytes) {
    const la_ssize_t size = archive_read_data(from.get(), block.data(), block.size());
    if (size == 0) break;
    // Even a warning, such as a wrong checksum, means that the file is not what was sent.
    if (size < 0) Check(from, ARCHIVE_FATAL);
    if (archive_write_data(to.get(), block.data(), size) < 0) Check(to, ARCHIVE_FATAL);
    copied += size;
  }
  return copied;
}

void PackItem(const Item& item, const Handle& writer) {
  const Handle disk(archive_read_disk_new(), archive_free);
  const fs::path source = fs::canonical(item.source);
  archive_read_disk_set_behavior(disk.get(),
                                 ARCHIVE_READDISK_NO_XATTR | ARCHIVE_READDISK_NO_ACL | ARCHIVE_READDISK_NO_FFLAGS);
  Check(disk, archive_read_disk_open(disk.get(), source.c_str()));
  for (archive_entry* entry = nullptr; Check(disk, archive_read_next_header(disk.get(), &entry));) {
    archive_read_disk_descend(disk.get());
    const fs::path inside = fs::path(archive_entry_pathname(entry)).lexically_relative(source);
    archive_entry_set_pathname(entry, (inside == "." ? item.name : item.name / inside).c_str());
    Check(writer, archive_write_header(writer.get(), entry));
    if (archive_entry_filetype(entry) == AE_IFREG) CopyData(disk, writer, SIZE_MAX);
  }
}

fs::path Inside(const fs::path& folder, const char* name) {
  if (name == nullptr) throw std::runtime_error("a name in it is not UTF-8");
  const fs::path path(name);
  if (path.is_absolute() || std::ranges::find(path, "..") != path.end()) {
    throw std::runtime_error(trident::Quote(name) + " would land outside its folder");
  }
  if ((folder / path).native().size() > kLongestPath) throw std::runtime_error(trident::Quote(name) + " is too long");
  return folder / path;
}

void Confine(archive_entry* entry, const fs::path& folder) {
  const fs::path path = Inside(folder, archive_entry_pathname(entry));
  const mode_t type = archive_entry_filetype(entry);
  if (const char* target = archive_entry_hardlink(entry)) {
    archive_entry_set_hardlink(entry, Inside(folder, target).c_str());
  } else if (type != AE_IFREG && type != AE_IFDIR && type != AE_IFLNK) {
    throw std::runtime_error(trident::Quote(archive_entry_pathname(entry)) + " is not a file, a folder or a link");
  }
  if (type != AE_IFDIR && path.lexically_normal() == folder / "") throw std::runtime_error("a file in it has no name");
  archive_entry_set_pathname(entry, path.c_str());
  archive_entry_set_perm(entry, type == AE_IFDIR || (archive_entry_perm(entry) & 0111) != 0 ? 0700 : 0600);
}

}  // namespace

absl::Status Pack(std::span<const Item> items, const fs::path& archive) {
  const Utf8Names names;
  const Handle writer(archive_write_new(), archive_free);
  const fs::path* reached = &archive;
  try {
    archive_write_set_format_gnutar(writer.get());
    Check(writer, archive_write_open_filename(writer.get(), archive.c_str()));
    for (const Item& item : items) {
      reached = &item.source;
      PackItem(item, writer);
    }
    reached = &archive;
    Check(writer, archive_write_close(writer.get()));
  } catch (const fs::filesystem_error& error) {
    return absl::InvalidArgumentError(reached->string() + ": " + error.code().message());
  } catch (const std::runtime_error& error) {
    return absl::InvalidArgumentError(reached->string() + ": " + error.what());
  }
  return absl::OkStatus();
}

bool IsArchive(const fs::path& path) try {
  archive_entry* entry = nullptr;
  const Handle reader = OpenReader(path);
  return Check(reader, archive_read_next_header(reader.get(), &entry));
} catch (const std::runtime_error&) {
  return false;
}

absl::Status Unpack(const fs::path& archive, const fs::path& folder, size_t max_bytes) try {
  const Utf8Names names;
  fs::create_directory(folder);
  // With no link in it, as libarchive is told to write through none.
  const fs::path root = fs::canonical(folder);
  const Handle reader = OpenReader(archive);
  const Handle disk(archive_write_disk_new(), archive_free);
  archive_write_disk_set_options(
      disk.get(), ARCHIVE_EXTRACT_SECURE_SYMLINKS | ARCHIVE_EXTRACT_SECURE_NODOTDOT | ARCHIVE_EXTRACT_TIME);
  size_t entries = 0;
  size_t bytes = 0;
  for (archive_entry* entry = nullptr; Check(reader, archive_read_next_header(reader.get(), &entry));) {
    if (++entries > kMaxEntries) {
      return absl::ResourceExhaustedError("the archive has over " + std::to_string(kMaxEntries) + " entries");
    }
    Confine(entry, root);
    const auto claimed = static_cast<size_t>(archive_entry_size(entry));
    if (claimed <= max_bytes - bytes) {
      Check(disk, archive_write_header(disk.get(), entry));
      bytes += std::max(claimed, CopyData(reader, disk, max_bytes - bytes));
      if (bytes <= max_bytes) continue;
    }
    return absl::ResourceExhaustedError("the archive unpacks to over " + std::to_string(max_bytes) +
                                        " bytes (max-upload-bytes)");
  }
  Check(disk, archive_write_close(disk.get()));
  return absl::OkStatus();
} catch (const std::runtime_error& error) {
  return absl::InvalidArgumentError(std::string("cannot unpack the archive: ") + error.what());
}

}  // namespace drpc::archive
