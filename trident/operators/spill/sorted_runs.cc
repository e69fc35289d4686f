#include "trident/operators/spill/sorted_runs.h"

#include <algorithm>

namespace trident {

class SortedRuns::Merger {
 public:
  Merger(std::vector<Spool> runs, const SortedRuns& owner)
      : ordering_(owner.ordering_), left_(owner.limit_), runs_(std::move(runs)) {
    for (const Spool& run : runs_) {
      Head& head = heads_.emplace_back(run, owner.types_);
      head.rows = head.reader.Next();
      heap_.push_back(&head);
    }
    std::ranges::sort(heap_, [this](const Head* a, const Head* b) { return Before(a, b); });
  }

  ~Merger() {
    for (Spool& run : runs_) run.Release();
  }

  bool done() const { return heap_.empty() || left_ == 0; }

  // Calls `use(rows, row)` for the next row.
  void Take(const auto& use) {
    Head* head = heap_[0];
    use(head->rows, head->row);
    --left_;
    if (++head->row == head->rows.rows) {
      head->rows = head->reader.Next();
      head->row = 0;
    }
    if (head->rows.rows == 0) {
      head = heap_.back();
      heap_.pop_back();
      if (heap_.empty()) return;
    }
    size_t place = 0;
    for (size_t child = 1; child < heap_.size(); place = child, child = 2 * child + 1) {
      if (child + 1 < heap_.size() && Before(heap_[child + 1], heap_[child])) ++child;
      if (!Before(heap_[child], head)) break;
      heap_[place] = heap_[child];
    }
    heap_[place] = head;
  }

 private:
  struct Head {
    Head(const Spool& run, std::span<const Type> types) : reader(run, types) {}

    SpoolReader reader;
    Chunk rows;
    size_t row = 0;
  };

  bool Before(const Head* a, const Head* b) const { return ordering_.Compare(a->rows, a->row, b->rows, b->row) < 0; }

  const Ordering& ordering_;
  size_t left_;
  std::vector<Spool> runs_;
  std::deque<Head> heads_;
  std::vector<Head*> heap_;
};

SortedRuns::SortedRuns(Run& run, std::vector<Type> types, Ordering ordering, size_t limit)
    : run_(run), types_(std::move(types)), ordering_(std::move(ordering)), limit_(limit), file_(run), slicers_(run) {}

SortedRuns::~SortedRuns() = default;

void SortedRuns::Add(const Chunk& rows) {
  // Sorting takes twice its entries, and every lane may be at it.
  const size_t most = FreeMemory(run_) / (8 * sizeof(SortEntry) * run_.options().threads) + 256;
  Buffer<SortEntry> entries(run_.budget());
  for (size_t first = 0; first < rows.rows; first += most) {
    entries.resize(std::min(most, rows.rows - first));
    FillEntries(ordering_, rows, first, entries);
    SortEntries(ordering_, rows, entries, run_);
    Spool run(file_);
    for (size_t i = 0; i < std::min(entries.size(), limit_); ++i) run.Append(rows, RowOf(entries[i]));
    Add(std::move(run));
  }
}

void SortedRuns::Add(Spool run) {
  run.Close();
  const std::lock_guard lock(mutex_);
  if (run.rows() != 0) runs_.push_back(std::move(run));
}

std::unique_ptr<SortedRuns::Merger> SortedRuns::MergeSome() {
  // What a reader's columns take even for a small block.
  const size_t least = 1024 + 256 * types_.size();
  const size_t room = FreeMemory(run_) / 8;
  std::vector<Spool> runs;
  for (size_t weight = 0; !runs_.empty(); runs_.pop_front()) {
    weight += runs_.front().block_weight() + least;
    if (weight > room && runs.size() >= 2) break;
    runs.push_back(std::move(runs_.front()));
  }
  return std::make_unique<Merger>(std::move(runs), *this);
}

size_t SortedRuns::CountMorsels() {
  if (merger_ == nullptr) merger_ = MergeSome();
  while (!runs_.empty()) {
    Spool longer(file_);
    while (!merger_->done()) merger_->Take([&](const Chunk& rows, size_t row) { longer.Append(rows, row); });
    Add(std::move(longer));
    merger_ = nullptr;
    merger_ = MergeSome();
  }
  const size_t keys = ordering_.descending.size();
  if (wave_ == nullptr) wave_ = std::make_unique<Columns>(types().subspan(keys), run_.budget());
  Columns& wave = *wave_;
  wave.Clear();
  const EngineOptions& options = run_.options();
  const size_t row_bytes = (wave.width() + 1) * sizeof(ValueView);
  size_t count = 0;
  for (; !merger_->done() && count < 2 * options.threads * options.morsel_rows &&
         count * row_bytes + wave.arena().used() <= options.max_memory_bytes / 64;
       ++count) {
    merger_->Take([&](const Chunk& rows, size_t row) {
      for (size_t field = 0; field < wave.width(); ++field) wave[field].Add(wave.arena().Copy(rows[keys + field][row]));
    });
  }
  if (merger_->done()) merger_ = nullptr;
  rows_ = {wave.view(), count};
  return CountMorselsOf(count, options.morsel_rows);
}

Chunk SortedRuns::Read(size_t morsel, Lane& lane) {
  const size_t step = run_.options().morsel_rows;
  return slicers_.Get(lane.index())(rows_, morsel * step, step);
}

std::unique_ptr<SortedRuns> SpillSorted(Collector& collector, Run& run, std::span<const Type> in, Ordering ordering,
                                        size_t limit) {
  const size_t keys = ordering.descending.size();
  ordering.descending.push_back(false);
  auto runs = std::make_unique<SortedRuns>(run, Arrivals::TypesWith(in, keys), std::move(ordering), limit);
  collector.SpillTo({keys == 0 ? sizeof(int64_t) : sizeof(SortEntry) + sizeof(int64_t), keys,
                     [runs = runs.get()](const Chunk& rows) { runs->Add(rows); }});
  return runs;
}

}  // namespace trident
