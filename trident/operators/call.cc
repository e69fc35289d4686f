#include "trident/data/json_reader.h"
#include "trident/operators/async.h"
#include "trident/operators/operators.h"
#include "trident/text/message.h"

namespace trident {
namespace {

constexpr size_t kCallsAtOnce = 64;

struct CallPlan {
  std::string function;
  CallOptions options;
  Fields in;
  Fields out;
};

class Caller final : public AsyncKernel {
 public:
  Caller(Lane& lane, const CallPlan& plan)
      : AsyncKernel(lane, kCallsAtOnce), run_(lane.run()), plan_(plan), json_(run_.budget()) {}

 private:
  Cancel Start(Tuple row, Promise promise) override {
    Call call{.deadline = run_.call().deadline,
              .caller = run_.call().caller,
              .lineage = run_.LineageOfCalls(),
              .trace = run_.call().trace};
    SetArgs(row, call);
    if (plan_.options.timeout) call.deadline = std::min(call.deadline, Clock::now() + *plan_.options.timeout);

    const EngineOptions& limits = run_.options();
    std::shared_ptr<CallTree> tree = call.lineage->tree;
    tree_ = tree.get();
    if (call.lineage->depth > limits.max_call_depth) {
      Explode(Cat("calls nest deeper than the limit of ", limits.max_call_depth,
                  "; do functions call each other in a cycle?"));
    }
    if (tree->exploded || ++tree->under_way > limits.max_nested_calls) {
      Explode(Cat("one call has led to more than the limit of ", limits.max_nested_calls,
                  " calls at once, or nests them deeper than ", limits.max_call_depth));
    }
    const size_t bytes = call.args.size();
    tree->budget.Charge(bytes);
    return run_.dispatcher().Dispatch(
        plan_.function, std::move(call),
        [tree = std::move(tree), bytes, promise = std::move(promise)](absl::StatusOr<Reply> reply) mutable {
          --tree->under_way;
          tree->budget.Refund(bytes);
          if (!reply.ok()) {
            promise.Keep(reply.status());
          } else {
            promise.Keep(Row{reply->bytes ? ValueView(Bytes{reply->text}) : ValueView(reply->text)});
          }
        });
  }

  [[noreturn]] void Explode(const std::string& why) {
    tree_->exploded = true;
    throw Error(absl::StatusCode::kResourceExhausted, why);
  }

  void SetArgs(Tuple row, Call& call) const {
    if (row.size() == 1 && row[0].has_text()) {
      call.args = row[0].text();
      call.bytes = row[0].type() == Type::kBytes;
      return;
    }
    std::vector<ValueView> members;
    for (size_t field = 0; field < row.size(); ++field) members.insert(members.end(), {plan_.in[field], row[field]});
    call.args = ToJson(ValueView::Map(members));
  }

  void CheckFailure(const absl::Status& failure) override {
    if (plan_.options.fallback && !tree_->exploded) return;
    // In a cycle each level would repeat the others' text.
    if (tree_->exploded && run_.call().lineage != nullptr) throw Error(failure);
    throw Error(failure.code(), Cat("calling ", Quote(plan_.function), ": ", std::string(failure.message())));
  }

  void Accept(const absl::StatusOr<Row>& answer, Output& out) override {
    if (out.width() == 0) return;
    if (!answer.ok()) {
      const ValueView fallback = *plan_.options.fallback;
      for (size_t field = 0; field < out.width(); ++field) {
        const bool by_name = plan_.options.parse_json && fallback.type() == Type::kMap;
        out[field].Add(by_name ? fallback.Find(plan_.out[field]) : fallback);
      }
    } else if (plan_.options.parse_json) {
      json_.Parse(internal::TextOf((*answer)[0]));
      AddMembers(json_.Root(out.arena()), out);
    } else {
      out[0].Add(out.arena().Copy((*answer)[0]));
    }
  }

  void AddMembers(ValueView json, Output& out) const {
    // A function's usual reply is a list of rows; its only row is what a caller means.
    if (json.type() == Type::kList && json.items().size() == 1 && json.items()[0].has_items()) json = json.items()[0];
    const std::span<const ValueView> items = json.type() == Type::kList ? json.items() : std::span(&json, 1);
    if (json.type() != Type::kMap && items.size() != out.width()) {
      throw Error(Cat("the reply of ", Quote(plan_.function), " has ", Counted(items.size(), "member"),
                      " for the fields ", Listed(plan_.out)));
    }
    for (size_t field = 0; field < out.width(); ++field) {
      out[field].Add(json.type() == Type::kMap ? json.Find(plan_.out[field]) : items[field]);
    }
  }

  Run& run_;
  const CallPlan& plan_;
  JsonReader json_;
  CallTree* tree_ = nullptr;  // The run keeps it alive.
};

}  // namespace

Function CallFunction(const std::string& function, const CallOptions& options) {
  return Function(
      {Quote(function), false, [function, options](const Binding& binding) {
         if (!options.parse_json && binding.out.size() > 1) {
           throw Error("a reply is one field; with `parse: json`, `out` names its members");
         }
         const CallPlan plan{
             function, options, {binding.in.begin(), binding.in.end()}, {binding.out.begin(), binding.out.end()}};
         return BoundFunction{.types = std::vector(binding.out.size(), Type::kAny),
                              .shape = Shape::kMany,
                              .make = [plan](Lane& lane) { return std::make_unique<Caller>(lane, plan); },
                              .cost = 512};
       }});
}

}  // namespace trident
