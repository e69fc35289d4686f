// The finished partitions of a job's output, until the last has come. Safe to share between threads.
#pragma once

#include <memory>
#include <string>

#include "trident/connectors/files/file.h"

namespace trident::files {

// Keeps a file that has no name under that of a part, for as long as this process lives. So even after kill -9, a run
// that cannot be resumed leaves nothing. A durable run's part is simply a file of that name.
void HoldPart(const std::string& name, std::shared_ptr<File> file);

// These are for either kind. The first gives null if there is no such part; each opening has its own flock.
std::shared_ptr<File> OpenPart(const std::string& name);
void DropPart(const std::string& name);

}  // namespace trident::files
