#include "drpc-server/api/paths.h"

#include <google/protobuf/descriptor.h>

#include <algorithm>

namespace drpc::api {
namespace {

// These only give methods a second name: none is needed for a method to be served.
std::vector<Path> ShortPaths() {
  return {
      {"GET", "/deployments", "Admin.List"},
      {"POST", "/deployments", "Admin.Deploy", "topology.text"},
      {"PUT", "/deployments/{name}", "Admin.Deploy", "topology.text"},
      {"GET", "/deployments/{name}", "Admin.Status"},
      {"DELETE", "/deployments/{name}", "Admin.Undeploy"},
      {"GET", "/deployments/{name}/logs", "Admin.Logs"},
      {"POST", "/deployments/{name}/activate", "Admin.Activate"},
      {"POST", "/deployments/{name}/deactivate", "Admin.Deactivate"},
      {"POST", "/deployments/{name}/rollback", "Admin.Rollback"},
      {.verb = "POST", .pattern = "/uploads", .method = "Admin.Upload", .body = "piece", .scope = "request."},

      {"GET", "/deployments/{deployment}/plans", "Monitor.Plans"},
      {"GET", "/history", "Monitor.History"},
      {"GET", "/calls", "Monitor.RecentCalls"},

      {"GET", "/jobs", "Jobs.List"},
      {"POST", "/jobs", "Jobs.Start"},
      {"POST", "/jobs/{job}", "Jobs.Start"},
      {"GET", "/jobs/{name}", "Jobs.Status"},
      {"POST", "/jobs/{name}/suspend", "Jobs.Suspend"},
      {"POST", "/jobs/{name}/resume", "Jobs.Resume"},
      {"POST", "/jobs/{name}/restart", "Jobs.Restart"},
      {"POST", "/jobs/{name}/cancel", "Jobs.Cancel"},
      {"PUT", "/jobs/{job}/snapshots/{name}", "Jobs.SaveSnapshot"},
      {"DELETE", "/jobs/{job}/snapshots/{name}", "Jobs.DropSnapshot"},

      {"GET", "/states", "Admin.ListStates"},
      {.verb = "GET", .pattern = "/states/{deployment}.{name}", .method = "Admin.ExportState", .reply = "text"},
      {.verb = "POST",
       .pattern = "/states/{state.deployment}.{state.name}",
       .method = "Admin.ImportState",
       .body = "text",
       .flag = "last"},
      {"DELETE", "/states/{deployment}.{name}", "Admin.DropState"},
      {.verb = "GET",
       .pattern = "/states/{state.deployment}.{state.name}/entry",
       .method = "Admin.GetEntry",
       .reply = "text"},
      {"GET", "/states/{state.deployment}.{state.name}/top", "Console.TopEntries"},
      {"POST", "/backups", "Admin.Backup"},
  };
}

}  // namespace

std::vector<Path> PathsOf(std::span<const Method* const> methods) {
  std::vector<Path> paths = ShortPaths();
  for (Path& path : paths) path.method.insert(0, "drpc.v1.");
  for (const Method* method : methods) {
    paths.push_back({"POST", "/" + method->service()->full_name() + "/" + method->name(), method->full_name()});
  }
  return paths;
}

std::optional<Captures> Match(std::string_view pattern, std::string_view path) {
  Captures captures;
  for (size_t open = 0; (open = pattern.find('{')) != std::string_view::npos;) {
    if (!path.starts_with(pattern.substr(0, open))) return std::nullopt;
    path.remove_prefix(open);
    const size_t close = pattern.find('}');
    const std::string_view field = pattern.substr(open + 1, close - open - 1);
    pattern.remove_prefix(close + 1);
    const size_t size = std::min(path.find_first_of("/" + std::string(pattern.substr(0, 1))), path.size());
    if (size == 0) return std::nullopt;
    captures.emplace_back(field, path.substr(0, size));
    path.remove_prefix(size);
  }
  return path == pattern ? std::optional(std::move(captures)) : std::nullopt;
}

}  // namespace drpc::api
