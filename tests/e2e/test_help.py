"""Help texts and what is made from them, suggestions, colour and exit statuses."""
import os
import pty
import re
import shlex
import shutil
import subprocess
from collections import defaultdict

import pytest

from support import corpus, everyday
from support.perf_data import Recording
from support.process import TIMEOUT, run

OPTION = re.compile(r"^ {2,6}(?:-\S, )?(--[\w-]+)( [A-Z\[])?", re.M)


def help_texts(symd):
    names = re.findall(r"^  (?!help )([a-z]\S+)  +[A-Z]", symd("--help"), re.M)
    assert {"lookup", "perf", "cache", "c++filt"} <= set(names)
    return {name: symd("help", name) for name in names}


def bash_completions(prefix, *lines):
    """What each line offers. Its words are split at spaces; "" stands for an empty last word."""
    script = [f"source {shlex.quote(str(prefix / 'share/bash-completion/completions/symd'))}"]
    script += [f'COMP_WORDS=(symd {line}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); _symd; '
               'echo "${COMPREPLY[*]}"' for line in lines]
    result = run("bash", "-c", "\n".join(script))
    assert not result.stderr
    return [offer.split() for offer in result.stdout.splitlines()]


def test_every_command_has_help_an_example_and_a_version(installed):
    version = installed("--version").split()[1]
    for name, text in help_texts(installed).items():
        assert installed(name, "--help") == installed(name, "-h") == text
        assert re.search(r"\nExamples?:\n  .*symd ", text), name
        assert max(map(len, text.splitlines())) <= 100, name
        assert version in installed(name, "--version"), name


def test_an_option_means_the_same_in_every_command(installed):
    """But for -e, which is perf's event where there is a profile, and addr2line's program."""
    drop_ins = re.search(r"\nDrop-ins.*?\n\n", installed("--help"), re.S)[0].split()
    assert "addr2line" in drop_ins and "lookup" not in drop_ins
    spellings, meanings = defaultdict(set), defaultdict(set)
    for name, text in help_texts(installed).items():
        options = re.findall(r"^  (?:(-\w), )?(--[\w-]+)( [A-Z]+\b)?", text, re.M)
        for letter, flag, value in options * (name not in drop_ins):
            spellings[flag].add((letter, value))
            meanings[letter].add(flag)
        assert name in drop_ins or "json" not in text or "--json" in text, name
    assert [flag for flag, found in spellings.items() if len(found) > 1] == []
    assert {letter: flags for letter, flags in meanings.items() if letter and len(flags) > 1} == {
        "-e": {"--event", "--exe"}}


def test_json_and_p_are_short_for_the_same_options(installed, tmp_path):
    program = corpus.build("callers")
    data = everyday.recording_of(program, program).save(tmp_path / "perf.data")
    for words in ["perf", data], ["annotate", "true_caller", data], ["diff", data, data]:
        assert installed(*words, "--json", "-p", 1) == installed(*words, "-f", "json", "--pid", 1)


def test_every_option_and_value_that_is_offered_is_accepted(installed, prefix):
    """Options are taken in order, so reaching --help shows that the one before it was good."""
    for name, text in help_texts(installed).items():
        options = OPTION.findall(text)
        flags, *values = bash_completions(
            prefix, f"{name} --", *(f'{name} {flag} ""' for flag, _ in options))
        assert {flag for flag, _ in options} <= set(flags), name
        for (flag, takes_value), choices in zip(options, values):
            for value in [[each] for each in choices or ["1"]] if takes_value else [[]]:
                message = installed.run(name, flag, *value, "--help", status=None).stderr
                assert not (message if takes_value and choices else "not understood" in message)


def test_bash_completion(prefix):
    assert bash_completions(prefix, "d", "help ll", "cache g", "cache gc --max-a", "perf -f f",
                            "perf --names = s", "--v", 'perf ""') == [
        ["diff", "doctor", "demangle"], ["llvm-symbolizer", "llvm-addr2line"], ["gc"],
        ["--max-age"], ["flamegraph", "firefox", "folded"], ["short"], ["--version"], []]
    assert "bash" in bash_completions(prefix, "exec -- bas")[0]


def on_terminal(command, typed="", **options):
    """All that a program writes to a terminal."""
    ours, theirs = pty.openpty()
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, **options) as child:
        os.close(theirs)
        os.write(ours, typed.encode())
        output = b""
        try:
            while chunk := os.read(ours, 1 << 16):
                output += chunk
        except OSError:  # how a terminal says that its program has ended
            pass
        child.wait(TIMEOUT)
    os.close(ours)
    return output.decode(errors="replace")


