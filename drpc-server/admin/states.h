// The admin service's work on states. Errors, the engine's too, come as statuses.
#pragma once

#include <functional>
#include <string>

#include "drpc-server/deployments/deployments.h"

namespace drpc {

class StateAdmin {
 public:
  StateAdmin(Deployments& deployments, size_t max_import_bytes)
      : deployments_(deployments), max_import_bytes_(max_import_bytes) {}

  absl::Status List(const std::string& deployment, v1::ListStatesResponse& list) const;
  absl::Status Get(const v1::GetEntryRequest& request, v1::EntryLines& entry) const;
  absl::Status Export(const v1::StateName& state, const std::function<bool(const v1::EntryLines&)>& write) const;
  // `read` gives each part after the first, and then false.
  using Read = std::function<absl::StatusOr<bool>(v1::ImportPart&)>;
  absl::Status Import(v1::ImportPart part, const Read& read, v1::ImportResponse& response) const;
  absl::Status Drop(const v1::StateName& state) const;

 private:
  Deployments& deployments_;
  size_t max_import_bytes_;
};

}  // namespace drpc
