// Aggregators in Lua.
#include <algorithm>
#include <optional>

#include "trident/lua.h"
#include "trident/lua/calculator.h"
#include "trident/lua/interpreter.h"
#include "trident/lua/values.h"
#include "trident/text/message.h"

namespace trident {
namespace {

using lua::Script;
using lua::Term;

// Keeps each group's `acc` in an interpreter, which it holds for as long as it has groups.
class LuaAccumulator final : public Accumulator {
 public:
  LuaAccumulator(Run& run, Script& script, const std::vector<std::string>& out)
      : run_(run), script_(script), out_(out) {}

  void Resize(size_t groups) override {
    if (groups == 0) {
      lease_.reset();
      size_ = 0;
      return;
    }
    if (!lease_) {
      lease_.emplace(script_, run_)->Protect([](lua_State* state) {
        lua_newtable(state);
        lua_rawsetp(state, LUA_REGISTRYINDEX, &kValues);
      });
    }
    Use([&](lua_State* state, lua::Interpreter& lua) {
      for (; size_ < groups; ++size_) {
        lua_pushvalue(state, kInit);
        lua.Call(state, 0, 1);
        lua_rawseti(state, kValues, Key(size_));
      }
    });
  }

  void Add(const Chunk& in, const uint32_t* groups, Arena& /*arena*/) override {
    Use([&](lua_State* state, lua::Interpreter& lua) {
      lua::ReserveStack(state, in);
      for (size_t row = 0; row < in.rows; ++row) {
        const lua_Integer key = Key(groups != nullptr ? groups[row] : 0);
        lua_pushvalue(state, kReduce);
        const int fields = lua::PushRow(state, in, row);
        lua_rawgeti(state, kValues, key);
        lua.Call(state, fields + 1, LUA_MULTRET);
        if (lua_gettop(state) == kValues) throw Error("`reduce` must return `acc`");
        lua_settop(state, kValues + 1);
        lua_rawseti(state, kValues, key);
      }
    });
  }

  void Combine(std::span<const uint32_t> /*into*/, Accumulator& /*later*/, std::span<const uint32_t> /*from*/,
               Arena& /*arena*/) override {}

  void Finish(std::span<const uint32_t> groups, Output& out) override {
    Use([&](lua_State* state, lua::Interpreter& /*lua*/) {
      for (const uint32_t group : groups) {
        lua_rawgeti(state, kValues, Key(group));
        AddResult(lua::Read(state, -1, out.arena()), out);
        lua_pop(state, 1);
      }
    });
  }

  void Save(std::span<const uint32_t> groups, Output& out) override { Finish(groups, out); }

  void Load(uint32_t group, ValueView saved, Arena& /*arena*/) override {
    Use([&](lua_State* state, lua::Interpreter& /*lua*/) {
      lua::Push(state, saved);
      lua_rawseti(state, kValues, Key(group));
    });
  }

 private:
  // Places on the stack.
  static constexpr int kInit = 1;
  static constexpr int kReduce = 2;
  static constexpr int kValues = 3;

  static lua_Integer Key(size_t group) { return static_cast<lua_Integer>(group) + 1; }

  // Lanes finish groups at the same time.
  void Use(absl::FunctionRef<void(lua_State*, lua::Interpreter&)> body) {
    const std::lock_guard lock(mutex_);
    if (!lease_) return;
    (*lease_)->Protect([&](lua_State* state) {
      lua_rawgetp(state, LUA_REGISTRYINDEX, &kValues);
      body(state, lua::Interpreter::Of(state));
    });
  }

  void AddResult(ValueView acc, Output& out) const {
    if (out_.size() == 1) {
      out[0].Add(acc);
      return;
    }
    if (!acc.has_items()) throw Error(Cat("`acc` must be a table to fill ", Listed(out_), ", but is ", Describe(acc)));
    for (size_t field = 0; field < out_.size(); ++field) {
      const bool by_place = acc.type() == Type::kList && field < acc.items().size();
      out[field].Add(by_place ? acc.items()[field] : acc.Find(out_[field]));
    }
  }

