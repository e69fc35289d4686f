// Finds the header and the delimiter of CSV or TSV, below whatever title a person has put above it.
#include <unicode/unistr.h>

#include <algorithm>
#include <tuple>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "trident/connectors/files/cells.h"
#include "trident/connectors/files/layout.h"
#include "trident/connectors/files/names.h"
#include "trident/text/message.h"

namespace trident::files {
namespace {

struct SampleRow {
  // Up to its end.
  Cut through;
  size_t line = 0;
  std::vector<std::string> cells;
  bool after_blank = false;
  bool padded = false;
  bool crlf = false;

  // Without the empty ones at the end.
  size_t named() const {
    return cells.rend() - std::find_if(cells.rbegin(), cells.rend(), [](auto& cell) { return !cell.empty(); });
  }
};

// The first rows, as they are with one delimiter.
struct Sample {
  Dialect dialect;
  std::vector<SampleRow> rows;
  size_t header = 0;

  size_t width() const { return rows.empty() ? 0 : rows[header].cells.size(); }
  size_t named() const { return rows[header].named(); }
  size_t RowsLike(size_t row) const {
    return std::count_if(rows.begin() + row, rows.end(), [&](const SampleRow& other) {
      return other.cells.size() >= rows[row].named() && other.cells.size() <= rows[row].cells.size();
    });
  }
  size_t fit() const { return width() < 2 ? 0 : RowsLike(header); }
};

SampleRow SplitRow(std::string_view text, const Dialect& dialect) {
  Budget unlimited;
  Arena arena(unlimited);
  const Cells cells = FindCells(text, dialect);
  SampleRow row{.padded = cells.ends.size() > 1, .crlf = text.ends_with("\r\n")};
  for (size_t i = 0; i < cells.ends.size(); ++i) {
    const std::string_view raw = cells.At(text.begin(), i);
    row.padded &= i == 0 || raw.starts_with(' ');
    std::string_view cell = WithoutSpaces(raw);
    if (dialect.quotes && cell.starts_with('"')) cell = WithoutSpaces(Unquote(cell, row.crlf, arena).value_or(cell));
    if (cell.starts_with('\'') && NeedsGuard(cell)) cell.remove_prefix(1);
    row.cells.emplace_back(cell);
  }
  return row;
}

Sample TakeSample(std::string_view head, Cut at, const Dialect& dialect, size_t rows) {
  Sample sample{dialect};
  for (bool after_blank = false; sample.rows.size() < rows;) {
    const Cut cut = CutRows(head.substr(at.bytes), dialect, 1, 1);
    if (cut.bytes == 0) break;
    const Cut next{at.bytes + cut.bytes, 0, at.lines + cut.lines};
    if (cut.rows != 0) {
      SampleRow& row = sample.rows.emplace_back(SplitRow(head.substr(at.bytes, cut.bytes), dialect));
      std::tie(row.through, row.line, row.after_blank) = std::tuple(next, at.lines + 1, after_blank);
    }
    after_blank = cut.rows == 0;
    at = next;
  }
  return sample;
}

// A title has one cell, or is narrower than the table and set off by a blank row. Any other row that differs from the
// header is a bad row, and so is never passed over in silence.
size_t BelowTitles(const Sample& sample) {
  const std::vector<SampleRow>& rows = sample.rows;
  size_t widest = 0;
  size_t header = 0;
  for (size_t row = 0; row < rows.size(); widest = std::max(widest, rows[row++].named())) {
    const bool below = widest <= 1 || (rows[row].after_blank && sample.RowsLike(header) <= row - header);
    if (below && rows[row].named() > std::max<size_t>(widest, 1) && (row == 0 || sample.RowsLike(row) > 1))
      header = row;
  }
  return header;
}

std::vector<std::string> ColumnNames(const SampleRow& header) {
  std::vector<std::string> names(header.cells.begin(), header.cells.begin() + std::max<size_t>(header.named(), 1));
  for (size_t i = 0; i < names.size(); ++i) {
    if (names[i].empty()) names[i] = Cat("column", i + 1);
  }
  return names;
}

constexpr size_t kMissing = SIZE_MAX;
constexpr size_t kRepeated = SIZE_MAX - 1;

// The very name is preferred to a loose match.
std::vector<size_t> ColumnsOf(const Schema& schema, const SampleRow& header) {
  const std::vector<std::string> names = ColumnNames(header);
  std::vector<size_t> columns(schema.size(), kMissing);
  for (const bool loose : {false, true}) {
    if (std::ranges::count(columns, kMissing) == 0) break;
    absl::flat_hash_map<std::string, size_t> places;
    for (size_t i = 0; i < names.size(); ++i) {
      const auto [place, added] = places.emplace(loose ? Loosely(names[i]) : names[i], i);
      if (!added) place->second = kRepeated;
    }
    for (size_t field = 0; field < schema.size(); ++field) {
      const auto place = places.find(loose ? Loosely(schema[field].name) : schema[field].name);
      if (columns[field] == kMissing && place != places.end()) columns[field] = place->second;
    }
  }
  return columns;
}

class HeaderSearch {
 public:
  HeaderSearch(std::string_view head, Rest rest, const TextOptions& options, Layout& layout)
      : head_(head), rest_(rest), options_(options), layout_(layout) {
    delimiters_ = layout.format == FileFormat::kTsv ? "\t,;|" : ",;\t|";
    if (options.delimiter) delimiters_ = *options.delimiter;
  }

