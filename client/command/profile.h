// What --profile prints.
#pragma once

#include <chrono>
#include <string>

#include "trident/metrics.h"

namespace drpc::command {

inline constexpr const char* kProfileHelp = "Prints the rows and time of each step, on standard error";

// `request_id` is empty for a call that no server has seen.
void PrintProfile(const trident::PlanReport& plan, std::chrono::duration<double> total, const std::string& request_id);

}  // namespace drpc::command
