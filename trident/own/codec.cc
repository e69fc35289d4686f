#include "trident/codec.h"

#include "trident/data/codec.h"
#include "trident/text/message.h"

namespace trident {

std::string ToBytes(ValueView value) { return Encode(value); }
Value FromBytes(std::string_view bytes) { return Decode(bytes); }

void internal::ThrowWrongMembers(size_t wanted, size_t got) {
  throw Error(Cat("a list of ", Counted(got, "value"), " is no struct of ", Counted(wanted, "member")));
}

}  // namespace trident
