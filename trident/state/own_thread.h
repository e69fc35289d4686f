// The thread of a store or a stream, which starts when it is first needed.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <thread>

#include "trident/execution/threads.h"

namespace trident {

class OwnThread {
 public:
  // Does nothing if it has been started and not joined. It waits while the system has no thread to give.
  void Start(std::function<void()> serve);
  // Waits for it, if it has been started.
  void Join();
  // The only method that any thread may call at any time.
  bool is_current() const { return std::this_thread::get_id() == id_; }

 private:
  std::thread thread_;
  std::atomic<std::thread::id> id_;
};

// For an object whose destructor joins its thread. The answer to a call may hold its last owner, and is dropped on that
// thread, which cannot wait for itself.
template <typename T>
std::shared_ptr<T> ShareWithOwnThread(std::unique_ptr<T> object) {
  return {object.release(), [](T* last) {
            if (last->on_own_thread()) return StartThread([last] { delete last; }).detach();
            delete last;
          }};
}

}  // namespace trident
