// Turns lines, CSV and TSV into columns, one column at a time.
#include <algorithm>
#include <map>

#include "trident/connectors/files/cells.h"
#include "trident/connectors/files/piece.h"
#include "trident/data/digits.h"
#include "trident/text/message.h"

namespace trident::files {
namespace {

class CellParser {
 public:
  CellParser(const Piece& piece, const std::vector<bool>& wanted, Columns& out)
      : piece_(piece),
        layout_(*piece.layout),
        text_(piece.text.data()),
        lines_(layout_.format == FileFormat::kLines),
        cells_(FindCells(piece.text, layout_.dialect)),
        wanted_(wanted),
        out_(out) {}

  size_t Run(BadRows& bad) {
    const bool utf8 = IsUtf8(piece_.text);
    if (utf8 && IsRegular()) {
      FillColumns(cells_.rows, [width = layout_.most_cells](size_t row) { return row * width; });
      if (faults_.empty()) return cells_.rows;
    }
    // The second round has only the rows that the first could convert.
    std::vector<uint32_t> rows = SoundRows(utf8);
    for (size_t known = SIZE_MAX; known != faults_.size();) {
      known = faults_.size();
      std::erase_if(rows, [&](uint32_t first) { return faults_.contains(first); });
      out_.Clear();
      FillColumns(rows.size(), [&rows](size_t row) -> size_t { return rows[row]; });
    }
    for (auto& [first, cause] : faults_) bad.Add(RowText(first, LastCell(first)), std::move(cause));
    return rows.size();
  }

 private:
  bool EndsRow(size_t cell) const { return text_[cells_.ends[cell]] == layout_.dialect.newline; }

  size_t LastCell(size_t cell) const {
    while (!EndsRow(cell)) ++cell;
    return cell;
  }

  std::string_view RowText(size_t first, size_t last) const {
    return {cells_.At(text_, first).begin(), text_ + cells_.ends[last]};
  }

  // No row is blank, and each has all its cells.
  bool IsRegular() const {
    const size_t width = layout_.most_cells;
    if (cells_.misquoted || cells_.rows != piece_.rows || cells_.ends.size() != cells_.rows * width) return false;
    bool regular = true;
    for (size_t last = width - 1; width > 1 && last < cells_.ends.size(); last += width) regular &= EndsRow(last);
    return regular;
  }

  // The first cell of each row that has the right shape.
  std::vector<uint32_t> SoundRows(bool utf8) {
    std::vector<uint32_t> rows;
    rows.reserve(piece_.rows);
    for (size_t first = 0, last = 0; first < cells_.ends.size(); first = last + 1) {
      last = LastCell(first);
      const std::string_view row = RowText(first, last);
      if (!lines_ && layout_.dialect.IsBlank(row.begin())) continue;
      if (!utf8 && !IsUtf8(row)) {
        faults_.emplace(first, kNotUtf8);
      } else if (cells_.misquoted && IsMisquoted(first, last)) {
        faults_.emplace(first,
                        "a cell goes on after its closing quote; double the quotes inside a quoted cell, or set "
                        "`quotes: false` if this file quotes nothing");
      } else if (const size_t size = last + 1 - first; size < layout_.least_cells || size > layout_.most_cells) {
        faults_.emplace(first, Cat("the row has ", Counted(size, "cell"), ", not ", layout_.least_cells,
                                   "; quote a cell that holds the delimiter, or set `delimiter` or `skip_lines` if "
                                   "the header was misread"));
      } else {
        rows.push_back(first);
      }
    }
    return rows;
  }

  bool IsMisquoted(size_t first, size_t last) {
    for (size_t cell = first; cell <= last; ++cell) {
      const std::string_view text = FromQuote(cells_.At(text_, cell));
      if (!text.empty() && !Unquote(text, false, out_.arena())) return true;
    }
    return false;
  }

  // Empty if the cell is not quoted.
  std::string_view FromQuote(std::string_view cell) const {
    while (cell.starts_with(' ')) cell.remove_prefix(1);
    return layout_.dialect.quotes && cell.starts_with('"') ? cell : std::string_view();
  }