  Run& run_;
  Script& script_;
  const std::vector<std::string>& out_;
  std::mutex mutex_;
  std::optional<Script::Lease> lease_;
  size_t size_ = 0;
};

// An aggregator that starts from a number, and whose `reduce` adds to `acc` a formula of the row alone.
struct Summation {
  ValueView start;
  lua::Formula addend;
};

std::optional<Summation> AsSummation(const std::optional<lua::Formula>& init, std::optional<lua::Formula> reduce,
                                     size_t acc) {
  if (!init || init->terms.size() != 1 || !init->terms[0].constant.is_number()) return std::nullopt;
  if (!reduce || reduce->results.size() != 1 || reduce->terms.back().kind != Term::Kind::kAdd) return std::nullopt;
  std::vector<Term>& terms = reduce->terms;
  const auto is_acc = [acc](const Term& term) { return term.kind == Term::Kind::kParameter && term.parameter == acc; };
  size_t left = terms.back().left;
  size_t right = terms.back().right;
  if (is_acc(terms[right])) std::swap(left, right);
  if (!is_acc(terms[left]) || std::ranges::count_if(terms, is_acc) != 1) return std::nullopt;
  terms[left] = {};
  terms.pop_back();
  reduce->results = {right};
  return Summation{init->terms[0].constant, *std::move(reduce)};
}

// Adds up without the interpreter, and hands over to it for good at the first chunk that it cannot calculate.
class SumAccumulator final : public Accumulator {
 public:
  SumAccumulator(Run& run, Script& script, const std::vector<std::string>& out, const Summation& summation)
      : start_(summation.start),
        calculator_(summation.addend, run.budget()),
        sums_(run.budget()),
        addends_(run.budget()),
        texts_(run.budget()),
        interpreted_(run, script, out) {}

  void Resize(size_t groups) override {
    if (handed_over_) {
      interpreted_.Resize(groups);
      handed_over_ = groups != 0;
    }
    if (!handed_over_) sums_.resize(groups, start_);
  }

  void Add(const Chunk& in, const uint32_t* groups, Arena& arena) override {
    if (handed_over_ || !CalculateAddends(in)) {
      HandOver(arena).Add(in, groups, arena);
      return;
    }
    for (size_t row = 0; row < in.rows; ++row) {
      ValueView& sum = sums_[groups != nullptr ? groups[row] : 0];
      const ValueView addend = addends_[row];
      if (sum.type() == Type::kInt && addend.type() == Type::kInt) {
        sum = static_cast<uint64_t>(sum.as_int()) + addend.as_int();
      } else {
        sum = sum.as_number() + addend.as_number();
      }
    }
  }

  void Combine(std::span<const uint32_t> /*into*/, Accumulator& /*later*/, std::span<const uint32_t> /*from*/,
               Arena& /*arena*/) override {}

  void Finish(std::span<const uint32_t> groups, Output& out) override {
    if (handed_over_) {
      interpreted_.Finish(groups, out);
    } else {
      out[0].Gather({Type::kAny, sums_.data()}, groups);
    }
  }

  void Save(std::span<const uint32_t> groups, Output& out) override { Finish(groups, out); }

  void Load(uint32_t group, ValueView saved, Arena& arena) override {
    if (handed_over_ || !saved.is_number()) {
      HandOver(arena).Load(group, saved, arena);
    } else {
      sums_[group] = saved;
    }
  }

 private:
  bool CalculateAddends(const Chunk& in) {
    texts_.Clear();
    if (!calculator_.Calculate(in, texts_)) return false;
    addends_.resize(in.rows);
    calculator_.WriteResult(0, addends_.data());
    return std::ranges::all_of(addends_, [](ValueView addend) { return addend.is_number(); });
  }

  Accumulator& HandOver(Arena& arena) {
    if (!std::exchange(handed_over_, true)) {
      interpreted_.Resize(sums_.size());
      for (uint32_t group = 0; group < sums_.size(); ++group) interpreted_.Load(group, sums_[group], arena);
      sums_.clear();
    }
    return interpreted_;
  }

  const ValueView start_;
  lua::Calculator calculator_;
  Buffer<ValueView> sums_;
  Buffer<ValueView> addends_;
  Arena texts_;
  LuaAccumulator interpreted_;
  bool handed_over_ = false;
};

BoundAggregator Bind(const Binding& binding, const std::string& init, const std::string& reduce, const Value& with) {
  binding.ExpectOut(std::max<size_t>(binding.out.size(), 1));
  const std::vector<std::string> parameters = lua::ParametersFor(binding.in, "acc");
  const auto script =
      std::make_shared<Script>(lua::Source{{lua::Compile(init, {}), lua::Compile(reduce, parameters)}, with});
  const std::vector<std::string> out(binding.out.begin(), binding.out.end());
  const std::optional<Summation> summation =
      AsSummation(lua::ReadFormula(init, {}, with), lua::ReadFormula(reduce, parameters, with), binding.in.size());
  return {.types = std::vector(out.size(), Type::kAny),
          .combining = Combining::kNever,
          .make = [script, out, summation](Run& run) -> std::unique_ptr<Accumulator> {
            if (summation && out.size() == 1) return std::make_unique<SumAccumulator>(run, *script, out, *summation);
            return std::make_unique<LuaAccumulator>(run, *script, out);
          }};
}

}  // namespace

Aggregator LuaAggregator(std::string init, std::string reduce, Value with) {
  return Aggregator({"lua", true,
                     [init = std::move(init), reduce = std::move(reduce),
                      with = std::move(with)](const Binding& binding) { return Bind(binding, init, reduce, with); }});
}

}  // namespace trident
