#include "trident/connectors/files/parts.h"

#include <fcntl.h>
#include <unistd.h>

#include <map>
#include <mutex>

namespace trident::files {
namespace {

struct Held {
  std::mutex mutex;
  std::map<std::string, std::shared_ptr<File>> files;
};

Held& HeldParts() {
  static auto* const held = new Held;
  return *held;
}

}  // namespace

void HoldPart(const std::string& name, std::shared_ptr<File> file) {
  Held& held = HeldParts();
  const std::lock_guard lock(held.mutex);
  held.files[name] = std::move(file);
}

std::shared_ptr<File> OpenPart(const std::string& name) {
  Held& held = HeldParts();
  const std::lock_guard lock(held.mutex);
  if (!held.files.contains(name)) return File::OpenIfThere(name, O_RDONLY);
  return File::Open("/proc/self/fd/" + std::to_string(held.files.at(name)->descriptor()), O_RDONLY);
}

void DropPart(const std::string& name) {
  unlink(name.c_str());
  Held& held = HeldParts();
  const std::lock_guard lock(held.mutex);
  held.files.erase(name);
}

}  // namespace trident::files
