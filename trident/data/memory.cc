#include "trident/internal/memory.h"

#include <bit>
#include <cstdlib>
#include <cstring>
#include <string>

#include "trident/column.h"
#include "trident/data/content.h"
#include "trident/data/pages.h"
#include "trident/error.h"

namespace trident {
namespace {

void Free(void* memory, size_t bytes) {
  if (bytes < kHugePage) {
    std::free(memory);
  } else {
    FreePages(memory, bytes);
  }
}

void* Grow(void* memory, size_t old_bytes, size_t new_bytes) {
  if (new_bytes < kHugePage) return std::realloc(memory, new_bytes);
  if (old_bytes >= kHugePage) return GrowPages(memory, old_bytes, new_bytes);
  void* grown = GrowPages(nullptr, 0, new_bytes);
  if (grown != nullptr && memory != nullptr) {
    std::memcpy(grown, memory, old_bytes);
    std::free(memory);
  }
  return grown;
}

}  // namespace

bool Budget::TryCharge(size_t bytes) {
  if (bytes > limit_ || (parent_ != nullptr && !parent_->TryCharge(bytes))) return false;
  if (used_.fetch_add(bytes, std::memory_order_relaxed) + bytes <= limit_) return true;
  Refund(bytes);
  return false;
}

void Budget::ThrowExhausted() const {
  if (parent_ != nullptr) parent_->ThrowExhausted();
  throw Error(absl::StatusCode::kResourceExhausted,
              "the call needs more than its memory limit of " + std::to_string(limit_) + " bytes");
}

void Budget::Refund(size_t bytes) {
  used_.fetch_sub(bytes, std::memory_order_relaxed);
  if (parent_ != nullptr) parent_->Refund(bytes);
}

void Budget::Attach(Budget& parent) {
  parent.Charge(used());
  parent_ = &parent;
}

void Budget::Detach() {
  if (parent_ != nullptr) std::exchange(parent_, nullptr)->Refund(used());
}

void* Budget::Reallocate(void* memory, size_t old_bytes, size_t new_bytes) {
  if (new_bytes == 0) {
    Free(memory, old_bytes);
    Refund(old_bytes);
    return nullptr;
  }
  Charge(new_bytes - old_bytes);
  void* grown = Grow(memory, old_bytes, new_bytes);
  if (grown == nullptr) {
    Refund(new_bytes - old_bytes);
    throw Error(absl::StatusCode::kResourceExhausted, "the system is out of memory");
  }
  return grown;
}

char* Arena::AllocateAligned(size_t bytes) {
  char* start = Allocate(bytes + alignof(ValueView) - 1);
  return start + (-std::bit_cast<size_t>(start) & (alignof(ValueView) - 1));
}

ValueView Arena::CopyDeep(ValueView value) { return CopyContent(value, AllocateAligned(ContentBytes(value))); }

void Arena::AddBlock(size_t bytes) {
  const size_t usual = blocks_.empty() ? 1024 : std::min(2 * blocks_.back().bytes, 2 * kHugePage);
  const size_t size = std::max(usual, bytes + 1 + kTextPadding);
  blocks_.reserve(blocks_.size() + 1);
  next_ = static_cast<char*>(blocks_.budget().Reallocate(nullptr, 0, size));
  end_ = next_ + size - kTextPadding;
  blocks_.push_back({next_, size});
}

void Arena::FreeBlocks(size_t keep) {
  for (; blocks_.size() > keep; blocks_.resize(blocks_.size() - 1)) {
    blocks_.budget().Reallocate(blocks_.back().memory, blocks_.back().bytes, 0);
  }
}

void Arena::Rewind() {
  std::swap(blocks_[0], blocks_.back());
  FreeBlocks(1);
  next_ = blocks_[0].memory;
  used_ = 0;
}

}  // namespace trident
