#include "client/flags/completion.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"

namespace drpc::flags {
namespace {

using absl::StrAppend;
using absl::StrCat;

// Each command under its whole name, such as "drpc job start", the program first.
using Commands = std::vector<std::pair<std::string, const Outline*>>;

void Collect(const Outline& command, const std::string& words, Commands& all) {
  all.emplace_back(words, &command);
  for (const Outline& inner : command.commands) Collect(inner, StrCat(words, " ", inner.name), all);
}

bool IsFolder(const std::string& value) { return value == "DIR" || value == "FOLDER"; }
bool IsFile(const std::string& value) { return value == "FILE" || value == "PATH"; }

// Separated by spaces; empty if there are none.
std::string ChoicesOf(const std::string& value) {
  return value.find('|') == std::string::npos ? "" : absl::StrReplaceAll(value, {{"|", " "}});
}

// For the shells that do not count arguments: the first that has anything to offer.
std::string OfferedArgument(const Outline& command) {
  const auto found = std::ranges::find_if(command.arguments, [](const std::string& value) {
    return IsFile(value) || IsFolder(value) || !ChoicesOf(value).empty();
  });
  return found == command.arguments.end() ? "" : *found;
}

// As sh quotes; fish differs only in that a backslash needs another.
std::string Quoted(const std::string& text) { return StrCat("'", absl::StrReplaceAll(text, {{"'", R"('\'')"}}), "'"); }
std::string FishQuoted(const std::string& text) { return Quoted(absl::StrReplaceAll(text, {{"\\", "\\\\"}})); }

std::string FunctionName(const std::string& words) {
  return "_" + absl::StrReplaceAll(words, {{" ", "_"}, {"-", "_"}});
}

std::string BashOffer(const std::string& value) {
  if (IsFile(value) || IsFolder(value)) return IsFile(value) ? "paths=default" : "paths=dirnames";
  return StrCat("offers=", Quoted(ChoicesOf(value)));
}

std::string Bash(const Commands& commands) {
  std::string known;
  std::string values;
  std::string flags;
  std::string arguments;
  for (const auto& [words, command] : commands) {
    StrAppend(&known, known.empty() ? "" : " | ", Quoted(words));
    std::string names;
    for (const Outline::Option& option : command->options) {
      StrAppend(&names, " --", option.name);
      if (!option.value.empty())
        StrAppend(&values, "    '", words, ":--", option.name, ":'*) ", BashOffer(option.value), " ;;\n");
    }
    StrAppend(&flags, "    '", words, ":'*:-*) offers=", Quoted(names), " ;;\n");
    std::string inner;
    for (const Outline& each : command->commands) StrAppend(&inner, each.name, "|");
    StrAppend(&arguments, "    '", words, ":'*) ", BashOffer(inner.empty() ? OfferedArgument(*command) : inner),
              " ;;\n");
  }
  constexpr const char* kScript = R"sh(@FUNCTION@() {
  local command=@PROGRAM@ word offers paths current=$2 previous=$3
  for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    case "$command $word" in
      @KNOWN@) command+=" $word" ;;
    esac
  done
  [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD-2]}
  case "$command:$previous:$current" in
@CASES@  esac
  [[ $paths ]] && compopt -o "$paths"
  mapfile -t COMPREPLY < <(compgen -W "$offers" -- "$current")
}
complete -F @FUNCTION@ @PROGRAM@
)sh";
  const std::string& program = commands.front().first;
  return absl::StrReplaceAll(kScript, {{"@FUNCTION@", FunctionName(program)},
                                       {"@PROGRAM@", program},
                                       {"@KNOWN@", known},
                                       {"@CASES@", StrCat(values, flags, arguments)}});
}

// What follows an option's name, or an argument's place, in a specification for _arguments.
std::string ZshValue(const std::string& value) {
  const std::string choices = ChoicesOf(value);
  const std::string action = IsFile(value) ? "_files" : IsFolder(value) ? "_files -/" : " ";
  return StrCat(":", absl::StrReplaceAll(value, {{":", "\\:"}}), ":", choices.empty() ? action : "(" + choices + ")");
}

