#include "trident/jobs/shared_step.h"

#include <algorithm>

#include "trident/streams/runner.h"
#include "trident/text/message.h"

namespace trident {

Takers TakersOf(Compiled& compiled) {
  const StreamPlan& stream = compiled.last_stream();
  if (compiled.states().specs()[stream.records].shared == nullptr) {
    return stream.targets.empty() ? Takers::kAfresh : Takers::kEveryone;
  }
  return OwnOutputOf(stream) == nullptr ? Takers::kBySlice : Takers::kOwner;
}

std::string SharedStep::NameOf(std::string_view kind, const std::string& of) const {
  return run_.NameOf(Cat(kind, " ", of), attempt_);
}

std::vector<std::optional<StepStatus>> SharedStep::Completed() const {
  std::vector<std::string> names;
  names.reserve(step_.partitions);
  for (size_t partition = 0; partition < step_.partitions; ++partition)
    names.push_back(NameOf("end of", step_.SliceName(partition)));
  std::vector<std::optional<StepStatus>> slices;
  for (const Value& stored : run_.records().Read(names)) {
    slices.push_back(stored.is_null() ? std::nullopt : std::optional(StepStatusOf(stored)));
  }
  return slices;
}

void SharedStep::Complete(const StepStatus& slice) const { run_.Agree(NameOf("end of", slice.name), ValueOf(slice)); }

void SharedStep::Enter(size_t place, Compiled& compiled) const {
  const std::string own = Cat(Quote(step_.name()), " in ", Counted(step_.partitions, "partition"));
  if (const Value agreed = run_.Agree(NameOf("step", Cat(place)), own); agreed.text() != own) {
    throw Error(absl::StatusCode::kFailedPrecondition,
                Cat("step ", place + 1, " of this run is ", agreed.text(), ", and here it is ", own,
                    "; deploy the same job to every server, or start it afresh with --again"));
  }
  std::vector<std::string> targets;
  for (const size_t state : compiled.last_stream().targets) targets.push_back(compiled.states().specs()[state].name);
  run_.NoteFilled(targets);
}

bool SharedStep::Owns(const std::string& server) const {
  return run_.Agree(NameOf("owner of", step_.name()), server).text() == server;
}

std::string SharedStep::OwnersFailure() const {
  const Value cause = run_.records().Read(NameOf("failure of", step_.name()));
  return cause.is_null() ? "" : std::string(cause.text());
}

void SharedStep::SetOwnersFailure(const std::string& cause) const {
  const std::string name = NameOf("failure of", step_.name());
  while (!run_.records().CompareAndSet(name, run_.records().Read(name), Bytes{cause})) {
  }
}

StreamRecord SharedStep::Record(Compiled& compiled, size_t partition) const {
  SharedRecords& records = run_.records(*compiled.states().specs()[compiled.last_stream().records].shared);
  return StreamRecord::FromValue(
      run_.Agree(Cat(StreamRecord::kPrefix, RecordOf(partition)), StreamRecord().ToValue(), &records));
}

void SharedStep::CheckInput(Compiled& compiled, std::optional<size_t> completed) const {
  if (step_.partitions == 1) return;
  const auto check = [&](std::string_view position, size_t partition) {
    const absl::Status accepted =
        TryPosition(compiled.last_stream(), compiled.host(), std::string(position), partition, step_.partitions);
    if (accepted.ok()) return;
    throw Error(accepted.code(), Cat("the input is not the same on every server: ", std::string(accepted.message())));
  };
  const std::string name = NameOf("input of", step_.name());
  const std::string position = completed ? Record(compiled, *completed).position : "";
  // Another server may have read all of it.
  if (!position.empty()) check(position, *completed);
  const Value first =
      position.empty() ? run_.records().Read(name) : run_.Agree(name, Value::List({*completed, Bytes{position}}));
  if (!first.is_null()) check(first.items()[1].text(), first.items()[0].as_int());
}

}  // namespace trident
