// Memory that is charged to a run.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>

#include "trident/value.h"

namespace trident {

// Counts the bytes that a run holds. Safe to share between threads.
class Budget {
 public:
  explicit Budget(size_t limit = std::numeric_limits<size_t>::max()) : limit_(limit) {}

  // Throws Error, and charges nothing, if that would pass the limit.
  void Charge(size_t bytes) {
    if (!TryCharge(bytes)) ThrowExhausted();
  }
  bool TryCharge(size_t bytes);
  [[noreturn]] void ThrowExhausted() const;
  void Refund(size_t bytes);
  size_t used() const { return used_.load(std::memory_order_relaxed); }

  // Until Detach, what is held here is charged to `parent` too.
  void Attach(Budget& parent);
  void Detach();

  // As realloc, with the charge. `memory` is null if `old_bytes` is 0; a `new_bytes` of 0 frees it.
  void* Reallocate(void* memory, size_t old_bytes, size_t new_bytes);

 private:
  size_t limit_;
  std::atomic<size_t> used_ = 0;
  Budget* parent_ = nullptr;
};

// A growing array that leaves new elements uninitialised. kSlack more bytes than its capacity may be read and written.
template <typename T>
class Buffer {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  static constexpr size_t kSlack = 64;

  explicit Buffer(Budget& budget) : budget_(&budget) {}
  Buffer(Buffer&& other) noexcept : budget_(other.budget_) { swap(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    swap(other);
    return *this;
  }
  ~Buffer() {
    if (data_ != nullptr) budget_->Reallocate(static_cast<void*>(data_), BytesFor(capacity_), 0);
  }

  T* data() const { return data_; }
  T* begin() const { return data_; }
  T* end() const { return data_ + size_; }
  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T& operator[](size_t index) const { return data_[index]; }
  T& back() const { return data_[size_ - 1]; }
  Budget& budget() const { return *budget_; }

  void reserve(size_t capacity) {
    if (capacity > capacity_) [[unlikely]] {
      Grow(capacity);
    }
  }
  void resize(size_t size) {
    reserve(size);
    size_ = size;
  }
  void resize(size_t size, T fill) {
    reserve(size);
    if (size > size_) std::fill(end(), data_ + size, fill);
    size_ = size;
  }
  void clear() { size_ = 0; }
  void push_back(T value) { *Extend(1) = value; }
  void append(std::span<const T> values) { std::copy(values.begin(), values.end(), Extend(values.size())); }

  // Adds `count` elements and returns the first.
  T* Extend(size_t count) {
    reserve(size_ + count);
    return data_ + std::exchange(size_, size_ + count);
  }

  void swap(Buffer& other) noexcept {
    std::swap(budget_, other.budget_);
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

 private:
  static size_t BytesFor(size_t capacity) { return capacity == 0 ? 0 : capacity * sizeof(T) + kSlack; }

  [[gnu::noinline]] void Grow(size_t capacity) {
    // Large buffers are remapped rather than copied, so they can afford the small steps that waste less budget.
    const size_t step = capacity_ * sizeof(T) < (size_t{8} << 20) ? capacity_ : capacity_ / 4;
    capacity = std::max({capacity, capacity_ + step, size_t{8}});
    data_ = static_cast<T*>(budget_->Reallocate(static_cast<void*>(data_), BytesFor(capacity_), BytesFor(capacity)));
    capacity_ = capacity;
  }

  Budget* budget_;
  T* data_ = nullptr;
  size_t size_ = 0;
  size_t capacity_ = 0;
};

// Charges a standard container to a budget.
template <typename T>
struct BudgetAllocator {
  using value_type = T;

  explicit BudgetAllocator(Budget& charged) : budget(&charged) {}
  template <typename U>
  BudgetAllocator(const BudgetAllocator<U>& other) : budget(other.budget) {}

  T* allocate(size_t count) { return static_cast<T*>(budget->Reallocate(nullptr, 0, count * sizeof(T))); }
  void deallocate(T* memory, size_t count) { budget->Reallocate(memory, count * sizeof(T), 0); }
  bool operator==(const BudgetAllocator&) const = default;

  Budget* budget;
};

// Copies a padded text to padded memory. A short one is copied as one vector, with whatever follows it.
inline void CopyPadded(std::string_view text, char* to) {
  if (text.size() <= 32) [[likely]] {
    std::memmove(to, text.data(), 32);
  } else {
    std::memcpy(to, text.data(), text.size());
  }
}

// Holds the content of values until it is cleared. Whatever it gives is followed by kTextPadding readable bytes.
class Arena {
 public:
  explicit Arena(Budget& budget) : blocks_(budget) {}
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena() { FreeBlocks(0); }

  char* Allocate(size_t bytes) {
    if (bytes >= static_cast<size_t>(end_ - next_)) [[unlikely]] {
      AddBlock(bytes);
    }
    used_ += bytes + 1;
    return std::exchange(next_, next_ + bytes);
  }
  std::span<ValueView> AllocateItems(size_t count) {
    return {reinterpret_cast<ValueView*>(AllocateAligned(count * sizeof(ValueView))), count};
  }

  std::string_view CopyText(std::string_view text) {
    char* copy = Allocate(text.size());
    std::copy(text.begin(), text.end(), copy);
    return {copy, text.size()};
  }
  ValueView Copy(ValueView value) {
    if (value.type() < Type::kString) return value;
    return value.type() == Type::kString ? ValueView(CopyText(value.text())) : CopyDeep(value);
  }

  // About how many bytes were given out; 0 only if nothing was.
  size_t used() const { return used_; }

  // Keeps the newest block for reuse.
  void Clear() {
    if (used_ != 0) Rewind();
  }

  void swap(Arena& other) noexcept {
    blocks_.swap(other.blocks_);
    std::swap(next_, other.next_);
    std::swap(end_, other.end_);
    std::swap(used_, other.used_);
  }

 private:
  struct Block {
    char* memory;
    size_t bytes;
  };

  char* AllocateAligned(size_t bytes);
  ValueView CopyDeep(ValueView value);
  void AddBlock(size_t bytes);
  void FreeBlocks(size_t keep);
  void Rewind();

  Buffer<Block> blocks_;
  char* next_ = nullptr;
  char* end_ = nullptr;
  size_t used_ = 0;
};

}  // namespace trident
