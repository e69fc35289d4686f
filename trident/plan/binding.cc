#include "trident/internal/convert.h"
#include "trident/internal/kernel.h"
#include "trident/text/message.h"

namespace trident {

void Binding::ExpectIn(size_t count) const {
  if (in.size() != count) {
    throw Error(Cat("the function takes ", Counted(count, "field"), ", but `in` is ", Listed(in)));
  }
}

void Binding::ExpectOut(size_t count) const {
  if (out.size() != count) {
    throw Error(Cat("the function makes ", Counted(count, "field"), ", but `out` is ", Listed(out)));
  }
}

void Binding::ExpectType(size_t field, Type type) const {
  const Type held = types[field];
  const auto is_text = [](Type which) { return which == Type::kString || which == Type::kBytes; };
  if (held == type || held == Type::kAny || held == Type::kNull || type == Type::kAny) return;
  if ((is_text(held) && is_text(type)) || (held == Type::kInt && type == Type::kDouble)) return;
  throw Error(Cat("the function takes ", type == Type::kDouble ? "a number" : TypeName(type), ", but the field ",
                  Quote(in[field]), " holds ", TypeName(held)));
}

namespace internal {

void ThrowWrongType(Type wanted, ValueView got) {
  throw Error(Cat("expected ", wanted == Type::kDouble ? "a number" : TypeName(wanted), ", but got ", Describe(got)));
}

void ThrowOverflow() { throw Error("int overflow"); }

std::string_view TextOfBytes(ValueView value) {
  if (value.type() != Type::kBytes) ThrowWrongType(Type::kString, value);
  if (!IsUtf8(value.text())) throw Error(Cat("expected text, but ", Describe(value), " are not valid UTF-8"));
  return value.text();
}

}  // namespace internal
}  // namespace trident
