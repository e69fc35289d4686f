// The `jobs` of a topology file. Everything here throws FileError.
#pragma once

#include "trident/jobs.h"
#include "trident/topology_file/connectors.h"

namespace trident::yaml {

Shape JobShape();

void ReadJob(const Setting& job, Topology& topology, const FileContext& context, const Arguments& arguments);
// One that cannot be read until its start gives it an argument, as `lack` says.
void ReadUnreadyJob(const Setting& job, Topology& topology, const std::string& lack);

}  // namespace trident::yaml
