#include "drpc/bundle.h"

#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <vector>

#include "client/admin/archive.h"
#include "client/files/file.h"
#include "trident/text.h"
#include "trident/text/printable.h"
#include "trident/topology_file.h"

namespace drpc {
namespace {

namespace fs = std::filesystem;

// The file has no name, so that it goes however the process ends.
absl::Status Attach(const std::vector<archive::Item>& items, Bundle& bundle) {
  FILE* file = std::tmpfile();
  if (file == nullptr) return absl::ErrnoToStatus(errno, "cannot make a temporary file");
  struct Unnamed {
    std::unique_ptr<FILE, int (*)(FILE*)> file;
    fs::path path;
  };
  const auto unnamed =
      std::make_shared<Unnamed>(Unnamed{{file, std::fclose}, "/proc/self/fd/" + std::to_string(fileno(file))});
  bundle.archive = {unnamed, &unnamed->path};
  return archive::Pack(items, *bundle.archive);
}

absl::StatusOr<Bundle> WithArguments(const std::map<std::string, std::string>& arguments) {
  Bundle bundle;
  for (const auto& [name, value] : arguments) {
    if (!trident::IsUtf8(name) || !trident::IsUtf8(value)) {
      return absl::InvalidArgumentError("the argument " + trident::Quote(name) + " is not valid UTF-8");
    }
    (*bundle.request.mutable_arguments())[name] = value;
  }
  return bundle;
}

}  // namespace

absl::StatusOr<Bundle> Bundle::OfTopologyFile(const std::string& path,
                                              const std::map<std::string, std::string>& arguments) {
  absl::StatusOr<Bundle> bundle = WithArguments(arguments);
  if (!bundle.ok()) return bundle;
  absl::StatusOr<std::string> text = files::Read(path, trident::kMaxTopologyFileBytes);
  if (!text.ok()) return absl::InvalidArgumentError(text.status().message());

  v1::TopologySource& source = *bundle->request.mutable_topology();
  const auto environment = [&](const std::string& name) -> std::optional<std::string> {
    const char* value = std::getenv(name.c_str());
    if (value == nullptr) return std::nullopt;
    return (*source.mutable_environment())[name] = value;
  };
  const auto file = trident::ParseTopologyFile(*text, {path, arguments, environment});
  if (!file.ok()) return file.status();
  bundle->request.set_name(trident::Printable(file->name));
  source.set_path(trident::Printable(path));
  source.set_text(*std::move(text));
  std::error_code unknown;
  source.set_folder(trident::Printable(fs::absolute(path, unknown).lexically_normal().parent_path().native()));
  // Only where it may matter, so that starting a server elsewhere makes no new version.
  if (!arguments.empty() || !source.environment().empty())
    source.set_working_folder(trident::Printable(fs::current_path(unknown).native()));
  if (file->files.empty()) return bundle;

  std::vector<archive::Item> items;
  items.reserve(file->files.size());
  for (const std::string& listed : file->files) {
    items.push_back({fs::path(path).parent_path() / listed, trident::UploadedPath(listed)});
  }
  if (absl::Status packed = Attach(items, *bundle); !packed.ok()) return packed;
  return bundle;
}

absl::StatusOr<Bundle> Bundle::OfProgram(const std::string& name, const fs::path& path,
                                         const std::map<std::string, std::string>& arguments) {
  absl::StatusOr<Bundle> bundle = WithArguments(arguments);
  if (!bundle.ok()) return bundle;
  bundle->request.set_name(trident::Printable(name));
  bundle->request.mutable_program();
  std::error_code error;
  const bool folder = fs::is_directory(path, error);
  if (error) return absl::InvalidArgumentError(path.string() + ": " + error.message());
  if (!folder && access(path.c_str(), X_OK) != 0) {
    if (!archive::IsArchive(path)) {
      return absl::InvalidArgumentError(path.string() + ": neither executable, nor a folder, nor a tar or zip archive");
    }
    bundle->archive = std::make_shared<fs::path>(path);
    return bundle;
  }
  if (absl::Status packed = Attach({{path, folder ? "." : path.filename()}}, *bundle); !packed.ok()) return packed;
  return bundle;
}

}  // namespace drpc
