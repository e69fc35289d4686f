#pragma once

#include <string>
#include <vector>

#include "trident/topology_file.h"
#include "trident/topology_file/settings.h"

namespace trident::yaml {

// What the settings of a source or a sink are read against. Everything here throws FileError.
class FileContext {
 public:
  FileContext(const TopologyFileOptions& options, std::vector<std::string> files, const Node& root)
      : options_(options), files_(std::move(files)), root_(root) {}

  const TopologyFileOptions& options() const { return options_; }
  const Node& root() const { return root_; }

  // Where a path of the file leads: from the file's folder or, if it starts with a --set argument, from the working
  // folder. An input that `files` covers is the uploaded copy. `text` is the part of the setting that is the path.
  std::string OutputPath(const Setting& setting, const std::string& text) const;
  std::string InputPath(const Setting& setting, const std::string& text) const;

 private:
  const TopologyFileOptions& options_;
  std::vector<std::string> files_;
  const Node& root_;
};

}  // namespace trident::yaml