def test_zsh_completion(installed, prefix, tmp_path):
    if not shutil.which("zsh"):
        pytest.skip("zsh is not installed")
    (tmp_path / "recording.data").touch()
    (tmp_path / ".zshrc").write_text(
        f"fpath=({prefix}/share/zsh/site-functions $fpath); autoload compinit; compinit -uD\n"
        'symd() { print -r -- "$*" >>completed }\n')
    cases = {"ann": "annotate", "help ver": "help verify", "cache rem": "cache remove",
             "perf -f fl": "perf -f flamegraph", "perf --names=sh": "perf --names=short",
             "perf --own-code rec": "perf --own-code recording.data", "--v": "--version"}
    cases.update({f"{name} --hel": f"{name} --help" for name in help_texts(installed)})
    shown = on_terminal(
        ["timeout", "--foreground", "-sKILL", str(TIMEOUT), "zsh", "-di"],
        "".join(f"symd {line}\t\n" for line in cases) + "exit\n", cwd=tmp_path,
        env={"PATH": os.environ["PATH"], "HOME": str(tmp_path), "TERM": "xterm"},
        start_new_session=True)
    assert (tmp_path / "completed").read_text().splitlines() == list(cases.values()), shown


def test_man_pages_are_sound_and_lose_no_word(installed, prefix):
    if not shutil.which("mandoc"):
        pytest.skip("mandoc is not installed")
    texts = {f"symd-{name}.1": text for name, text in help_texts(installed).items()}
    texts["symd.1"] = installed("--help")
    folder = prefix / "share/man/man1"
    assert sorted(os.listdir(folder)) == sorted(texts)
    faults = run("mandoc", "-Tlint", "-Wwarning", *texts, cwd=folder, status=None).stdout
    assert [line for line in faults.splitlines() if "missing date" not in line] == []
    for name, text in texts.items():
        page = re.sub(".\b", "", run("mandoc", "-Tascii", "-Owidth=999", folder / name).stdout)
        words = re.sub(r"^Usage:|^\S.*:$", "", text, flags=re.M).split()
        assert set(words) <= set(page.split()) and "EXIT STATUS" in page, name


@pytest.mark.parametrize("typed, meant", [
    ("lokup", "symd lookup"), ("pref", "symd perf"), ("DIFF", "symd diff"),
    ("symbolise", "symd symbolize"), ("help anotate", "symd annotate"),
    ("version", "symd --version"), ("cache lsit", "symd cache list"),
    ("perf --fromat=svg", "--format"), ("lookup --colour", "--color"),
    ("frobnicate", None), ("x" * 500, None), ("lookup --json=1", None)], ids=lambda x: str(x)[:20])
def test_suggestions(symd, typed, meant):
    result = symd.run(*typed.split(), status=2)
    assert not result.stdout
    assert re.findall(r"did you mean '(.*)'\?", result.stderr) == [meant] * bool(meant)


@pytest.mark.parametrize("environment, flags, is_coloured", [
    ({}, [], True), ({"NO_COLOR": ""}, [], True), ({"NO_COLOR": "1"}, [], False),
    ({"TERM": "dumb"}, [], False), ({"NO_COLOR": "1"}, ["--color=always"], True)])
def test_colour(installed, environment, flags, is_coloured):
    shown = on_terminal([installed.program, "lookup", *flags, corpus.build("gcc-dwarf5"), "main"],
                        env={**installed.env, "TERM": "xterm", **environment})
    assert "chain.c" in shown and ("\033[" in shown) == is_coloured


def test_exit_statuses(installed, tmp_path):
    """Status 3 is in the tests of diff, and 126 and 127 in those of exec."""
    program, recording = corpus.build("callers"), Recording()
    start = corpus.symbols(program)["main"][0]
    recording.mmap(program, 0x400000, 1 << 20, build_id=corpus.build_id(program))
    recording.sample(0x400000 + start)
    data = recording.save(tmp_path / "perf.data")
    uses = {  # the arguments, of which the input comes last
        "lookup": ["--", program], "addr2line": ["0", "-e", program], "perf": [data],
        "annotate": ["main", data], "diff": [data, data], "doctor": [program],
        "pack": ["-o", "-", data], "rustfilt": ["-i", data], "cache": ["add", program],
        "verify": [program], "llvm-symbolizer": ["0", "-e", program],
        "llvm-addr2line": ["0", "-e", program], "perf_to_profile": ["-o", "-", "-i", data],
        "where": ["--", program, "main"], "report": [data], "symbolize": ["-e", program],
        "demangle": [], "c++filt": [], "serve": ["--stdio"], "exec": ["--folder"]}
    # The status of record is its command's, and publish needs a server.
    assert set(uses) == set(help_texts(installed)) - {"record", "publish"}
    found = {}
    for name, arguments in uses.items():
        def status(*words, output=os.devnull):
            with open(output, "w") as sink:
                return subprocess.run(
                    [installed.program, name, *words], input=b"0\n", stdout=sink, cwd=tmp_path,
                    stderr=subprocess.DEVNULL, env=installed.env, timeout=TIMEOUT).returncode

        found[name] = [status(*arguments), status("--nonsense"),
                       status(*arguments, output="/dev/full")]
        if arguments and arguments[-1] in (program, data):
            found[name].append(status(*arguments[:-1], "absent"))
    imitators = ("addr2line", "llvm-addr2line", "llvm-symbolizer")
    assert found == {name: [0, 1 if name in imitators else 2, 1, 1][:len(found[name])]
                     for name in uses}
