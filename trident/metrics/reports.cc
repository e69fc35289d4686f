#include "trident/metrics/reports.h"

#include <algorithm>
#include <array>
#include <tuple>

#include "trident/text.h"

namespace trident {
namespace {

constexpr std::array<std::string_view, 5> kKindNames = {"function", "stream", "batch", "table", "job"};
constexpr size_t kLongestCounterName = 100;

auto KeyOf(const PlanReport& plan) { return std::tie(plan.kind, plan.name); }

// Where `plan` is among `plans`, or belongs.
auto PlaceOf(auto& plans, const PlanReport& plan) { return std::ranges::lower_bound(plans, KeyOf(plan), {}, KeyOf); }

bool JoinedAlike(const PlanReport& a, const PlanReport& b) {
  return KeyOf(a) == KeyOf(b) && std::ranges::equal(a.steps, b.steps, {}, &StepReport::inputs, &StepReport::inputs);
}

// Returns whether anything is left.
bool Subtract(PlanReport& plan, const PlanReport& earlier) {
  bool gained = (plan.runs -= earlier.runs) != 0;
  for (size_t i = 0; i < plan.steps.size(); ++i) {
    StepReport& step = plan.steps[i];
    step.rows_in -= earlier.steps[i].rows_in;
    step.rows_out -= earlier.steps[i].rows_out;
    step.time -= earlier.steps[i].time;
    gained = gained || step.rows_out != 0 || step.time.count() != 0;
  }
  return gained;
}

}  // namespace

std::string_view NameOf(PlanReport::Kind kind) { return kKindNames[static_cast<size_t>(kind)]; }

std::optional<PlanReport::Kind> PlanKindNamed(std::string_view name) {
  const auto* const found = std::ranges::find(kKindNames, name);
  if (found == kKindNames.end()) return std::nullopt;
  return static_cast<PlanReport::Kind>(found - kKindNames.begin());
}

bool IsCounterName(std::string_view name) {
  return !name.empty() && name.size() <= kLongestCounterName && IsUtf8(name);
}

bool AddTo(PlanReport& total, const PlanReport& more) {
  if (!JoinedAlike(total, more)) return false;
  total.runs += more.runs;
  for (size_t i = 0; i < total.steps.size(); ++i) {
    StepReport& step = total.steps[i];
    step.label = more.steps[i].label;
    step.rows_in += more.steps[i].rows_in;
    step.rows_out += more.steps[i].rows_out;
    step.time += more.steps[i].time;
  }
  return true;
}

void AddTo(Report& total, const Report& more, size_t most_steps) {
  size_t steps = 0;
  for (const PlanReport& plan : total.plans) steps += plan.steps.size();
  for (const PlanReport& plan : more.plans) {
    auto place = PlaceOf(total.plans, plan);
    if (place != total.plans.end() && KeyOf(*place) == KeyOf(plan)) {
      if (AddTo(*place, plan)) continue;
      steps -= place->steps.size();
      place = total.plans.erase(place);
    }
    if (plan.steps.empty() || steps + plan.steps.size() > most_steps) continue;
    steps += plan.steps.size();
    total.plans.insert(place, plan);
  }
  for (const auto& [name, value] : more.counters) {
    const size_t named = total.counters.size() - total.counters.count(Counter::kOther);
    const bool fits = IsCounterName(name) && (named < Counter::kMostNames || total.counters.contains(name));
    total.counters[fits ? name : std::string(Counter::kOther)] += value;
  }
}

Report Since(const Report& before, Report now) {
  Report gained;
  for (PlanReport& plan : now.plans) {
    const auto earlier = PlaceOf(before.plans, plan);
    const bool known = earlier != before.plans.end() && JoinedAlike(*earlier, plan) && earlier->runs <= plan.runs;
    if (!known || Subtract(plan, *earlier)) gained.plans.push_back(std::move(plan));
  }
  for (const auto& [name, value] : now.counters) {
    const auto earlier = before.counters.find(name);
    if (earlier == before.counters.end()) {
      gained.counters[name] = value;
    } else if (value != earlier->second) {
      gained.counters[name] = value - earlier->second;
    }
  }
  return gained;
}

}  // namespace trident
