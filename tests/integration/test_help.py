"""--help and shell completion, for whatever commands the programs have."""

import os
import pty
import re
import select
import shlex
import subprocess
from pathlib import Path

import pytest


def section(text, title):
    found = re.search(rf"^{title}:\n((?: .*\n)+)", text, re.M)
    return found[1] if found else ""


def inner_commands(text):
    return re.findall(r"^  (\S+)", section(text, "Subcommands"), re.M)


@pytest.fixture(scope="module")
def helps(bin_dir):
    """The help of each command, under its whole name."""
    found = {}
    unread = ["drpc", "drpc-server"]
    for command in unread:
        program, *words = command.split()
        found[command] = subprocess.check_output([bin_dir / program, *words, "--help"], text=True)
        unread.extend(f"{command} {inner}" for inner in inner_commands(found[command]))
    assert "drpc job start" in found
    return found


def examples(text):
    return re.findall(r"^  (drpc.*)", section(text, "Examples"), re.M)


def test_every_command_has_an_example(helps):
    assert [command for command, text in helps.items() if not examples(text)] == [], "see client/command/examples.cc"


def test_every_example_is_a_right_use(helps, run):
    # An unknown flag keeps the command from running, and is what is reported only if all else is right.
    for example in {line for text in helps.values() for line in examples(text)}:
        done = run(*shlex.split(example), "--unknown")
        assert "argument was not expected: --unknown\n" in done.stderr, example


def bash(lines):
    script = """
    source <(drpc completion bash); source <(drpc-server --completion bash)
    compopt() { [[ $2 == default ]] && paths_offered=(*); [[ $2 == dirnames ]] && paths_offered=(*/); }
    for line; do
      read -ra COMP_WORDS <<<"$line"; [[ $line == *' ' ]] && COMP_WORDS+=('')
      COMP_CWORD=$((${#COMP_WORDS[@]} - 1)) paths_offered=()
      read -r _ _ function _ < <(complete -p "${COMP_WORDS[0]}")
      $function "${COMP_WORDS[0]}" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
      echo "${COMPREPLY[@]}" "${paths_offered[@]}"
    done"""
    return subprocess.check_output(["bash", "-c", script, "bash", *lines], text=True).splitlines()


def fish(lines):
    script = r"""
    drpc completion fish | source; drpc-server --completion fish | source
    for line in $argv; echo (complete -C $line | string replace -r '\t.*' ''); end"""
    return subprocess.check_output(["fish", "--no-config", "-c", script, "--", *lines], text=True).splitlines()


def zsh(lines):
    # Only an interactive zsh completes. This notes each word that is offered at a tab.
    setup = r"""
    autoload compinit; compinit -D -u
    source <(drpc completion zsh); source <(drpc-server --completion zsh)
    compadd() {
      local -a found
      if [[ ${@[1,(i)(-|--)]} != *-(O|A|D)\ * ]]; then builtin compadd -O found "$@"; offered+=($found); fi
      builtin compadd "$@"
    }
    report() { offered=(); zle complete-word; print -r -- $offered >>../offered; BUFFER=''; print "<done$((1+1))>" }
    unsetopt autolist automenu; zle -N report; bindkey '^I' report; print "<done$((1+1))>"
    """
    Path("../setup.zsh").write_text(setup)
    terminal, inner = pty.openpty()
    with subprocess.Popen(["zsh", "-fi"], stdin=inner, stdout=inner, stderr=inner, start_new_session=True) as shell:
        try:
            for keys in ["source ../setup.zsh\n", *(f"{line}\t" for line in lines)]:
                os.write(terminal, keys.encode())
                shown = b""
                while b"<done2>" not in shown:
                    assert select.select([terminal], [], [], 60)[0], shown
                    shown += os.read(terminal, 65536)
        finally:
            shell.kill()
            os.close(terminal)
            os.close(inner)
    return Path("../offered").read_text().splitlines()


@pytest.mark.parametrize("shell", [bash, zsh, fish])
def test_completion(shell, helps, bin_dir, tmp_path, monkeypatch):
    (tmp_path / "here/folder").mkdir(parents=True)
    (tmp_path / "here/a.yaml").touch()
    monkeypatch.chdir(tmp_path / "here")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("PATH", f"{bin_dir}:{os.environ['PATH']}")
    wanted = {
        "drpc job st": {"start", "status"},
        "drpc deploy ": {"a.yaml", "folder"},
        "drpc status ": set(),
        "drpc execute job --format ": {"table", "csv", "json"},
        "drpc execute f --args-file ": {"a.yaml", "folder"},
        "drpc deploy --name ": set(),
        "drpc completion ": {"bash", "zsh", "fish"},
        "drpc-server --data-dir ": {"folder"},
    }
    for command, text in helps.items():
        wanted[f"{command} --"] = set(re.findall(r"^  (?:-\w,)?(--[\w-]+)", section(text, "Options"), re.M))
        if inner_commands(text):
            wanted[f"{command} "] = set(inner_commands(text))
    offered = [{word.rstrip("/=") for word in line.split()} for line in shell(list(wanted))]
    assert dict(zip(wanted, offered, strict=True)) == wanted