  bool Run() {
    layout_.decimal_comma = options_.decimal_comma;
    const bool named = options_.header && !layout_.schema.empty();
    if (named && (FindByNames(1) || FindByNames(kSampleRows))) return true;
    const Sample sample = BestSample();
    if (sample.rows.empty()) return rest_ == Rest::kNone && AdoptEmpty(sample);
    if (rest_ == Rest::kReady && sample.rows.size() < kSampleRows / 10) return false;
    if (rest_ == Rest::kAwaited && named && sample.width() < 2 && sample.rows.size() < 4) return false;
    Adopt(sample);
    return true;
  }

 private:
  Sample SampleWith(char delimiter, size_t rows) const {
    return TakeSample(head_, layout_.preamble, {layout_.dialect.newline, delimiter, options_.quotes, true}, rows);
  }

  // The first row that names all fields. One of a single cell may still be the title of a wider table.
  bool FindByNames(size_t rows) {
    std::optional<Sample> found;
    for (const char delimiter : delimiters_) {
      Sample sample = SampleWith(delimiter, rows);
      for (; sample.header < sample.rows.size(); ++sample.header) {
        if (std::ranges::count(ColumnsOf(layout_.schema, sample.rows[sample.header]), kMissing) > 0) continue;
        if (!found || (found->named() < 2 && sample.named() > 1 && 2 * sample.fit() > sample.rows.size()))
          found = sample;
      }
      if (found && found->named() > 1) break;
    }
    if (!found || (rows == 1 && found->named() < 2)) return false;
    Adopt(*found);
    return true;
  }

  Sample BestSample() const {
    std::vector<Sample> samples;
    for (const char delimiter : delimiters_) {
      Sample& sample = samples.emplace_back(SampleWith(delimiter, kSampleRows));
      if (options_.header) sample.header = BelowTitles(sample);
    }
    const auto merit = [](const Sample& sample) {
      return std::pair(sample.fit(), sample.fit() == 0 ? 0 : sample.width());
    };
    for (auto best = samples.begin(); best != samples.end(); ++best) {
      std::iter_swap(best, std::ranges::max_element(best, samples.end(), std::less(), merit));
    }
    if (samples.size() > 1 && samples[0].fit() > 0 && merit(samples[0]) == merit(samples[1])) {
      Fail(samples[0].rows[samples[0].header].line,
           Cat("the delimiter could be ", Quote({&samples[0].dialect.delimiter, 1}), " or ",
               Quote({&samples[1].dialect.delimiter, 1}), "; set `delimiter`"));
    }
    return std::move(samples[0]);
  }

  // The file has no rows, unless a quote that never closes hides them, which the reader will find.
  bool AdoptEmpty(const Sample& sample) {
    layout_.dialect = sample.dialect;
    layout_.columns.assign(layout_.schema.size(), 0);
    return true;
  }

  void Adopt(const Sample& sample) {
    const SampleRow& row = sample.rows[sample.header];
    layout_.dialect = sample.dialect;
    layout_.trim = options_.trim.value_or(row.padded);
    layout_.crlf = row.crlf;
    if (options_.header) {
      AdoptHeader(row);
      return;
    }
    for (size_t i = layout_.schema.empty() ? 0 : row.cells.size(); i < row.cells.size(); ++i) {
      layout_.schema.push_back({Cat("column", i + 1), Type::kString});
    }
    for (size_t i = 0; i < layout_.schema.size(); ++i) layout_.columns.push_back(i);
    layout_.least_cells = layout_.most_cells = layout_.schema.size();
  }

  void AdoptHeader(const SampleRow& row) {
    const std::vector<std::string> names = ColumnNames(row);
    if (!std::ranges::all_of(names, IsUtf8)) Fail(row.line, kNotUtf8);
    if (layout_.schema.empty()) {
      for (const std::string& name : names) layout_.schema.push_back({name, Type::kString});
    }
    layout_.columns = ColumnsOf(layout_.schema, row);
    for (size_t field = 0; field < layout_.schema.size(); ++field) {
      const std::string& name = layout_.schema[field].name;
      if (layout_.columns[field] == kRepeated) {
        Fail(row.line,
             Cat("the header has ", Quote(name), " more than once; pick other columns with `fields`, or name ",
                 "them all there with `header: false` and `skip_lines`"));
      }
      if (layout_.columns[field] == kMissing) {
        const std::string near = Suggest(name, names);
        Fail(row.line,
             Cat("the header has no ", Quote(name), ", but ", Quote(Listed(names)),
                 near.empty() ? "; check `fields`, or set `delimiter`, `skip_lines` or `header: false`" : near));
      }
    }
    layout_.preamble = row.through;
    layout_.least_cells = names.size();
    layout_.most_cells = row.cells.size();
  }

  [[noreturn]] void Fail(size_t line, std::string_view cause) const {
    throw Error(Cat(layout_.Place(line), ": ", cause));
  }

  std::string_view head_;
  Rest rest_;
  const TextOptions& options_;
  Layout& layout_;
  std::string delimiters_;
};

}  // namespace

std::string Loosely(std::string_view name) {
  std::string folded;
  if (std::ranges::all_of(name, absl::ascii_isascii)) {
    folded = absl::AsciiStrToLower({name.data(), name.size()});
  } else {
    icu::UnicodeString::fromUTF8(name).foldCase().findAndReplace(u"\u00A0", u" ").toUTF8String(folded);
  }
  std::erase_if(folded, [](char c) { return c == '_' || c == '-' || absl::ascii_isspace(c); });
  return folded;
}

bool FindHeader(std::string_view head, Rest rest, const TextOptions& options, Layout& layout) {
  return HeaderSearch(head, rest, options, layout).Run();
}

}  // namespace trident::files
