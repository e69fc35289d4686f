// Turns values into the parameters of users' functions, and their results into values.
#pragma once

#include <concepts>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "trident/internal/kernel.h"

namespace trident::internal {

[[noreturn]] void ThrowWrongType(Type wanted, ValueView got);
[[noreturn]] void ThrowOverflow();
std::string_view TextOfBytes(ValueView value);

// The text of a string, or of bytes that are valid UTF-8. Throws for anything else.
inline std::string_view TextOf(ValueView value) {
  if (value.type() == Type::kString) [[likely]] {
    return value.text();
  }
  return TextOfBytes(value);
}

// Where results put their content. A piece of `source`, which is part of the input, needs no copy.
struct Keeper {
  Arena& arena;
  std::string_view source;
};

// kType is the type of a field for T. kNullable tells whether From takes null.
template <typename T>
struct Convert;

template <Type kOwnType, bool kTakesNull = false>
struct Converts {
  static constexpr Type kType = kOwnType;
  static constexpr bool kNullable = kTakesNull;

  static ValueView Checked(ValueView value) {
    if (value.type() != kType) [[unlikely]] {
      ThrowWrongType(kType, value);
    }
    return value;
  }
};

template <>
struct Convert<bool> : Converts<Type::kBool> {
  static bool From(ValueView value) { return Checked(value).as_bool(); }
  static ValueView To(bool value, Keeper /*keeper*/) { return value; }
};

template <std::integral T>
struct Convert<T> : Converts<Type::kInt> {
  static T From(ValueView value) {
    if (!std::in_range<T>(Checked(value).as_int())) ThrowOverflow();
    return static_cast<T>(value.as_int());
  }
  static ValueView To(T value, Keeper /*keeper*/) {
    if (!std::in_range<int64_t>(value)) ThrowOverflow();
    return value;
  }
};

template <std::floating_point T>
struct Convert<T> : Converts<Type::kDouble> {
  static T From(ValueView value) { return static_cast<T>((value.is_number() ? value : Checked(value)).as_number()); }
  static ValueView To(T value, Keeper /*keeper*/) { return static_cast<double>(value); }
};

template <typename T>
  requires std::same_as<T, std::string_view> || std::same_as<T, std::string> || std::same_as<T, const char*>
struct Convert<T> : Converts<Type::kString> {
  static T From(ValueView value) { return T(TextOf(value)); }
  [[gnu::always_inline]] static ValueView To(std::string_view text, Keeper keeper) {
    const std::less_equal<> not_after;
    const bool inside = !keeper.source.empty() && not_after(keeper.source.data(), text.data()) &&
                        not_after(text.data() + text.size(), keeper.source.data() + keeper.source.size());
    if (inside) return text;
    return keeper.arena.CopyText(text);
  }
};

template <>
struct Convert<Bytes> : Converts<Type::kBytes> {
  static Bytes From(ValueView value) { return {(value.has_text() ? value : Checked(value)).text()}; }
  static ValueView To(Bytes bytes, Keeper keeper) { return Bytes{keeper.arena.CopyText(bytes.data)}; }
};

template <std::derived_from<ValueView> T>
struct Convert<T> : Converts<Type::kAny, true> {
  static T From(ValueView value) { return value; }
  static ValueView To(ValueView value, Keeper keeper) { return keeper.arena.Copy(value); }
};

template <typename T>
struct Convert<std::optional<T>> : Converts<Convert<T>::kType, true> {
  static std::optional<T> From(ValueView value) {
    return value.is_null() ? std::nullopt : std::optional<T>(Convert<T>::From(value));
  }
  static ValueView To(const std::optional<T>& value, Keeper keeper) {
    return value ? Convert<T>::To(*value, keeper) : ValueView();
  }
};

template <typename T>
struct Convert<std::vector<T>> : Converts<Type::kList> {
  static std::vector<T> From(ValueView value) {
    std::vector<T> items;
    for (const ValueView item : Checked(value).items()) items.push_back(Convert<T>::From(item));
    return items;
  }
  static ValueView To(const std::vector<T>& values, Keeper keeper) {
    const std::span<ValueView> items = keeper.arena.AllocateItems(values.size());
    for (size_t i = 0; i < values.size(); ++i) items[i] = Convert<T>::To(values[i], keeper);
    return ValueView::List(items);
  }
};

// What a column of T's type is an array of.
template <typename T>
using Stored = StoredAs<Convert<T>::kType>;

// The parameters that a function takes from a row.
template <typename... Ts>
struct Parameters {
  static void Check(const Binding& binding) {
    binding.ExpectIn(sizeof...(Ts));
    [[maybe_unused]] size_t field = 0;
    (binding.ExpectType(field++, Convert<Ts>::kType), ...);
  }

  static std::vector<size_t> NotNullable() {
    std::vector<size_t> fields;
    [[maybe_unused]] size_t field = 0;
    ((Convert<Ts>::kNullable ? void() : fields.push_back(field), ++field), ...);
    return fields;
  }

  // Calls `loop(apply)`. `apply(row, use)` calls `use` with a row's parameters, unless one that cannot be null is, and
  // returns whether it did. Plain arrays of the parameters' own types get a loop of their own.
  template <typename Loop>
  static auto Visit(const Chunk& in, Loop loop) {
    return [&]<size_t... kFields>(std::index_sequence<kFields...>) {
      if ((IsArrayOf<Stored<Ts>>(in[kFields]) && ...)) {
        return loop(Applier(static_cast<const Stored<Ts>*>(in[kFields].data)...));
      }
      return loop(Applier(in[kFields]...));
    }(std::index_sequence_for<Ts...>());
  }

