#include "trident/data/pages.h"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <bit>
#include <chrono>
#include <cstring>
#include <mutex>
#include <thread>

namespace trident {
namespace {

size_t WholePages(size_t bytes) { return (bytes + kHugePage - 1) & ~(kHugePage - 1); }

char* MapAligned(size_t bytes) {
  void* mapped = mmap(nullptr, bytes + kHugePage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) return nullptr;
  const size_t lead = WholePages(std::bit_cast<size_t>(mapped)) - std::bit_cast<size_t>(mapped);
  char* start = static_cast<char*>(mapped) + lead;
  if (lead != 0) munmap(mapped, lead);
  munmap(start + bytes, kHugePage - lead);
  madvise(start, bytes, MADV_HUGEPAGE);
  return start;
}

// One at a time, since mremap takes no range that was pieced together.
void MovePage(char* from, char* to) {
  if (mremap(from, kHugePage, kHugePage, MREMAP_MAYMOVE | MREMAP_FIXED, to) != MAP_FAILED) return;
  std::memcpy(to, from, kHugePage);
  munmap(from, kHugePage);
}

class SparePages {
 public:
  char* Take() {
    const std::lock_guard lock(mutex_);
    if (count_ == 0) return nullptr;
    unwanted_ = std::min(unwanted_, --count_);
    return pages_[count_];
  }

  bool Keep(char* page) {
    const std::lock_guard lock(mutex_);
    if (count_ == pages_.size()) return false;
    try {
      if (!sweeping_) std::thread([this] { Sweep(); }).detach();
    } catch (const std::exception&) {
      return false;
    }
    sweeping_ = true;
    pages_[count_++] = page;
    return true;
  }

 private:
  void Sweep() {
    while (true) {
      std::this_thread::sleep_for(std::chrono::seconds(1));
      const std::lock_guard lock(mutex_);
      for (; unwanted_ > 0; --unwanted_) munmap(pages_[--count_], kHugePage);
      unwanted_ = count_;
      sweeping_ = count_ != 0;
      if (!sweeping_) return;
    }
  }

  std::mutex mutex_;  // Guards the rest.
  std::array<char*, 512> pages_{};
  size_t count_ = 0;
  size_t unwanted_ = 0;  // The fewest that there have been since the last sweep.
  bool sweeping_ = false;
};

// Its thread may outlive main.
static_assert(std::is_trivially_destructible_v<SparePages>);
constinit SparePages spares;

}  // namespace

void* GrowPages(void* memory, size_t old_bytes, size_t new_bytes) {
  const size_t had = WholePages(old_bytes);
  const size_t wanted = WholePages(new_bytes);
  if (had == wanted) return memory;
  char* const grown = MapAligned(wanted);
  for (size_t offset = 0; grown != nullptr && offset < wanted; offset += kHugePage) {
    char* const page = offset < had ? static_cast<char*>(memory) + offset : spares.Take();
    if (page == nullptr) break;
    MovePage(page, grown + offset);
  }
  return grown;
}

void FreePages(void* memory, size_t bytes) {
  // The last pages may never have been touched, so the first are the first to be taken again.
  for (size_t end = WholePages(bytes); end > 0; end -= kHugePage) {
    char* const page = static_cast<char*>(memory) + end - kHugePage;
    if (!spares.Keep(page)) munmap(page, kHugePage);
  }
}

}  // namespace trident
