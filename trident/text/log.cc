#include "trident/text/log.h"

#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

namespace trident {

void Log(std::string_view line) {
  // spdlog's default logger writes to standard output, where results go.
  static auto* const own = new spdlog::logger("trident", std::make_shared<spdlog::sinks::stderr_sink_mt>());
  const std::shared_ptr<spdlog::logger> registered = spdlog::get("trident");
  (registered != nullptr ? registered.get() : own)->log(spdlog::level::info, spdlog::string_view_t(line));
}

}  // namespace trident
