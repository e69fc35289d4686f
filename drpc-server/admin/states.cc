#include "drpc-server/admin/states.h"

#include "drpc-server/states/entries.h"

namespace drpc {
namespace {

// gRPC's stock clients take messages of up to 4 MiB.
constexpr size_t kPieceBytes = size_t{1} << 20;

}  // namespace

absl::Status StateAdmin::List(const std::string& deployment, v1::ListStatesResponse& list) const {
  return Guarded([&] {
    for (const std::string& name : deployment.empty() ? deployments_.stores().Names() : std::vector{deployment}) {
      for (v1::State& state : OpenStates(deployments_.stores().Find(name)).List(name))
        *list.add_states() = std::move(state);
    }
    return absl::OkStatus();
  });
}

absl::Status StateAdmin::Get(const v1::GetEntryRequest& request, v1::EntryLines& entry) const {
  return Guarded([&] {
    const OpenStates states(deployments_.stores().Find(request.state().deployment()));
    const std::vector<std::string> key(request.key().begin(), request.key().end());
    const std::optional<std::string> line = GetEntry(states, states.Find(request.state().name()), key);
    if (!line) return absl::NotFoundError("the state has no entry for that key");
    entry.set_text(*line);
    return absl::OkStatus();
  });
}

absl::Status StateAdmin::Export(const v1::StateName& state,
                                const std::function<bool(const v1::EntryLines&)>& write) const {
  return Guarded([&] {
    const OpenStates states(deployments_.stores().Find(state.deployment()));
    v1::EntryLines piece;
    ExportEntries(states, states.Find(state.name()), [&](const std::string& lines) {
      for (size_t start = 0; start < lines.size(); start += kPieceBytes) {
        piece.set_text(lines.substr(start, kPieceBytes));
        if (!write(piece)) return false;
      }
      return true;
    });
    return absl::OkStatus();
  });
}

absl::Status StateAdmin::Import(v1::ImportPart part, const Read& read, v1::ImportResponse& response) const {
  return Guarded([&] {
    OpenStates states(deployments_.stores().Find(part.state().deployment()));
    const size_t state = states.Find(part.state().name());
    const bool replace = part.replace();
    EntryReader entries(states, state, max_import_bytes_);
    absl::StatusOr<bool> more = true;
    for (; more.ok() && *more; more = read(part)) entries.Add(part.text());
    if (!more.ok()) return more.status();
    std::shared_ptr<trident::Layer> layer = entries.Finish();
    if (replace && layer->size() == 0) {
      return absl::InvalidArgumentError(
          "the input has no entries, as after an export that failed; to empty the state, use `drpc state drop`");
    }
    response.set_entries(layer->size());
    states.Write(state, std::move(layer), replace);
    return absl::OkStatus();
  });
}

absl::Status StateAdmin::Drop(const v1::StateName& state) const {
  return deployments_.WhileStopped(state.deployment(), [&] {
    OpenStates(deployments_.stores().Find(state.deployment())).Drop(state.name());
    return absl::OkStatus();
  });
}

}  // namespace drpc
