#include "drpc-server/program/log.h"

#include <grpc/support/log.h>
#include <spdlog/pattern_formatter.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <iostream>
#include <memory>
#include <utility>

#include "client/flags/setter.h"
#include "trident/text/printable.h"
#include "trident/trace.h"

namespace drpc {
namespace {

// The logger whose messages are fields: `name=value` as text, and an object's members as JSON.
constexpr const char* kCalls = "calls";

// Set before any thread starts.
bool as_json = false;

std::string JsonText(std::string_view text) { return trident::ToJson(trident::Printable(text)); }

class JsonMessage final : public spdlog::custom_flag_formatter {
 public:
  void format(const spdlog::details::log_msg& line, const std::tm& /*time*/, spdlog::memory_buf_t& out) override {
    const std::string_view message(line.payload.data(), line.payload.size());
    const std::string members = line.logger_name == kCalls ? std::string(message) : "\"message\":" + JsonText(message);
    out.append(members.data(), members.data() + members.size());
  }
  std::unique_ptr<custom_flag_formatter> clone() const override { return std::make_unique<JsonMessage>(); }
};

void UseFormat(bool json) {
  as_json = json;
  auto formatter = std::make_unique<spdlog::pattern_formatter>(spdlog::pattern_time_type::utc);
  formatter->add_flag<JsonMessage>('*').set_pattern(json ? R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l",%*})"
                                                         : "%Y-%m-%dT%H:%M:%S.%eZ %l %v");
  spdlog::set_formatter(std::move(formatter));
}

void LogCall(const CallRecord& call, std::chrono::nanoseconds slow) {
  const char* const what = !call.status.ok() ? "call failed" : call.duration >= slow ? "slow call" : "call";
  std::string line = as_json ? "\"message\":" + JsonText(what) : what;
  const auto add = [&](const char* name, const std::string& json) {
    line.append(as_json ? ",\"" : " ").append(name).append(as_json ? "\":" : "=").append(json);
  };
  for (const auto& [name, text] : {std::pair<const char*, std::string>{"function", call.function},
                                   {"deployment", call.deployment},
                                   {"request_id", trident::FormatRequestId(call.trace.request_id)},
                                   {"traceparent", trident::TraceparentOf(call.trace)},
                                   {"code", absl::StatusCodeToString(call.status.code())},
                                   {"cause", std::string(call.status.message())}}) {
    if (!text.empty()) add(name, JsonText(text));
  }
  add("seconds", trident::ToJson(std::chrono::duration<double>(call.duration).count()));
  add("args_bytes", std::to_string(call.args_bytes));
  if (call.nested) add("nested", "true");
  const bool problem = !call.status.ok() || call.duration >= slow;
  spdlog::get(kCalls)->log(problem ? spdlog::level::warn : spdlog::level::info, spdlog::string_view_t(line));
}

}  // namespace

void StartLog() {
  spdlog::set_default_logger(spdlog::stderr_logger_mt("drpc"));
  for (const char* name : {kCalls, "trident"}) spdlog::register_logger(spdlog::default_logger()->clone(name));
  UseFormat(false);
  gpr_set_log_function([](gpr_log_func_args* /*entry*/) {});
}

void LogGrpcToo() {
  gpr_set_log_function([](gpr_log_func_args* entry) {
    spdlog::log(entry->severity == GPR_LOG_SEVERITY_ERROR ? spdlog::level::warn : spdlog::level::info, "grpc: {}",
                entry->message);
  });
}

absl::Status SetLogFormat(const std::string& format) {
  std::string choice;
  absl::Status known = flags::IntoChoice(choice, {"text", "json"})(format);
  if (known.ok()) UseFormat(choice == "json");
  return known;
}

absl::Status SetLoggedCalls(MonitorOptions& monitor, const std::string& which) {
  std::string choice;
  if (absl::Status known = flags::IntoChoice(choice, {"none", "problems", "all"})(which); !known.ok()) return known;
  monitor.every_call = choice == "all";
  monitor.on_call = nullptr;
  if (choice != "none") monitor.on_call = [&monitor](const CallRecord& call) { LogCall(call, monitor.slow_call); };
  return absl::OkStatus();
}

void LogInfo(std::string_view message) { spdlog::info(message); }

void LogFailure(std::string_view message) {
  if (as_json) return spdlog::error(message);
  std::cerr << message << '\n';
}

}  // namespace drpc
