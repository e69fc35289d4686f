// Keeps each group's latest window in a state.
#include "trident/text/message.h"
#include "trident/windows/window_plan.h"

namespace trident {
namespace {

// Among a window's fields after its keys.
constexpr size_t kEnd = 1;

class Publishing final : public StateWrite {
 public:
  Publishing(Run& run, std::span<const Type> in, const WriteTarget& target, const WindowPlan& plan)
      : StateWrite(run, in, target), plan_(plan) {}

 private:
  void Write(Lane& /*lane*/) override {
    const std::optional<int64_t> latest = LatestEnd();
    if (latest) RemoveAll();
    const size_t arity = plan_.arity();
    // A group's windows come in the order of their ends.
    ForEachSlice(run_, rows(), [&](const Chunk& in, size_t /*first*/) {
      const std::span<const uint32_t> ids = Open(in.Fields(0, arity));
      for (size_t row = 0; row < in.rows; ++row) {
        if (in[arity + kEnd][row].as_int() < latest.value_or(kBeforeAll)) {
          layer().Delete(ids[row]);
        } else {
          layer().Set(ids[row], [&](size_t field) { return in[arity + field][row]; });
        }
      }
    });
  }

  // That of the last window which this batch has closed, if all groups share their windows. A group that has no row in
  // it has emptied. The end of the input empties none.
  std::optional<int64_t> LatestEnd() {
    if (plan_.sessions || plan_.time == WindowPlan::Time::kCount || run_.stream_batch()->last) return std::nullopt;
    const int64_t before = WindowClock::Of(run_.transaction().ReadNewest(plan_.clock.state), run_).watermark;
    const int64_t after = WindowClock::Of(run_.transaction().Read(plan_.clock.state), run_).watermark;
    return plan_.FirstEnd(before) <= after ? std::optional(plan_.FirstEnd(after) - plan_.slide) : std::nullopt;
  }

  void RemoveAll() {
    std::vector<uint32_t> ids;
    ForEachEntry(run_.transaction().ReadNewest(target_.state), 0, run_.budget(), run_.options().collide_hashes,
                 [&](const Chunk& keys, auto /*entries*/, auto /*expiries*/) {
                   ids.resize(keys.rows);
                   layer().Insert(keys, reader().scratch(), ids.data());
                   return true;
                 });
  }

  Chunk Results() override { return rows(); }

  const WindowPlan& plan_;
};

}  // namespace

Flow AddPublishing(Graph& graph, const Flow& windows, const std::string& state,
                   const std::shared_ptr<const WindowPlan>& plan) {
  WriteTarget target =
      PlanWrite(graph, state, StateShape{plan->arity(), windows.ids.size() - plan->arity()},
                std::span(windows.names).first(plan->arity()), std::span(windows.names).subspan(plan->arity()));
  target.always = true;
  Flow after =
      graph.AddBreaker({.label = "keep the latest in " + Quote(state), .inputs = {{windows.node, windows.ids}}},
                       graph.TypesOf(windows.ids), [target, plan](Run& run, std::span<const Type> in) {
                         return std::make_unique<Publishing>(run, in, target, *plan);
                       });
  after.names = windows.names;
  return after;
}

}  // namespace trident
