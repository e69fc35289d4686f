#include "drpc-server/states/open_states.h"

#include <algorithm>
#include <future>

#include "absl/cleanup/cleanup.h"
#include "absl/time/clock.h"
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
    shown.set_store(specs_[state].keeping == Keeping::kDurable && store_->durable() ? "embedded" : "memory");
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
    // One in memory is in use, while a durable one of the same name is left from an earlier version.
    if (names.back() == name && (!found || specs_[state].keeping == Keeping::kMemory)) found = state;
  }
  if (found) return *found;
  throw trident::Error(absl::StatusCode::kNotFound, Cat("no state ", Quote(name), trident::Suggest(name, names)));
}

void OpenStates::Write(size_t state, std::shared_ptr<trident::Layer> layer, bool replace) {
  if (layer->size() == 0) layer = nullptr;
  Apply({.changes = {{slots_[state], replace, std::move(layer)}}});
}

void OpenStates::Drop(const std::string& name) {
  trident::Commit commit;
  if (name.empty()) {
    for (const trident::Slot slot : slots_) commit.changes.push_back({slot, true});
  } else {
    commit.changes.push_back({slots_[Find(name)], true});
    ForgetFeeders(Find(name), commit);
  }
  Apply(std::move(commit));
}

void OpenStates::ForgetFeeders(size_t state, trident::Commit& commit) const {
  const std::string& name = specs_[state].name;
  for (size_t records = 0; records < specs_.size(); ++records) {
    if (specs_[records].name != trident::RecordsSpec(Keeping::kDurable).name) continue;
    std::vector<std::pair<std::string, trident::Value>> forgotten;
    trident::ForEachRecord(
        view(records), StreamRecord::kPrefix, collide_hashes(), [&](std::string_view stream, trident::ValueView value) {
          const StreamRecord record = StreamRecord::FromValue(value);
          if (std::ranges::count(record.targets, name) == 0) return;
          const auto other = std::ranges::find_if(specs_, [&](const StateSpec& spec) {
            return !spec.hidden() && spec.name != name && std::ranges::count(record.targets, spec.name) != 0;
          });
          if (other == specs_.end()) {
            // It clears its own windows when it finds no record.
            forgotten.emplace_back(Cat(StreamRecord::kPrefix, stream), nullptr);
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

void OpenStates::Apply(trident::Commit commit) {
  commit.now = now_;
  const auto granted = std::make_shared<std::promise<void>>();
  trident::KeyLocks::Request turn{.whole_store = true, .wake = [granted] { granted->set_value(); }};
  absl::Cleanup release = [&] { store_->Release(turn); };
  if (!store_->Acquire(turn)) granted->get_future().wait();
  const trident::Store::Ticket ticket = store_->Apply(std::move(commit));
  std::move(release).Invoke();
  if (const absl::Status written = trident::AwaitCommit(*store_, ticket); !written.ok()) throw trident::Error(written);
}

}  // namespace drpc
