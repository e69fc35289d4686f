// Memory to read into. It is used again and again, since a fresh page costs more than filling it does.
#pragma once

#include <algorithm>
#include <memory>
#include <mutex>
#include <vector>

#include "trident/internal/memory.h"

namespace trident::files {

// Its size is how much has been filled. Others may read that part while more is added.
struct Block {
  explicit Block(size_t most) : capacity(most) { bytes.reserve(most); }

  size_t room() const { return capacity - bytes.size(); }

  Budget unlimited;
  Buffer<char> bytes{unlimited};
  size_t capacity;
};

// One thread at a time takes blocks, and any thread may let go of one.
class Blocks {
 public:
  // A block with that much room. Small files share one, and a small input never gets a large one.
  std::shared_ptr<Block> WithRoom(size_t bytes) {
    if (last_ != nullptr && last_->room() >= bytes) return last_;
    const size_t capacity = std::max(bytes, std::exchange(usual_, std::min(4 * usual_, kLargest)));
    std::unique_ptr<Block> block = capacity == kLargest ? spares_->Take() : nullptr;
    if (block == nullptr) block = std::make_unique<Block>(capacity);
    last_ = {block.release(), [spares = spares_](Block* used) { spares->Give(std::unique_ptr<Block>(used)); }};
    return last_;
  }

  // Gives the memory back while no input is coming.
  void Shrink() { *this = Blocks(); }

 private:
  // With its slack, it is one huge page.
  static constexpr size_t kLargest = (size_t{2} << 20) - Buffer<char>::kSlack;
  static constexpr size_t kMostSpares = 32;

  struct Spares {
    std::unique_ptr<Block> Take() {
      const std::lock_guard lock(mutex);
      if (blocks.empty()) return nullptr;
      std::unique_ptr<Block> block = std::move(blocks.back());
      blocks.pop_back();
      return block;
    }

    void Give(std::unique_ptr<Block> block) {
      const std::lock_guard lock(mutex);
      block->bytes.clear();
      if (block->capacity == kLargest && blocks.size() < kMostSpares) blocks.push_back(std::move(block));
    }

    std::mutex mutex;
    std::vector<std::unique_ptr<Block>> blocks;
  };

  std::shared_ptr<Spares> spares_ = std::make_shared<Spares>();
  std::shared_ptr<Block> last_;
  size_t usual_ = size_t{1} << 16;
};

}  // namespace trident::files