std::string ZshFunction(const std::string& words, const Outline& command) {
  std::string specifications;
  const auto add = [&](const std::string& text) { StrAppend(&specifications, " \\\n    ", Quoted(text)); };
  for (const Outline::Option& option : command.options) {
    const std::string help = absl::StrReplaceAll(option.help, {{"\\", "\\\\"}, {"[", "\\["}, {"]", "\\]"}});
    add(option.value.empty() ? StrCat("--", option.name, "[", help, "]")
                             : StrCat("*--", option.name, "=[", help, "]", ZshValue(option.value)));
  }
  for (const std::string& argument : command.arguments) add(ZshValue(argument));
  const std::string name = FunctionName(words);
  if (command.commands.empty()) return StrCat(name, "() {\n  _arguments -S", specifications, "\n}\n");

  std::string inner;
  for (const Outline& each : command.commands) StrAppend(&inner, "\n    ", Quoted(StrCat(each.name, ":", each.help)));
  constexpr const char* kGroup = R"sh(@FUNCTION@() {
  local context state state_descr line inner=(@COMMANDS@)
  local -A opt_args
  _arguments@OPTIONS@ ':command:->command' '*::argument:->argument' && return
  case $state in
    command) _describe command inner ;;
    argument) (($+functions[@FUNCTION@_${line[1]//-/_}])) && @FUNCTION@_${line[1]//-/_} ;;
  esac
}
)sh";
  return absl::StrReplaceAll(kGroup, {{"@FUNCTION@", name}, {"@COMMANDS@", inner}, {"@OPTIONS@", specifications}});
}

// It works both as a file in $fpath and when it is sourced.
std::string Zsh(const Commands& commands) {
  const std::string& program = commands.front().first;
  std::string script = StrCat("#compdef ", program, "\n");
  for (const auto& [words, command] : commands) script += ZshFunction(words, *command);
  const std::string name = FunctionName(program);
  return StrCat(script, "if [[ $funcstack[1] == _", program, " ]]; then ", name, " \"$@\"; else compdef ", name, " ",
                program, "; fi\n");
}

std::string FishOffer(const std::string& value) {
  if (IsFile(value)) return " -F";
  if (IsFolder(value)) return " -f -a '(__fish_complete_directories)'";
  return ChoicesOf(value).empty() ? " -f" : " -f -a " + FishQuoted(ChoicesOf(value));
}

std::string Fish(const Commands& commands) {
  const std::string& program = commands.front().first;
  const std::string function = StrCat("_", FunctionName(program), "_at");
  std::string known;
  std::string lines;
  for (const auto& [words, command] : commands) {
    StrAppend(&known, " ", FishQuoted(words));
    const std::string start = StrCat("complete -c ", program, " -n '", function, " ", words, "'");
    StrAppend(&lines, start, FishOffer(OfferedArgument(*command)), "\n");
    for (const Outline& each : command->commands)
      StrAppend(&lines, start, " -a ", each.name, " -d ", FishQuoted(each.help), "\n");
    for (const Outline::Option& option : command->options) {
      StrAppend(&lines, start, " -l ", option.name, option.value.empty() ? "" : " -r" + FishOffer(option.value), " -d ",
                FishQuoted(option.help), "\n");
    }
  }
  constexpr const char* kScript = R"sh(function @FUNCTION@
  set -l command @PROGRAM@
  for word in (commandline -opc)[2..]
    contains -- "$command $word"@KNOWN@; and set command "$command $word"
  end
  test "$command" = "$argv"
end
)sh";
  return absl::StrReplaceAll(kScript, {{"@FUNCTION@", function}, {"@PROGRAM@", program}, {"@KNOWN@", known}}) + lines;
}

}  // namespace

std::string CompletionScript(const std::string& shell, const Outline& program) {
  Commands commands;
  Collect(program, program.name, commands);
  if (shell == "bash") return Bash(commands);
  return shell == "zsh" ? Zsh(commands) : Fish(commands);
}

}  // namespace drpc::flags
