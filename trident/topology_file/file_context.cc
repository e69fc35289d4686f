#include "trident/topology_file/file_context.h"

#include <algorithm>
#include <filesystem>

namespace trident::yaml {

namespace fs = std::filesystem;

std::string FileContext::OutputPath(const Setting& setting, const std::string& text) const {
  if (text.empty() || text.find('\0') != std::string::npos) setting.Fail("a path");
  if (setting.node().folder != nullptr) return fs::path(*setting.node().folder) / text;
  const fs::path folder = options_.folder.empty() ? fs::path(options_.path).parent_path() : fs::path(options_.folder);
  return (setting.node().from_outside ? fs::path(options_.working_folder) : folder) / text;
}

std::string FileContext::InputPath(const Setting& setting, const std::string& text) const {
  const std::string inside = UploadedPath(text);
  const auto covers = [&](const std::string& listed) { return (inside + '/').starts_with(UploadedPath(listed) + '/'); };
  const bool uploaded = !options_.uploaded_folder.empty() && std::ranges::any_of(files_, covers);
  return uploaded ? (fs::path(options_.uploaded_folder) / inside).string() : OutputPath(setting, text);
}

}  // namespace trident::yaml
