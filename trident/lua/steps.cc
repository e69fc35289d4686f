// Functions, filters and updates in Lua.
#include <optional>

#include "trident/lua.h"
#include "trident/lua/calculator.h"
#include "trident/lua/interpreter.h"
#include "trident/lua/values.h"
#include "trident/text/message.h"

namespace trident {
namespace {

using lua::Script;

// Adds the values from stack index `first` on. As in Lua, extra ones are dropped, as from `gsub`, and a lone nil
// stands for all, as from a `match` that failed.
void AddValues(lua_State* state, int first, Output& out) {
  const int count = lua_gettop(state) - first + 1;
  const int wanted = static_cast<int>(out.width());
  if (count < wanted && (count != 1 || !lua_isnil(state, first))) {
    throw Error(Cat("the script gave ", Counted(count, "value"), " for ", Counted(wanted, "field")));
  }
  for (int field = 0; field < wanted; ++field) {
    *out[field].Extend<ValueView>(1) = field < count ? lua::Read(state, first + field, out.arena()) : ValueView();
  }
}

class LuaKernel final : public Kernel {
 public:
  LuaKernel(Run& run, Script& script, Shape shape) : run_(run), script_(script), shape_(shape) {}

  Progress Process(const Chunk& in, Output& out) override {
    const Script::Lease lua(script_, run_);
    const auto add_row = [this, &out](lua_State* state, int first) {
      AddValues(state, first, out);
      out.EndRow(row_);
    };
    if (shape_ == Shape::kMany) lua->emit = [&add_row](lua_State* state) { add_row(state, 1); };
    lua->Protect([&](lua_State* state) {
      lua::ReserveStack(state, in);
      const int top = lua_gettop(state);
      for (; row_ < in.rows && (shape_ != Shape::kMany || out.room() != 0); ++row_) {
        lua_pushvalue(state, 1);
        lua->Call(state, lua::PushRow(state, in, row_), shape_ == Shape::kFilter ? 1 : LUA_MULTRET);
        if (shape_ == Shape::kFilter) {
          if (lua_toboolean(state, -1) != 0) out.origins().push_back(row_);
        } else if (shape_ == Shape::kOneToOne) {
          AddValues(state, top + 1, out);
        } else if (lua_gettop(state) > top) {
          add_row(state, top + 1);
        }
        lua_settop(state, top);
      }
    });
    if (row_ < in.rows) return Progress::kMore;
    row_ = 0;
    return Progress::kDone;
  }

 private:
  Run& run_;
  Script& script_;
  const Shape shape_;
  uint32_t row_ = 0;
};

// Leaves to the interpreter only the chunks that it cannot calculate.
class FormulaKernel final : public Kernel {
 public:
  FormulaKernel(Run& run, Script& script, const lua::Formula& formula, Shape shape)
      : calculator_(formula, run.budget()), interpreted_(run, script, shape), shape_(shape) {}

  Progress Process(const Chunk& in, Output& out) override {
    if (!calculator_.Calculate(in, out.arena())) return interpreted_.Process(in, out);
    if (shape_ == Shape::kFilter) calculator_.SelectTrue(out.origins());
    for (size_t field = 0; field < out.width(); ++field) {
      calculator_.WriteResult(field, out[field].Extend<ValueView>(in.rows));
    }
    return Progress::kDone;
  }

 private:
  lua::Calculator calculator_;
  LuaKernel interpreted_;
  const Shape shape_;
};

BoundFunction Bind(const Binding& binding, const std::string& body, const Value& with, Shape shape) {
  // Only an update is asked for as one to one, and its last input is the key's value.
  const bool update = shape == Shape::kOneToOne && !binding.in.empty();
  const std::vector<std::string> parameters =
      lua::ParametersFor(binding.in.first(binding.in.size() - (update ? 1 : 0)), update ? "value" : "");
  const auto script = std::make_shared<Script>(lua::Source{{lua::Compile(body, parameters)}, with});
  BoundFunction bound{.types = std::vector(binding.out.size(), Type::kAny), .shape = shape, .cost = 8};
  std::optional<lua::Formula> formula = lua::ReadFormula(body, parameters, with);
  if (formula && formula->results.size() < binding.out.size()) formula.reset();
  if (formula && shape == Shape::kMany) bound.shape = Shape::kOneToOne;
  bound.make = [script, formula, shape = bound.shape](Lane& lane) -> std::unique_ptr<Kernel> {
    if (formula) return std::make_unique<FormulaKernel>(lane.run(), *script, *formula, shape);
    std::unique_ptr<Kernel> kernel = std::make_unique<LuaKernel>(lane.run(), *script, shape);
    return shape == Shape::kMany ? internal::Relayed(std::move(kernel), lane) : std::move(kernel);
  };
  return bound;
}

Recipe<BoundFunction> LuaRecipe(std::string body, Value with, Shape shape) {
  const bool may_run_long = !lua::ReadFormula(body);
  return {"lua", may_run_long, [body = std::move(body), with = std::move(with), shape](const Binding& binding) {
            return Bind(binding, body, with, shape);
          }};
}

}  // namespace

Function LuaFunction(std::string body, Value with) {
  return Function(LuaRecipe(std::move(body), std::move(with), Shape::kMany));
}

Predicate LuaPredicate(std::string body, Value with) {
  return Predicate(LuaRecipe(std::move(body), std::move(with), Shape::kFilter));
}

Function LuaUpdate(std::string body, Value with) {
  return Function(LuaRecipe(std::move(body), std::move(with), Shape::kOneToOne));
}

}  // namespace trident
