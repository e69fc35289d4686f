"""extract.py PAGE.md OUT.cc: makes a GoogleTest test of each `yaml` and `cpp` block of a page.

A `yaml` block is a whole topology file. A `cpp` block is a function body that is given a `Topology topology` and the
names in `trident`; its #include lines go to the top. Comments state what each must do, as snippet.h describes, and a
block that states nothing fails. A block whose fence has more words, such as `yaml fragment`, is left out.
"""

import re
import sys
from pathlib import Path

BLOCK = re.compile(r"^```(yaml|cpp)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
INCLUDE = re.compile(r"^#include .*$", re.MULTILINE)


def source_of(page: Path) -> str:
    text = page.read_text(encoding="utf-8")
    suite = page.stem.title().replace("-", "")
    includes = ['#include "tests/docs/snippet.h"']
    tests = []
    for block in BLOCK.finditer(text):
        language, code = block.groups()
        line = text.count("\n", 0, block.start(2)) + 1
        literal = f'R"snippet({code})snippet"'
        if language == "yaml":
            body = f"testing::CheckYamlSnippet({literal});"
        else:
            includes += INCLUDE.findall(code)
            statements = f'\n#line {line} "docs/{page.name}"\n{INCLUDE.sub("", code)}'
            body = f"testing::CheckCppSnippet({literal}, []([[maybe_unused]] Topology& topology) {{{statements}}});"
        tests.append(f"TEST({suite}, Line{line}) {{ {body} }}")
    if not tests:
        sys.exit(f"{page} has no snippets")
    return "\n".join([*includes, "namespace trident {", *tests, "}\n"])


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(source_of(Path(sys.argv[1])), encoding="utf-8")
