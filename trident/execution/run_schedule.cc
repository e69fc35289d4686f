// How a run's lanes get through the schedule.
#include <algorithm>

#include "trident/execution/run.h"

namespace trident {

Halt Run::Advance() {
  if (morsels_ == 0) {
    morsels_ = 1;
    first_.morsel_ = 0;
    if (call_.lineage != nullptr) budget_.Attach(call_.lineage->tree->budget);
    if (program_.traits.uses_state) transaction_.Begin();
  }
  for (; entry_ < program_.schedule.size(); ++entry_) {
    CheckStop();
    const NodeId node = program_.schedule[entry_];
    const Halt halt = program_.steps[node].node.role == Role::kSource ? AdvancePipeline(node) : AdvanceSink(node);
    if (halt != Halt::kEnded) return halt;
    entered_ = false;
  }
  return Halt::kEnded;
}

Halt Run::AdvancePipeline(NodeId source) {
  Source& rows = *sources_[program_.steps[source].node.slot];
  while (true) {
    if (!entered_) {
      first_.At(source);
      if (entry_ == 0 && !first_.Spend(call_.args.size() / 8)) return Halt::kYield;
      entered_ = true;
      next_ = 0;
      count_ = rows.CountMorsels();
      if (count_ > 1 && options().threads > 1) {
        next_ = count_;
        return Fork(Phase::Kind::kSource, source, count_);
      }
    }
    const Halt halt = first_.Drain();
    if (halt == Halt::kFork) {
      const size_t made = first_.spread_.made.rows;
      return Fork(Phase::Kind::kSpread, first_.spread_.node, (made + first_.spread_rows_ - 1) / first_.spread_rows_);
    }
    if (halt != Halt::kEnded) return halt;
    if (next_ < count_) {
      OpenMorsel(first_, source, next_++);
    } else if (rows.HasMore()) {
      CheckStop();
      entered_ = false;
    } else {
      return halt;
    }
  }
}

Halt Run::AdvanceSink(NodeId sink) {
  first_.At(sink);
  if (!entered_) {
    entered_ = true;
    next_ = count_ = round_ = 0;
    work_.progress = Progress::kMore;
  }
  while (true) {
    for (; next_ < count_; ++next_) {
      if (count_ > 1 && !first_.Spend(options().morsel_rows)) return Halt::kYield;
      work_.task(next_, first_);
    }
    if (work_.progress == Progress::kDone) return Halt::kEnded;
    CheckStop();
    work_ = sinks_[program_.steps[sink].node.slot]->Finish(round_, first_);
    if (work_.progress == Progress::kWaiting) return Halt::kWaiting;
    ++round_;
    next_ = 0;
    count_ = work_.tasks;
    if (count_ > 1 && options().threads > 1) {
      next_ = count_;
      return Fork(Phase::Kind::kTasks, sink, count_);
    }
  }
}

Halt Run::Fork(Phase::Kind kind, NodeId node, size_t tasks) {
  // A lane that waits for its turn holds a morsel, which cannot be spilled.
  constexpr size_t kRoomPerRow = 512;
  const size_t fitting = std::max<size_t>(options().max_memory_bytes / (kRoomPerRow * options().morsel_rows), 1);
  const size_t lanes = std::min({tasks, options().threads, fitting});
  if (lanes_.size() < lanes) {
    const std::lock_guard lock(mutex_);
    while (lanes_.size() < lanes) lanes_.push_back(std::make_unique<Lane>(*this, lanes_.size() + 1));
  }
  phase_.kind = kind;
  phase_.node = node;
  phase_.tasks = tasks;
  phase_.first_morsel = morsels_;
  phase_.next = 0;
  phase_.turn = 0;
  phase_.lanes = lanes;
  morsels_ += tasks;
  first_.morsel_ = morsels_++;
  return Halt::kFork;
}

void Run::OpenMorsel(Lane& lane, NodeId source, size_t morsel) {
  lane.At(source);
  const Chunk rows = sources_[program_.steps[source].node.slot]->Read(morsel, lane);
  lane.Open({source, rows}, 0, rows.rows);
}

Halt Run::Help(Lane& lane) {
  const std::vector<NodeId>& sinks_in_order = program_.steps[phase_.node].sinks_in_order;
  while (true) {
    if (!lane.in_morsel_) {
      lane.At(phase_.node);
      if (!lane.Spend(options().morsel_rows)) return Halt::kYield;
      const size_t task = phase_.next++;
      if (task >= phase_.tasks) return Halt::kEnded;
      if (phase_.kind == Phase::Kind::kTasks) {
        work_.task(task, lane);
        continue;
      }
      lane.in_morsel_ = true;
      lane.task_ = task;
      lane.morsel_ = phase_.first_morsel + task;
      lane.has_turn_ = phase_.turn == task;
      if (phase_.kind == Phase::Kind::kSource) {
        OpenMorsel(lane, phase_.node, task);
      } else {
        const size_t first = task * first_.spread_rows_;
        lane.Open(first_.spread_, first, std::min(first + first_.spread_rows_, first_.spread_.made.rows));
      }
    }
    if (const Halt halt = lane.Drain(); halt != Halt::kEnded) return halt;
    if (!sinks_in_order.empty()) {
      CheckStop();
      if (phase_.turn != lane.task_) return Halt::kWaiting;
      for (const NodeId sink : sinks_in_order) {
        lane.At(sink);
        sinks_[program_.steps[sink].node.slot]->EndMorsel(lane);
      }
      const size_t turn = ++phase_.turn;
      for (const auto& other : lanes_) {
        if (other->task_ == turn && other->Wake()) Post(*other);
      }
    }
    lane.in_morsel_ = false;
  }
}

}  // namespace trident
