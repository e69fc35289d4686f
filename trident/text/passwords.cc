#include "trident/text/passwords.h"

#include <re2/re2.h>

namespace trident {

std::string WithoutPasswords(std::string text) {
  static const LazyRE2 login = {"(://(?:[^:/@]*:)?).*@", RE2::Latin1};
  static const LazyRE2 option = {"(password=)[^&]*", RE2::Latin1};
  RE2::GlobalReplace(&text, *login, "\\1***@");
  RE2::GlobalReplace(&text, *option, "\\1***");
  return text;
}

}  // namespace trident
