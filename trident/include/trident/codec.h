// Makes a type of your own a value: a parameter, a result, or a running value that states and windows keep.
#pragma once

#include <concepts>
#include <string>
#include <string_view>
#include <tuple>

#include "trident/aggregator.h"

namespace trident {

// For a type that you cannot change, or whose stored form you want to choose, specialise it with
//
//   static Value Encode(const T&);
//   static T Decode(ValueView);     throws for a value that it cannot read, and keeps no view of it
//
// A struct needs none if it has `static auto Members()`, which returns a std::tuple of pointers to its members. It is
// then the list of those members, each of any type that a function may return.
template <typename T>
struct Codec;

// For a store that holds bytes. No release changes the form. FromBytes throws DATA_LOSS for anything else.
std::string ToBytes(ValueView value);
Value FromBytes(std::string_view bytes);

namespace internal {

template <typename T>
concept HasCodec = requires(const T& value, ValueView encoded) {
  { Codec<T>::Encode(value) } -> std::convertible_to<Value>;
  { Codec<T>::Decode(encoded) } -> std::convertible_to<T>;
};

template <typename T>
concept HasMembers = !HasCodec<T> && requires { T::Members(); };

[[noreturn]] void ThrowWrongMembers(size_t wanted, size_t got);

template <HasCodec T>
struct Convert<T> : Converts<Type::kAny> {
  static T From(ValueView value) { return Codec<T>::Decode(value); }
  static ValueView To(const T& value, Keeper keeper) { return keeper.arena.Copy(Codec<T>::Encode(value)); }
};

template <HasMembers T>
struct Convert<T> : Converts<Type::kList> {
  static constexpr size_t kMembers = std::tuple_size_v<decltype(T::Members())>;

  static T From(ValueView list) {
    const std::span<const ValueView> items = Checked(list).items();
    if (items.size() != kMembers) ThrowWrongMembers(kMembers, items.size());
    T value{};
    ForEach(value, [&]<typename M>(M& member, size_t index) { member = Convert<M>::From(items[index]); });
    return value;
  }

  static ValueView To(const T& value, Keeper keeper) {
    const std::span<ValueView> items = keeper.arena.AllocateItems(kMembers);
    ForEach(value, [&]<typename M>(const M& member, size_t index) {
      static_assert(kOwning<M>, "a struct outlives its row: use std::string or Value");
      items[index] = Convert<M>::To(member, {keeper.arena});
    });
    return ValueView::List(items);
  }

 private:
  static void ForEach(auto& value, auto use) {
    size_t index = 0;
    std::apply([&](auto... members) { (use(value.*members, index++), ...); }, T::Members());
  }
};

}  // namespace internal
}  // namespace trident
