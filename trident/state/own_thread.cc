#include "trident/state/own_thread.h"

namespace trident {

void OwnThread::Start(std::function<void()> serve) {
  if (thread_.joinable()) return;
  thread_ = StartThread([this, serve = std::move(serve)] {
    id_ = std::this_thread::get_id();
    serve();
  });
}

void OwnThread::Join() {
  if (thread_.joinable()) thread_.join();
  id_ = std::thread::id();
}

}  // namespace trident