 private:
  template <typename T>
  static bool IsArrayOf(const Column& column) {
    return std::same_as<T, ValueView> ? !column.is_numbers()
                                      : column.type == Convert<T>::kType && column.nulls == nullptr;
  }

  static auto Applier(auto... columns) {
    return [columns...]([[maybe_unused]] size_t row, auto use) __attribute__((always_inline)) {
      if (((!Convert<Ts>::kNullable && ValueView(columns[row]).is_null()) || ...)) return false;
      use(Convert<Ts>::From(columns[row])...);
      return true;
    };
  }
};

template <>
struct Parameters<Tuple> {
  static void Check(const Binding& /*binding*/) {}
  static std::vector<size_t> NotNullable() { return {}; }

  template <typename Loop>
  static auto Visit(const Chunk& in, Loop loop) {
    return loop([columns = in.columns](size_t row, auto use) {
      use(Tuple(columns, row));
      return true;
    });
  }
};

// Calls `use(row, parameters...)` for each row that gives them.
template <typename Inputs, typename Use>
void ForEachRow(const Chunk& in, Use use) {
  Inputs::Visit(in, [&, rows = in.rows](auto apply) {
    for (size_t row = 0; row < rows; ++row) apply(row, [&](auto... values) { use(row, std::move(values)...); });
  });
}

// Rows that are added to a column of T's type, to be filled in.
template <typename T>
class Cells {
 public:
  Cells(ColumnBuilder& column, size_t rows)
      : column_(column), first_(column.size()), values_(column.Extend<Stored<T>>(rows)) {}

  // `value` comes from Convert<T>::To.
  [[gnu::always_inline]] void Set(size_t row, ValueView value) const {
    if constexpr (std::same_as<Stored<T>, ValueView>) {
      values_[row] = value;
    } else if (Convert<T>::kNullable && value.is_null()) {
      column_.SetNull(first_ + row);
    } else {
      values_[row] = Convert<Stored<T>>::From(value);
    }
  }

 private:
  ColumnBuilder& column_;
  size_t first_;
  Stored<T>* values_;
};

template <typename T>
[[gnu::always_inline]] inline void Put(ColumnBuilder& column, const T& value, Keeper keeper) {
  const ValueView converted = Convert<T>::To(value, keeper);
  Cells<T>(column, 1).Set(0, converted);
}

// The fields of what a function returns: one, or those of a std::tuple or std::pair. Write adds a row. Writer adds
// `rows`, and returns `write(row, result, keeper)`, which fills one in.
template <typename T>
struct Results {
  static std::vector<Type> Types() { return {Convert<T>::kType}; }
  [[gnu::always_inline]] static void Write(const T& value, Output& out, Keeper keeper) {
    Put<T>(out[0], value, keeper);
  }
  static auto Writer(Output& out, size_t rows) {
    return [cells = Cells<T>(out[0], rows)](size_t row, const T& value, Keeper keeper)
               __attribute__((always_inline)) { cells.Set(row, Convert<T>::To(value, keeper)); };
  }
};

template <template <typename...> typename Several, typename... Ts>
  requires requires { std::tuple_size<Several<Ts...>>::value; }
struct Results<Several<Ts...>> {
  static std::vector<Type> Types() { return {Convert<Ts>::kType...}; }
  static void Write(const Several<Ts...>& values, Output& out, Keeper keeper) { Writer(out, 1)(0, values, keeper); }
  static auto Writer(Output& out, size_t rows) { return WriterOf(out, rows, std::index_sequence_for<Ts...>()); }

 private:
  template <size_t... kFields>
  static auto WriterOf(Output& out, size_t rows, std::index_sequence<kFields...> /*fields*/) {
    const std::tuple<Cells<Ts>...> cells = {Cells<Ts>(out[kFields], rows)...};
    return [cells](size_t row, const Several<Ts...>& values, Keeper keeper) {
      (std::get<kFields>(cells).Set(row, Convert<Ts>::To(std::get<kFields>(values), keeper)), ...);
    };
  }
};

// The result and the parameters of a function or function object, without references.
template <typename F>
struct Signature : Signature<decltype(std::function(std::declval<F>()))> {};

template <typename R, typename... Ts>
struct Signature<std::function<R(Ts...)>> {
  using Result = std::decay_t<R>;
  static constexpr size_t kArity = sizeof...(Ts);

  template <size_t kIndex>
  using Parameter = std::tuple_element_t<kIndex, std::tuple<std::decay_t<Ts>..., void>>;
  using Last = Parameter<std::max<size_t>(kArity, 1) - 1>;

  template <size_t kFirst, size_t... kIndexes>
  static Parameters<Parameter<kFirst + kIndexes>...> Slice(std::index_sequence<kIndexes...>);
  // All but the first kFront and the last kBack.
  template <size_t kFront = 0, size_t kBack = 0>
  using Inputs = decltype(Slice<kFront>(std::make_index_sequence<kArity - kFront - kBack>()));

  template <typename F>
  static constexpr bool kConst = std::invocable<const F&, Ts...>;
};

template <typename F>
concept Callable = requires(F function) { std::function(function); };

}  // namespace trident::internal
