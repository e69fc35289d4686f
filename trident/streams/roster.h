// Which server reads each partition of a stream. A group may have members that do not write this stream's states, such
// as another stream, deployment or program that names it. What they are given would never be counted here.
#pragma once

#include <chrono>
#include <map>
#include <set>
#include <string>

#include "trident/state/patience.h"
#include "trident/state/store.h"

namespace trident {

// What a group has given this server, and when.
struct Assignment {
  bool operator==(const Assignment&) const = default;

  std::set<size_t> owned;
  size_t partitions = 0;
  std::chrono::steady_clock::time_point since;
};

// Each partition has a record in the shared store that names a claim, which its reader holds while it lives. A mistake
// here costs only work, as positions are fenced. For one thread; it fails by throwing Error.
class Roster {
 public:
  Roster(Store& store, Slot records, const std::string& stream, GiveUp give_up);
  Roster(const Roster&) = delete;
  ~Roster();

  // To be called every few seconds. Enters this server for its partitions, and returns those that it must read too,
  // because no other server does.
  std::set<size_t> Keep(const Assignment& assignment, const StateView& records);

 private:
  using Readers = std::map<size_t, std::string>;

  std::set<size_t> Unread(const Assignment& assignment, Readers& readers);
  void Enter(const std::set<size_t>& own, Readers& readers);

  Store& store_;
  const Slot records_;
  const std::string prefix_;
  const std::string claim_;
  const GiveUp give_up_;
  // The last for which it has looked for unread partitions. Any change of members brings another.
  Assignment searched_;
  std::set<size_t> adopted_;
};

}  // namespace trident
