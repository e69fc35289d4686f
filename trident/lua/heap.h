#pragma once

#include <array>
#include <cstddef>
#include <mutex>

namespace trident::lua {

// The memory of one Lua state. It keeps some small blocks for reuse, as a script makes a string or two for each row.
class Heap {
 public:
  Heap() = default;
  Heap(const Heap&) = delete;
  Heap& operator=(const Heap&) = delete;
  ~Heap();

  // As realloc, but `bytes` is not 0.
  void* Resize(void* memory, size_t bytes);
  void Free(void* memory, size_t bytes);

  // While another thread holds this, what is freed keeps its content. That thread may then walk the call frames.
  std::unique_lock<std::mutex> Hold() { return std::unique_lock(reusing_); }

 private:
  static constexpr size_t kSizeClasses = 8;

  struct Spare {
    Spare* next;
  };
  struct Freed {
    void* memory;
    size_t size_class;
  };

  void Recycle();

  std::array<Spare*, kSizeClasses> spares_{};
  std::array<size_t, kSizeClasses> spare_counts_{};
  // Small blocks wait here untouched, so that the lock is taken once for all of them.
  std::array<Freed, 64> freed_{};
  size_t freed_count_ = 0;
  std::mutex reusing_;
};

}  // namespace trident::lua