  [[gnu::noinline]] std::string_view Content(std::string_view cell) {
    if (const std::string_view quoted = FromQuote(cell); !quoted.empty()) {
      cell = *Unquote(quoted, layout_.crlf, out_.arena());
    } else if (layout_.trim) {
      cell = WithoutSpaces(cell);
    }
    if (cell.starts_with('\'') && NeedsGuard(cell)) cell.remove_prefix(1);
    return cell;
  }

  // Calls `take` with each row's number and the content of its cell.
  template <typename FirstCell, typename Take>
  void ForEachCell(size_t column, size_t rows, FirstCell first_cell, Take take) {
    const Cells cells = cells_;
    const char* const text = text_;
    const bool last = column + 1 == layout_.least_cells;
    const bool trim = layout_.trim;
    const bool lines = lines_;
    const bool bare_quotes = layout_.dialect.quotes && !cells.doubled_quotes && !(layout_.crlf && HasQuotedBreaks());
    for (size_t row = 0; row < rows; ++row) {
      std::string_view cell = cells.At(text, first_cell(row) + column);
      while (last && cell.ends_with('\r')) cell.remove_suffix(1);
      // An empty cell has its delimiter here, which may be among these characters too.
      if (const char c = *cell.data(); !lines && ((c <= '\'' && c >= ' ') || trim)) {
        const bool bare = c == '"' && bare_quotes && cell.back() == '"' && cell[1] != '\'';
        cell = bare ? std::string_view(cell.data() + 1, cell.size() - 2) : Content(cell);
      }
      take(row, cell);
    }
  }

  bool HasQuotedBreaks() const { return piece_.lines != cells_.rows; }

  // A typed field is converted even if nothing reads it, so that which rows are bad does not depend on the steps.
  template <typename FirstCell>
  void FillColumns(size_t rows, FirstCell first_cell) {
    for (size_t field = 0; field < layout_.schema.size() && rows > 0; ++field) {
      const Type type = layout_.schema[field].type;
      const size_t column = layout_.columns[field];
      ColumnBuilder& builder = out_[field];
      if (type == Type::kInt) {
        FillNumbers<ReadPlainInt>(field, builder.Extend<int64_t>(rows), rows, first_cell);
      } else if (type == Type::kDouble && !layout_.decimal_comma) {
        FillNumbers<ReadPlainDouble>(field, builder.Extend<double>(rows), rows, first_cell);
      } else if (IsConverted(type)) {
        ForEachCell(column, rows, first_cell,
                    [&](size_t row, std::string_view cell) { builder.Add(Converted(cell, field, first_cell(row))); });
      } else if (wanted_[field]) {
        ValueView* const views = builder.Extend<ValueView>(rows);
        ForEachCell(column, rows, first_cell, [views](size_t row, std::string_view cell) { views[row] = cell; });
      }
    }
  }

  template <auto kReadPlain, typename Number, typename FirstCell>
  void FillNumbers(size_t field, Number* numbers, size_t rows, FirstCell first_cell) {
    ForEachCell(layout_.columns[field], rows, first_cell, [&](size_t row, std::string_view cell) {
      if (kReadPlain(cell, numbers[row])) return;
      const ValueView value = Converted(cell, field, first_cell(row));
      numbers[row] = std::bit_cast<Number>(value.as_int());
      if (value.is_null()) out_[field].SetNull(row);
    });
  }

  ValueView Converted(std::string_view cell, size_t field, size_t first) {
    const std::optional<ValueView> value = Convert(cell, layout_.schema[field].type, layout_.decimal_comma);
    if (!value) faults_.emplace(first, Misfit(layout_.schema[field], cell));
    return value.value_or(ValueView());
  }

  const Piece& piece_;
  const Layout& layout_;
  const char* text_;
  bool lines_;
  Cells cells_;
  const std::vector<bool>& wanted_;
  Columns& out_;
  // By the row's first cell.
  std::map<size_t, std::string> faults_;
};

}  // namespace

size_t ParseCells(const Piece& piece, const std::vector<bool>& wanted, Columns& out, BadRows& bad) {
  return CellParser(piece, wanted, out).Run(bad);
}

}  // namespace trident::files
