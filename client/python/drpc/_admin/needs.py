"""What a topology file needs from the machine that deploys it."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress

import yaml

_REFERENCE = re.compile(r"\$(\$?)\{([^}]*)\}")
_LONGEST_VALUE = 8 << 20


class Needs:
    """The file's `files`, and the variables that it uses: not those that it names in a comment or in Lua code.

    Checking the file is the server's job. One that cannot be read here needs nothing, and the server says why.
    """

    def __init__(self, text: bytes, arguments: Mapping[str, str]) -> None:
        self.environment: dict[str, str] = {}
        self.files: list[str] = []
        self._values: dict[str, object] = dict(arguments)
        self._expanded: dict[int, object] = {}
        with suppress(yaml.YAMLError, RecursionError):
            # This loader leaves every scalar as text. Only the first document counts, as a stray `---` starts another.
            root = next(yaml.load_all(text, yaml.CBaseLoader), None)
            if isinstance(root, dict):
                self._defaults = root.pop("arguments", None)
                expanded = {key: self._expand(value) for key, value in root.items()}
                files = expanded.get("files")
                listed = files if isinstance(files, list) else [] if files in ("~", "null") else [files]
                self.files = [each for each in listed if each and isinstance(each, str)]

    def _expand(self, node: object) -> object:
        if isinstance(node, str):
            whole = _REFERENCE.fullmatch(node)
            return (
                self._value(whole[2]) if whole and not whole[1] else _REFERENCE.sub(self._text, node)[:_LONGEST_VALUE]
            )
        # Aliases let a short file name the same node any number of times.
        if id(node) not in self._expanded:
            if isinstance(node, dict):
                self._expanded[id(node)] = {key: self._expand(value) for key, value in node.items() if key != "lua"}
            elif isinstance(node, list):
                self._expanded[id(node)] = [self._expand(item) for item in node]
        return self._expanded.get(id(node))

    def _text(self, reference: re.Match[str]) -> str:
        value = reference[0][1:] if reference[1] else self._value(reference[2])
        return value if isinstance(value, str) else ""

    def _value(self, name: str) -> object:
        if name.startswith("env:"):
            if (value := os.environ.get(name[4:])) is not None:
                self.environment[name[4:]] = value
            return value
        if name not in self._values:
            self._values[name] = None
            if isinstance(self._defaults, dict):
                self._values[name] = self._expand(self._defaults.get(name))
        return self._values[name]
