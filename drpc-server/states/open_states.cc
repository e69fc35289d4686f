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
      specs_(store_->List()),
      slots_(store_->Open(specs_)),
      snapshot_(store_->committed()),
      now_(absl::ToUnixMillis(absl::Now())) {}

std::vector<v1::State> OpenStates::List(const std::string& deployment) const {
  std::vector<v1::State> states;
  for (size_t state = 0; state < specs_.size(); ++state) {
    if (specs_[state].hidden()) continue;
    v1::State& shown = states.emplace_back();
    shown.set_deployment(deployment);
    shown.set_name(specs_[state].name);
    const bool durable = specs_[state].keeping == Keeping::kDurable && store_->durable();
    shown.set_store(specs_[state].shared != nullptr ? specs_[state].shared->type : durable ? "embedded" : "memory");
    *shown.mutable_keys() = {specs_[state].key_names.begin(), specs_[state].key_names.end()};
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
  for (size_t state = 0; state < specs_.size(); ++state) {
    if (specs_[state].hidden()) continue;
    names.push_back(specs_[state].name);
    // One in memory or in a shared store is in use, while an embedded one of the same name is left from an earlier
    // version.
    const bool in_use = specs_[state].keeping == Keeping::kMemory || specs_[state].shared != nullptr;
    if (names.back() == name && (!found || in_use)) found = state;
  }
  if (found) return *found;
  throw trident::Error(absl::StatusCode::kNotFound, Cat("no state ", Quote(name), trident::Suggest(name, names)));
}

void OpenStates::Write(size_t state, std::shared_ptr<trident::Layer> layer, bool replace) {
  if (layer->size() == 0) layer = nullptr;
  Apply(state, [&](trident::Commit& commit) { commit.changes = {{slots_[state], replace, std::move(layer)}}; });
}

void OpenStates::Drop(const std::string& name) {
  if (!name.empty()) {
    const size_t state = Find(name);
    return Apply(state, [&](trident::Commit& commit) {
      commit.changes.push_back({slots_[state], true});
      ForgetFeeders(state, commit);
    });
  }
  std::map<std::shared_ptr<const trident::SharedStore>, std::vector<size_t>> by_store;
  for (size_t state = 0; state < specs_.size(); ++state) by_store[specs_[state].shared].push_back(state);
  for (const auto& one : by_store) {
    Apply(one.second[0], [&](trident::Commit& commit) {
      for (const size_t state : one.second) commit.changes.push_back({slots_[state], true});
    });
  }
}

void OpenStates::ForgetFeeders(size_t state, trident::Commit& commit) const {
  const std::string& name = specs_[state].name;
  for (size_t records = 0; records < specs_.size(); ++records) {
    if (specs_[records].name != trident::RecordsSpec(Keeping::kDurable).name ||
        specs_[records].shared != specs_[state].shared)
      continue;
    std::vector<std::pair<std::string, trident::Value>> forgotten;
    trident::ForEachRecord(
        view(records), StreamRecord::kPrefix, collide_hashes(), [&](std::string_view stream, trident::ValueView value) {
          const StreamRecord record = StreamRecord::FromValue(value);
          if (std::ranges::count(record.targets, name) == 0) return;
          const auto other = std::ranges::find_if(specs_, [&](const StateSpec& spec) {
            return !spec.hidden() && spec.name != name && std::ranges::count(record.targets, spec.name) != 0;
          });
          if (other == specs_.end()) {
            forgotten.emplace_back(Cat(StreamRecord::kPrefix, stream), nullptr);
            // With its windows and the ids of its pushes.
            for (size_t own = 0; own < specs_.size(); ++own) {
              if (specs_[own].hidden() && specs_[own].shared == specs_[state].shared &&
                  std::ranges::count(record.targets, specs_[own].name) != 0)
                commit.changes.push_back({slots_[own], true});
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
      commit.changes.push_back(trident::WriteRecords(slots_[records], forgotten, collide_hashes()));
  }
}

void OpenStates::Apply(size_t state, const std::function<void(trident::Commit&)>& make) {
  std::optional<trident::Turn> turn(std::in_place, *store_,
                                    trident::KeyLocks::Request{.whole_store = true, .slot = slots_[state]});
  // Other servers' streams have gone on meanwhile.
  snapshot_ = store_->newest();
  trident::Commit commit{.now = now_};
  make(commit);
  const trident::Store::Ticket ticket = store_->Apply(std::move(commit));
  turn.reset();
  if (const absl::Status written = trident::AwaitCommit(*store_, ticket); !written.ok()) throw trident::Error(written);
}

}  // namespace drpc
