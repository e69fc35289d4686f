#include <optional>

#include "trident/lua.h"
#include "trident/lua/interpreter.h"
#include "trident/lua/values.h"
#include "trident/text/message.h"

namespace trident {
namespace {

using lua::Script;

constexpr size_t kCost = 8;

int PushRow(lua_State* state, const Chunk& in, size_t row) {
  for (const Column& column : in.columns) lua::Push(state, column[row]);
  return static_cast<int>(in.columns.size());
}

void ReserveStack(lua_State* state, const Chunk& in) {
  luaL_checkstack(state, static_cast<int>(in.columns.size()) + 8, nullptr);
}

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
      ReserveStack(state, in);
      const int top = lua_gettop(state);
      for (; row_ < in.rows && (shape_ != Shape::kMany || out.room() != 0); ++row_) {
        lua_pushvalue(state, 1);
        lua->Call(state, PushRow(state, in, row_), shape_ == Shape::kFilter ? 1 : LUA_MULTRET);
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
      ReserveStack(state, in);
      for (size_t row = 0; row < in.rows; ++row) {
        const lua_Integer key = Key(groups != nullptr ? groups[row] : 0);
        lua_pushvalue(state, kReduce);
        const int fields = PushRow(state, in, row);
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

Recipe<BoundFunction> LuaRecipe(std::string body, Value with, Shape shape) {
  return {"lua", true, [body = std::move(body), with = std::move(with), shape](const Binding& binding) {
            // Only an update is one to one, and its last input is the key's value.
            const bool update = shape == Shape::kOneToOne && !binding.in.empty();
            const std::string bytecode =
                lua::Compile(body, binding.in.first(binding.in.size() - (update ? 1 : 0)), update ? "value" : "");
            const auto script = std::make_shared<Script>(lua::Source{{bytecode}, with});
            const auto make = [script, shape](Lane& lane) {
              std::unique_ptr<Kernel> kernel = std::make_unique<LuaKernel>(lane.run(), *script, shape);
              return shape == Shape::kMany ? internal::Relayed(std::move(kernel), lane) : std::move(kernel);
            };
            return BoundFunction{
                .types = std::vector(binding.out.size(), Type::kAny), .shape = shape, .make = make, .cost = kCost};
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

Aggregator LuaAggregator(std::string init, std::string reduce, Value with) {
  return Aggregator(
      {"lua", true,
       [init = std::move(init), reduce = std::move(reduce), with = std::move(with)](const Binding& binding) {
         binding.ExpectOut(std::max<size_t>(binding.out.size(), 1));
         const auto script = std::make_shared<Script>(
             lua::Source{{lua::Compile(init, {}), lua::Compile(reduce, binding.in, "acc")}, with});
         const std::vector<std::string> out(binding.out.begin(), binding.out.end());
         return BoundAggregator{
             .types = std::vector(out.size(), Type::kAny),
             .combining = Combining::kNever,
             .make = [script, out](Run& run) { return std::make_unique<LuaAccumulator>(run, *script, out); }};
       }});
}

}  // namespace trident
