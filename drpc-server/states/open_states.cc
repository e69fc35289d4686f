#include "drpc-server/states/open_states.h"

#include <algorithm>
#include <map>

#include "absl/time/clock.h"
#include "trident/state/turn.h"
#include "trident/streams/record.h"
#include "trident/text/message.h"

namespace drpc {

using trident::Cat;
using trident::Keeping;
using trident::Quote;
using trident::StateSpec;
using trident::StreamRecord;

OpenStates::OpenStates(std::shared_ptr<trident::Store> store)
    : store_(std::move(store)),
      open_(*store_, store_->List()),
      snapshot_(store_->committed()),
      now_(absl::ToUnixMillis(absl::Now())) {}

std::vector<v1::State> OpenStates::List(const std::string& deployment) const {
  std::vector<v1::State> states;
  for (size_t state = 0; state < open_.specs().size(); ++state) {
    if (spec(state).hidden()) continue;
    v1::State& shown = states.emplace_back();
    shown.set_deployment(deployment);
    shown.set_name(spec(state).name);
    const bool durable = spec(state).keeping == Keeping::kDurable && store_->durable();
    shown.set_store(spec(state).shared != nullptr ? spec(state).shared->type : durable ? "embedded" : "memory");
    *shown.mutable_keys() = {spec(state).key_names.begin(), spec(state).key_names.end()};
    trident::Budget budget;
    trident::ForEachEntry(view(state), now_, budget, collide_hashes(),
                          [&](const trident::Chunk& keys, auto /*entries*/, auto /*expiries*/) {
                            shown.set_entries(shown.entries() + keys.rows);
                            return true;
                          });
  }
  std::ranges::sort(states, {}, &v1::State::name);
  return states;
}

size_t OpenStates::Find(const std::string& name) const {
  std::vector<std::string> names;
  std::optional<size_t> found;
  for (size_t state = 0; state < open_.specs().size(); ++state) {
    if (spec(state).hidden()) continue;
    names.push_back(spec(state).name);
    // One in memory or in a shared store is in use, while an embedded one of the same name is left from an earlier
    // version.
    const bool in_use = spec(state).keeping == Keeping::kMemory || spec(state).shared != nullptr;
    if (names.back() == name && (!found || in_use)) found = state;
  }
  if (found) return *found;
  throw trident::Error(absl::StatusCode::kNotFound, Cat("no state ", Quote(name), trident::Suggest(name, names)));
}

void OpenStates::Write(size_t state, std::shared_ptr<trident::Layer> layer, bool replace) {
  if (layer->size() == 0) layer = nullptr;
  Apply(state, [&](trident::Commit& commit) { commit.changes = {{open_[state], replace, std::move(layer)}}; });
}

void OpenStates::Drop(const std::string& name) {
  if (!name.empty()) {
    const size_t state = Find(name);
    return Apply(state, [&](trident::Commit& commit) {
      commit.changes.push_back({open_[state], true});
      ForgetFeeders(state, commit);
    });
  }
  std::map<std::shared_ptr<const trident::SharedStore>, std::vector<size_t>> by_store;
  for (size_t state = 0; state < open_.specs().size(); ++state) by_store[spec(state).shared].push_back(state);
  for (const auto& one : by_store) {
    Apply(one.second[0], [&](trident::Commit& commit) {
      for (const size_t state : one.second) commit.changes.push_back({open_[state], true});
    });
  }
}

void OpenStates::ForgetFeeders(size_t state, trident::Commit& commit) const {
  const std::string& name = spec(state).name;
  for (size_t records = 0; records < open_.specs().size(); ++records) {
    if (spec(records).name != trident::RecordsSpec(Keeping::kDurable).name ||
        spec(records).shared != spec(state).shared)
      continue;
    std::vector<std::pair<std::string, trident::Value>> forgotten;
    trident::ForEachRecord(
        view(records), StreamRecord::kPrefix, collide_hashes(), [&](std::string_view stream, trident::ValueView value) {
          const StreamRecord record = StreamRecord::FromValue(value);
          if (std::ranges::count(record.targets, name) == 0) return;
          const auto other = std::ranges::find_if(open_.specs(), [&](const StateSpec& fed) {
            return !fed.hidden() && fed.name != name && std::ranges::count(record.targets, fed.name) != 0;
          });
          if (other == open_.specs().end()) {
            forgotten.emplace_back(Cat(StreamRecord::kPrefix, stream), nullptr);
            // With its windows and the ids of its pushes.
            for (size_t own = 0; own < open_.specs().size(); ++own) {
              if (spec(own).hidden() && spec(own).shared == spec(state).shared &&
                  std::ranges::count(record.targets, spec(own).name) != 0)
                commit.changes.push_back({open_[own], true});
            }
          } else if (!record.position.empty()) {
            throw trident::Error(
                absl::StatusCode::kFailedPrecondition,
                Cat(Quote(stream), " would read ", record.source, " again, and it also feeds the state ",
                    Quote(other->name),
                    "; drop all of the deployment's states, or empty this one with `drpc state import --replace`"));
          }
        });
    if (!forgotten.empty())
      commit.changes.push_back(trident::WriteRecords(open_[records], forgotten, collide_hashes()));
  }
}

void OpenStates::Apply(size_t state, const std::function<void(trident::Commit&)>& make) {
  std::optional<trident::Turn> turn(std::in_place, *store_,
                                    trident::KeyLocks::Request{.whole_store = true, .slot = open_[state]});
  // Other servers' streams have gone on meanwhile.
  snapshot_ = store_->newest();
  trident::Commit commit{.now = now_};
  make(commit);
  const trident::Store::Ticket ticket = store_->Apply(std::move(commit));
  turn.reset();
  if (const absl::Status written = trident::AwaitCommit(*store_, ticket); !written.ok()) throw trident::Error(written);
}

}  // namespace drpc
