#include "trident/lua/heap.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

namespace trident::lua {
namespace {

constexpr size_t kMostSpares = 1024;

// The sizes that malloc gives without waste: 24, 40, 56 and so on.
size_t ClassOf(size_t bytes) { return (std::max<size_t>(bytes, 9) - 9) / 16; }
size_t BytesOf(size_t size_class) { return 16 * size_class + 24; }

}  // namespace

Heap::~Heap() {
  Recycle();
  for (Spare* spare : spares_) {
    while (spare != nullptr) std::free(std::exchange(spare, spare->next));
  }
}

void* Heap::Resize(void* memory, size_t bytes) {
  const size_t size_class = ClassOf(bytes);
  if (size_class >= kSizeClasses) return std::realloc(memory, bytes);
  if (memory != nullptr || spares_[size_class] == nullptr) return std::realloc(memory, BytesOf(size_class));
  --spare_counts_[size_class];
  return std::exchange(spares_[size_class], spares_[size_class]->next);
}

void Heap::Free(void* memory, size_t bytes) {
  if (memory == nullptr) return;
  freed_[freed_count_++] = {memory, ClassOf(bytes)};
  if (freed_count_ == freed_.size() || ClassOf(bytes) >= kSizeClasses) Recycle();
}

void Heap::Recycle() {
  const std::lock_guard lock(reusing_);
  for (; freed_count_ > 0; --freed_count_) {
    const auto [memory, size_class] = freed_[freed_count_ - 1];
    if (size_class < kSizeClasses && spare_counts_[size_class] < kMostSpares) {
      ++spare_counts_[size_class];
      spares_[size_class] = new (memory) Spare{spares_[size_class]};
    } else {
      std::free(memory);
    }
  }
}

}  // namespace trident::lua
