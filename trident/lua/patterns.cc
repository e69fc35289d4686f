// The table `re`: RE2 for scripts.
#include <array>

#include "trident/error.h"
#include "trident/functions/pattern.h"
#include "trident/lua/interpreter.h"
#include "trident/lua/libraries.h"

namespace trident::lua {
namespace {

constexpr size_t kMostCachedPatterns = 32;

// One text and one pattern, from two places on the stack.
class Search {
 public:
  Search(lua_State* state, int text, int pattern) : state_(state), text_(TextAt(state, text)) {
    auto& cache = Interpreter::Of(state).patterns;
    const std::string_view source = TextAt(state, pattern);
    auto cached = cache.find(source);
    if (cached == cache.end()) {
      if (cache.size() == kMostCachedPatterns) cache.clear();
      cached = cache.emplace(source, CompilePattern(source)).first;
    }
    pattern_ = cached->second;
    groups_.resize(pattern_->NumberOfCapturingGroups() + 1);
  }

  bool From(size_t place) {
    Interpreter::Of(state_).CheckStop();
    return place <= text_.size() && pattern_->Match(text_, place, text_.size(), RE2::UNANCHORED, groups_.data(),
                                                    static_cast<int>(groups_.size()));
  }

  // The first match from `place` on, which is then moved past it. An empty match just after another does not count.
  bool Next(lua_Integer& place) {
    const bool resumed = place >= 0;
    place = std::max<lua_Integer>(place, 0);
    if (!From(place) || (resumed && end() == place && !From(NextCharacter(text_, place)))) return false;
    place = end();
    return true;
  }

  lua_Integer start() const { return groups_[0].data() - text_.data(); }
  lua_Integer end() const { return start() + std::ssize(groups_[0]); }

  // The groups, or with `whole` the match itself if there are none.
  int PushGroups(bool whole) const {
    const std::span groups = std::span(groups_).subspan(whole && groups_.size() == 1 ? 0 : 1);
    luaL_checkstack(state_, static_cast<int>(groups.size()), "too many groups");
    for (const re2::StringPiece group : groups) {
      if (group.data() == nullptr) {
        lua_pushnil(state_);
      } else {
        lua_pushlstring(state_, group.data(), group.size());
      }
    }
    return static_cast<int>(groups.size());
  }

  int Replace(std::string_view replacement) {
    if (std::string cause; !pattern_->CheckRewriteString(replacement, &cause)) throw Error(cause);
    luaL_Buffer out;
    luaL_buffinit(state_, &out);
    lua_Integer count = 0;
    lua_Integer copied = 0;
    std::string piece;
    for (lua_Integer place = -1; Next(place); ++count, copied = place) {
      piece = text_.substr(copied, start() - copied);
      pattern_->Rewrite(&piece, replacement, groups_.data(), static_cast<int>(groups_.size()));
      luaL_addlstring(&out, piece.data(), piece.size());
    }
    luaL_addlstring(&out, text_.data() + copied, text_.size() - copied);
    luaL_pushresult(&out);
    lua_pushinteger(state_, count);
    return 2;
  }

 private:
  lua_State* state_;
  std::string_view text_;
  std::shared_ptr<const RE2> pattern_;
  std::vector<re2::StringPiece> groups_;
};

int Match(lua_State* state) {
  Search search(state, 1, 2);
  return search.From(0) ? search.PushGroups(true) : PushNil(state);
}

int Find(lua_State* state) {
  Search search(state, 1, 2);
  if (!search.From(0)) return PushNil(state);
  lua_pushinteger(state, search.start() + 1);
  lua_pushinteger(state, search.end());
  return 2 + search.PushGroups(false);
}

int Replace(lua_State* state) { return Search(state, 1, 2).Replace(TextAt(state, 3)); }

template <lua_CFunction kFunction>
int Guarded(lua_State* state) {
  return Interpreter::Guard(state, [state] { return kFunction(state); });
}

int NextMatch(lua_State* state) {
  Search search(state, lua_upvalueindex(1), lua_upvalueindex(2));
  lua_Integer place = lua_tointeger(state, lua_upvalueindex(3));
  if (!search.Next(place)) return PushNil(state);
  lua_pushinteger(state, place);
  lua_replace(state, lua_upvalueindex(3));
  return search.PushGroups(true);
}

int EachMatch(lua_State* state) {
  const Search checked(state, 1, 2);
  lua_settop(state, 2);
  lua_pushinteger(state, -1);
  lua_pushcclosure(state, Guarded<NextMatch>, 3);
  return 1;
}

}  // namespace

void PushPatternLibrary(lua_State* state) {
  static constexpr std::array<luaL_Reg, 5> kFunctions = {
      {{"match", Guarded<Match>}, {"find", Guarded<Find>}, {"gmatch", Guarded<EachMatch>}, {"gsub", Guarded<Replace>}}};
  lua_newtable(state);
  luaL_setfuncs(state, kFunctions.data(), 0);
}

}  // namespace trident::lua
