#include "trident/streams/roster.h"

#include "trident/state/turn.h"
#include "trident/text/message.h"
#include "trident/text/random_name.h"

namespace trident {
namespace {

// By then the other servers have entered themselves.
constexpr std::chrono::seconds kEnteringTime(5);

}  // namespace

Roster::Roster(Store& store, Slot records, const std::string& stream, GiveUp give_up)
    : store_(store),
      records_(records),
      prefix_(Cat("reader of ", Quote(stream), " ")),
      claim_("reader " + RandomName()),
      give_up_(std::move(give_up)) {}

Roster::~Roster() { store_.Disclaim(records_, claim_); }

std::set<size_t> Roster::Keep(const Assignment& assignment, const StateView& records) {
  store_.Claim(records_, claim_);
  Readers readers;
  ForEachRecord(records, prefix_, store_.collide_hashes(), [&](std::string_view partition, ValueView claim) {
    readers[std::stoul(std::string(partition))] = claim.text();
  });
  std::erase_if(adopted_, [&](size_t partition) {
    return assignment != searched_ || (readers.contains(partition) && readers[partition] != claim_);
  });
  const bool search = assignment != searched_ && std::chrono::steady_clock::now() >= assignment.since + kEnteringTime;
  const std::set<size_t> adopted = search ? Unread(assignment, readers) : adopted_;
  std::set<size_t> own = assignment.owned;
  own.insert(adopted.begin(), adopted.end());
  Enter(own, readers);
  if (search) searched_ = assignment;
  return adopted_ = adopted;
}

std::set<size_t> Roster::Unread(const Assignment& assignment, Readers& readers) {
  std::map<std::string, bool> gone = {{"", true}, {claim_, true}};
  std::set<size_t> unread;
  for (size_t partition = 0; partition < assignment.partitions; ++partition) {
    if (assignment.owned.contains(partition)) continue;
    const auto [reader, unknown] = gone.try_emplace(readers[partition]);
    if (unknown) {
      reader->second = store_.Claim(records_, reader->first);
      store_.Disclaim(records_, reader->first);
    }
    if (reader->second) unread.insert(partition);
  }
  return unread;
}

void Roster::Enter(const std::set<size_t>& own, Readers& readers) {
  for (const size_t partition : own) readers.try_emplace(partition);
  std::vector<std::pair<std::string, Value>> changes;
  for (const auto& [partition, reader] : readers) {
    const bool reads = own.contains(partition);
    if (reads != (reader == claim_)) changes.emplace_back(Cat(prefix_, partition), reads ? Value(claim_) : Value());
  }
  if (changes.empty()) return;
  // If it is lost, the next call finds the same to do.
  const Turn turn(store_, {.slot = records_}, give_up_);
  store_.Apply({.changes = {WriteRecords(records_, changes, store_.collide_hashes())}});
}

}  // namespace trident
