// The files of drpc-server/console/page, which cmake/Embed.cmake builds into the program.
#pragma once

#include <span>
#include <string_view>

namespace drpc::console {

struct PageFile {
  std::string_view path;
  std::string_view text;
};

std::span<const PageFile> PageFiles();

}  // namespace drpc::console
