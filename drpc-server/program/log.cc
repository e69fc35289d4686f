#include "drpc-server/program/log.h"

#include <grpc/support/log.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

namespace drpc {

void StartLog() {
  spdlog::set_default_logger(spdlog::stderr_logger_mt("drpc"));
  spdlog::set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %l %v", spdlog::pattern_time_type::utc);
  gpr_set_log_function([](gpr_log_func_args* /*entry*/) {});
}

void LogGrpcToo() {
  gpr_set_log_function([](gpr_log_func_args* entry) {
    spdlog::log(entry->severity == GPR_LOG_SEVERITY_ERROR ? spdlog::level::warn : spdlog::level::info, "grpc: {}",
                entry->message);
  });
}

void LogInfo(std::string_view message) { spdlog::info(message); }

}  // namespace drpc
