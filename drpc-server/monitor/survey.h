// Gathers a server's figures, for the Monitor service and for /metrics.
#pragma once

#include <string>
#include <vector>

#include "drpc-server/deployments/deployments.h"
#include "drpc-server/programs/workers.h"
#include "trident/metrics.h"

namespace drpc {

// No text that it gives has a deployment's secrets. Safe to share between threads. Its methods may block.
class Survey {
 public:
  struct Plans {
    // Empty for the workers that have attached from outside.
    std::string deployment;
    trident::Report report;
  };

  Survey(Gateway& gateway, Workers& workers, Deployments& deployments)
      : gateway_(gateway), workers_(workers), deployments_(deployments) {}

  // An empty name is all of them.
  absl::StatusOr<std::vector<Plans>> PlansOf(const std::string& deployment) const;

  std::string Shown(std::string text) const;
  CallRecord Shown(CallRecord call) const;

  Gateway& gateway() const { return gateway_; }
  Workers& workers() const { return workers_; }
  Deployments& deployments() const { return deployments_; }

 private:
  Gateway& gateway_;
  Workers& workers_;
  Deployments& deployments_;
};

}  // namespace drpc
