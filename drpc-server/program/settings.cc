#include "drpc-server/program/settings.h"

#include "drpc-server/program/access_file.h"
#include "drpc-server/program/log.h"

namespace drpc {

std::vector<Setting> SettingsOf(ServerOptions& options) {
  using flags::IntoNumber;
  using flags::IntoSize;
  constexpr size_t kMostThreads = 4096;
  // Protobuf cannot frame much more.
  constexpr size_t kLargestMessage = size_t{2000} << 20;
  constexpr size_t kLargestQueue = size_t{1} << 50;
  Limits& limits = options.limits;
  trident::EngineOptions& engine = options.engine;
  return {
      {"host", "HOST", "The address to listen on [127.0.0.1]", flags::Into(options.host)},
      {"grpc-port", "PORT", "0 picks a free port, -1 closes it [3770]", IntoNumber(options.grpc_port, -1, 65'535)},
      {"thrift-port", "PORT", "For Storm's clients [3772]", IntoNumber(options.thrift_port, -1, 65'535)},
      {"invocations-port", "PORT", "For Storm's topologies, which need no credentials; Storm's is 3773 [closed]",
       IntoNumber(options.invocations_port, -1, 65'535)},
      {"http-port", "PORT", "For HTTP, or HTTPS with --tls-cert [3774]", IntoNumber(options.http_port, -1, 65'535)},
      {"allow-origin", "ORIGIN", "A site whose pages may use the HTTP port; repeatable",
       flags::Append(options.allowed_origins), false, true},
      {"allow-host", "HOST", "Another name for a loopback HTTP port, such as a proxy's; repeatable",
       flags::Append(options.allowed_hosts), false, true},
      {"data-dir", "DIR", "The server's own folder [$XDG_STATE_HOME/drpc]", flags::Into(options.data_dir), true},
      {"deploy", "FILE", "A topology file to serve; repeatable", flags::Append(options.deploy), true, true},
      {"token-file", "FILE", "The admin token [the data folder's admin.token]", flags::IntoToken(options.admin_token),
       true},
      {"access-file", "FILE", "Callers' tokens, and who may call and serve each function",
       [&options](const std::string& path) { return ReadAccessFile(path, options.access); }, true},
      {"tls-cert", "FILE", "A PEM certificate chain, with which gRPC and HTTP take only TLS",
       flags::Into(options.tls.certificate), true},
      {"tls-key", "FILE", "Its PEM key", flags::Into(options.tls.key), true},
      {"tls-client-ca", "FILE", "The authority that must have signed callers' certificates",
       flags::Into(options.tls.client_ca), true},
      {"plaintext-tokens", "BOOL", "Accepts tokens from other machines without TLS [false]",
       flags::IntoBool(options.access.plaintext_tokens)},
      {"threads", "N", "Threads for computing [one a core]", IntoNumber(engine.threads, 1, kMostThreads)},
      {"io-threads", "N", "Threads that read calls and run small ones [half of threads]",
       IntoNumber(options.io_threads, 1, kMostThreads)},
      {"user-threads", "N", "The most threads for code that may block [64]",
       IntoNumber(engine.user_threads, 1, kMostThreads)},
      {"timeout", "DURATION", "For a call that brings no deadline [600s]", flags::IntoDuration(limits.default_timeout)},
      {"stall-timeout", "DURATION", "How long Thrift or HTTP may stall within a request or an answer [30s]",
       flags::IntoDuration(options.stall_timeout)},
      {"invocations-grace", "DURATION", "How long a function outlasts a Storm topology's last poll [60s]",
       flags::IntoDuration(options.invocations_grace)},
      {"max-args-bytes", "SIZE", "The longest argument [64MiB]", IntoSize(limits.max_args_bytes, kLargestMessage)},
      {"max-reply-bytes", "SIZE", "The longest reply [64MiB]", IntoSize(engine.max_reply_bytes, kLargestMessage)},
      {"max-memory-bytes", "SIZE", "The memory that one call may use [1GiB]", IntoSize(engine.max_memory_bytes)},
      {"max-queued-calls", "N", "The most calls waiting or running [65536]",
       IntoNumber(limits.max_queued_calls, 1, 1'000'000'000)},
      {"max-queued-bytes", "SIZE", "The sum of their arguments [1GiB]",
       IntoSize(limits.max_queued_bytes, kLargestQueue)},
      {"max-upload-bytes", "SIZE", "The files of one deployment [4GiB]", IntoSize(limits.max_upload_bytes)},
      {"state-cache-bytes", "SIZE", "How much of a deployment's durable state stays in memory [1GiB]",
       IntoSize(limits.state_cache_bytes)},
      {"max-call-depth", "N", "How deep `call` steps may nest [16]", IntoNumber(engine.max_call_depth, 1, 256)},
      {"max-nested-calls", "N", "The calls that one call may have under way [10000]",
       IntoNumber(engine.max_nested_calls, 1, 1'000'000'000)},
      {"metrics", "BOOL", "Counts and times calls and steps [true]", flags::IntoBool(engine.metrics)},
      {"slow-call", "DURATION", "From when on a call is kept and logged as slow [1s]",
       flags::IntoDuration(options.monitor.slow_call)},
      {"log-format", "text|json", "The form of the lines on standard error [text]", SetLogFormat},
      {"log-calls", "none|problems|all", "The calls that are logged; problems are failed or slow ones [none]",
       std::bind_front(SetLoggedCalls, std::ref(options.monitor))},
  };
}

}  // namespace drpc
