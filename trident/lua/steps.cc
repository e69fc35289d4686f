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

[[noreturn]] void ThrowTooFew(int count, int wanted) {
  throw Error(Cat("the script gave ", Counted(count, "value"), " for ", Counted(wanted, "field")));
}

// Adds the `count` values at the top of the stack. As in Lua, extra ones are dropped, as from `gsub`, and a lone nil
// stands for all, as from a `match` that failed.
[[gnu::always_inline]] inline void AddValues(lua_State* state, int count, Output& out) {
  const int wanted = static_cast<int>(out.width());
  if (count < wanted && (count != 1 || !lua_isnil(state, -1))) ThrowTooFew(count, wanted);
  for (int field = 0; field < wanted; ++field) {
    *out[field].Extend<ValueView>(1) = field < count ? lua::Read(state, field - count, out.arena()) : ValueView();
  }
}

class LuaKernel final : public Kernel {
 public:
  LuaKernel(Run& run, Script& script, Shape shape) : run_(run), script_(script), shape_(shape) {}

  Progress Process(const Chunk& in, Output& out) override {
    const Script::Lease lua(script_, run_);
    if (shape_ == Shape::kMany) {
      lua->emit = [this, &out](lua_State* state) {
        AddValues(state, lua_gettop(state), out);
        out.EndRow(row_);
      };
    }
    lua->Protect([&](lua_State* state) { CallForRows(state, in, out); });
    if (row_ < in.rows) return Progress::kMore;
    row_ = 0;
    return Progress::kDone;
  }

 private:
  void CallForRows(lua_State* state, const Chunk in, Output& out) {
    lua::Interpreter& lua = lua::Interpreter::Of(state);
    lua::ReserveStack(state, in);
    const int top = lua_gettop(state);
    for (const Shape shape = shape_; row_ < in.rows && (shape != Shape::kMany || out.room() != 0); ++row_) {
      lua_pushvalue(state, 1);
      lua.Call(state, lua::PushRow(state, in, row_), shape == Shape::kFilter ? 1 : LUA_MULTRET);
      if (shape == Shape::kFilter) {
        if (lua_toboolean(state, -1) != 0) out.origins().push_back(row_);
      } else if (const int count = lua_gettop(state) - top; count > 0 || shape == Shape::kOneToOne) {
        AddValues(state, count, out);
        if (shape == Shape::kMany) out.EndRow(row_);
      }
      lua_settop(state, top);
    }
  }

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
