#pragma once

#include <atomic>
#include <exception>
#include <functional>
#include <lua.hpp>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "trident/execution/run.h"
#include "trident/lua/heap.h"
#include "trident/metrics.h"

namespace re2 {
class RE2;
}

namespace trident::lua {

// The functions of one step, compiled once.
struct Source {
  std::vector<std::string> bytecodes;
  Value with;
};

// The Lua names of `fields`, and then `extra` unless it is empty. Throws Error if two are the same.
std::vector<std::string> ParametersFor(std::span<const std::string> fields, const std::string& extra);

// Throws Error if `body` is not Lua.
std::string Compile(const std::string& body, std::span<const std::string> parameters);

// A sandboxed Lua state with a step's functions loaded. Nothing that a script does to it is seen by the next, so it
// serves one run after another, on one thread at a time.
class Interpreter final : public StopListener {
 public:
  explicit Interpreter(const Source& source);
  ~Interpreter();

  static Interpreter& Of(lua_State* state) { return **static_cast<Interpreter**>(lua_getextraspace(state)); }

  // From here to Leave its memory is charged to `run`, and stopping the run stops the script.
  void Enter(Run& run);
  // Returns whether it can be used again.
  bool Leave();

  // Runs `body` in protected mode, with the step's one or two functions at the stack indexes 1 and 2. Throws if it
  // fails.
  void Protect(absl::FunctionRef<void(lua_State*)> body);

  // Inside Protect: calls the function under `arguments` values, and then forgets the globals that it has set.
  void Call(lua_State* state, int arguments, int results) {
    lua_call(state, arguments, results);
    if (set_globals_) ForgetGlobals(state);
  }

  // For loops in C, where no hook runs: raises a Lua error if the script has been stopped.
  void CheckStop() const {
    if (interrupted_.load(std::memory_order_relaxed)) [[unlikely]] {
      luaL_error(state_, "stopped");
    }
  }

  // Runs a C function's body. An exception from it ends the script, and no `pcall` can hold that up.
  static int Guard(lua_State* state, absl::FunctionRef<int()> body);

  // Between Enter and Leave.
  Run& run() const { return *run_; }

  // What `emit` does with the values on the stack.
  std::function<void(lua_State*)> emit;
  std::map<std::string, std::shared_ptr<const re2::RE2>, std::less<>> patterns;
  std::map<std::string, Counter, std::less<>> counters;

 private:
  static void* Allocate(void* self, void* memory, size_t old_bytes, size_t new_bytes);
  void Load(lua_State* state, const Source& source);
  void ForgetGlobals(lua_State* state);
  void OnStop() override;

  lua_State* state_ = nullptr;
  Run* run_ = nullptr;
  size_t bytes_ = 0;
  size_t allowed_ = SIZE_MAX;
  size_t charged_ = 0;
  bool set_globals_ = false;
  bool failed_ = false;
  std::exception_ptr cause_;
  std::atomic<bool> interrupted_ = false;
  Heap heap_;
};

// A step's idle interpreters. There are as many as threads have run it at once, however many calls wait.
class Script {
 public:
  explicit Script(Source source) : source_(std::move(source)) {}

  class Lease {
   public:
    Lease(Script& script, Run& run);
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;
    ~Lease();

    Interpreter* operator->() const { return interpreter_.get(); }

   private:
    Script& script_;
    std::unique_ptr<Interpreter> interpreter_;
  };

 private:
  const Source source_;
  std::mutex mutex_;  // Guards `idle_`.
  std::vector<std::unique_ptr<Interpreter>> idle_;
};

}  // namespace trident::lua
