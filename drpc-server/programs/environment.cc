#include "drpc-server/programs/environment.h"

#include <unistd.h>

#include <map>
#include <string_view>

#include "client/worker/protocol.h"
#include "trident/value.h"

namespace drpc {

std::vector<std::string> EnvironmentOf(const ProgramSpec& spec, size_t number, const std::string& address,
                                       const std::string& token) {
  std::vector<trident::ValueView> arguments;
  for (const auto& [name, value] : spec.arguments) arguments.insert(arguments.end(), {name, value});
  const std::map<std::string, std::string, std::less<>> ours = {
      {wire::kWorkerAddressVariable, address},
      {wire::kWorkerTokenVariable, token},
      {wire::kArgumentsVariable, trident::ToJson(trident::ValueView::Map(arguments))},
      {wire::kResumedVariable, spec.resumed ? "1" : ""},
      {wire::kDeadLettersVariable, spec.dead_letters},
      {"DRPC_DEPLOYMENT", spec.deployment},
      {"DRPC_VERSION", std::to_string(spec.version)},
      {"DRPC_WORKER_NUMBER", std::to_string(number)},
      // Python would hold its output back, as that goes to a pipe.
      {"PYTHONUNBUFFERED", "1"},
  };
  std::vector<std::string> environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view variable(*entry);
    const std::string_view name = variable.substr(0, variable.find('='));
    const bool credential = name == "DRPC_TOKEN" || name == "DRPC_TLS_CERT" || name == "DRPC_TLS_KEY";
    if (!credential && !ours.contains(name)) environment.emplace_back(variable);
  }
  for (const auto& [name, value] : ours) environment.emplace_back(name).append("=").append(value);
  return environment;
}

}  // namespace drpc
