"""What a release stored opens in the current tree, and what it offered is still there."""
import json
import re
import shutil

import pytest

from support import BUILD, CORPUS, ROOT, corpus, releases, traces
from support import perf_data as data
from support.perf_data import Recording, named_code, parse_folded
from support.process import Symd, run
from support.recording import code_segment_of
from support.service import fetch, serving, symbolize

each_release = pytest.mark.parametrize("commit", releases.commits())


@pytest.fixture
def writer(commit, tmp_path):
    (tmp_path / "writer").mkdir()
    return Symd(releases.program(commit), tmp_path / "writer")


def build(folder, *words):
    folder.mkdir()
    run("gcc", "-O2", "-g", "-Wl,--build-id", *words, "-o", "app", cwd=folder)
    return folder / "app"


@each_release
def test_a_cache_opens(symd, writer, tmp_path):
    program = build(tmp_path / "build", "-gsplit-dwarf", *(CORPUS / "c").glob("*.c"))
    build_id, probe = corpus.build_id(program), hex(corpus.symbols(program)["probe"][0])
    writer("cache", "add", program, env={"SYMD_CACHE": symd.cache})
    shutil.rmtree(program.parent)

    def chain():
        return re.findall(r"(\w+) at .*chain\.c:(\d+)", symd("lookup", build_id, probe))

    expected = [(name, str(corpus.mark("c/chain.c", name)))
                for name in ("innermost", "middle", "outer")]
    assert chain() == expected
    # This is all that is left to a release whose index has another version.
    (symd.cache / build_id / "index").unlink()
    assert chain() == expected
    symd("cache", "add", corpus.build("gcc-dwarf5"))
    assert build_id in symd("cache", "list")


@each_release
def test_its_cache_reads_a_panic(symd, writer):
    writer("cache", "add", corpus.build("orders"), env={"SYMD_CACHE": symd.cache})
    answer = symd.run("symbolize", stdin=traces.printed("orders", 0)).stdout
    line = corpus.mark("traces/orders.rs", "price")
    assert re.search(rf"orders::price\n.*orders.rs:{line}:", answer)


def recording_of_every_part(program, folder):
    """Its stacks need an index, unwind tables, a call instruction, a perf map and kallsyms."""
    text, kernel_id = 0xffffffffa3000000, "ab" * 20
    kallsyms = folder / "[kernel.kallsyms]" / kernel_id / "kallsyms"
    kallsyms.parent.mkdir(parents=True)
    kallsyms.write_text(f"{text:x} T _text\n{text + 16:x} T do_work\n{text + 32:x} T _etext\n")
    recording = Recording()
    recording.list_build_id("[kernel.kallsyms]", kernel_id, data.KERNEL)
    recording.kernel_mmap("[kernel.kallsyms]_text", text, 32, text)
    [jitted], perf_map = named_code(recording, folder, "jitted")
    recording.sample(text + 20, mode=data.KERNEL)

    base = 0x100000
    offset, address, size = code_segment_of(program)
    recording.mmap(program, base + address, size, offset, build_id=corpus.build_id(program))
    code = run("objdump", "-d", "--no-show-raw-insn", program).stdout
    after_call = int(re.search(r"(?:call|bl)\s+\w+ <realigned>\n *(\w+):", code)[1], 16)
    # spin has no frame, so the chain of frame pointers passes over realigned, which called it.
    recording.sample(base + corpus.symbols(program)["spin"][0] + 2, base + after_call, jitted)
    return recording.save(folder / "perf.data"), perf_map, kallsyms


@each_release
def test_a_pack_opens(symd, writer, tmp_path):
    program = build(tmp_path / "build", "-fno-omit-frame-pointer", CORPUS / "perf/callers.c")
    writer("pack", *recording_of_every_part(program, program.parent), "-o", tmp_path / "pack")
    shutil.rmtree(program.parent)
    stacks = parse_folded(symd("perf", "-f", "folded", tmp_path / "pack"))
    assert stacks == {"app;jitted;recurse;realigned;spin": 1, "app;do_work": 1}
    assert "callers.c:" in symd("perf", "--by", "line", tmp_path / "pack")


def exported():
    listing = run("nm", "-Dj", "--defined-only", BUILD / "release/symd/library/libsymd.so").stdout
    return sorted(name for name in listing.split() if "@" in name)


def test_the_exported_symbols_are_the_recorded_ones():
    assert exported() == (ROOT / "tests/exports.txt").read_text().split()


@each_release
def test_a_symbol_version_keeps_its_functions_and_gains_none(commit):
    # With one @, a function is kept for old programs although a later version is the default.
    then = set(releases.read(commit, "tests/exports.txt").replace("@@", "@").split())
    now = {name.replace("@@", "@") for name in exported()}
    versions = {name.split("@")[1] for name in then}
    assert then and {name for name in now if name.split("@")[1] in versions} == then


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    """A program, an address in it, and the inputs of a recording of it."""
    program = build(tmp_path_factory.mktemp("sample") / "build", "-fno-omit-frame-pointer",
                    CORPUS / "perf/callers.c")
    return (program, corpus.symbols(program)["spin"][0],
            recording_of_every_part(program, program.parent))


@each_release
def test_a_program_that_was_built_against_it_runs(commit, writer, sample, tmp_path):
    old, (program, address, inputs) = releases.tree(commit), sample
    manual = re.search(r"```c\n(.*?)```", (old / "docs/library.md").read_text(), re.S)[1]
    converter = (old / "examples/perf_to_csv.c").read_text()
    folders = old / "build/symd/library", BUILD / "release/symd/library"
    for source, arguments in (manual, [program, hex(address)]), (converter, inputs):
        client = tmp_path / "client"
        run("gcc", "-xc", "-", f"-I{old}/include", f"-L{folders[0]}", "-lsymd", "-o", client,
            stdin=source)
        outputs = []
        for folder in folders:
            env = {"LD_LIBRARY_PATH": folder, "LD_BIND_NOW": 1}
            assert f"=> {folder}/libsymd.so" in writer(client, program="ldd", env=env)
            outputs.append(writer.run(*arguments, program=client, env=env).stdout)
        assert "spin" in outputs[0] and outputs[1] == outputs[0]


@each_release
def test_offsets_constants_and_prototypes_stay(commit, tmp_path):
    old = releases.tree(commit) / "include"
    headers = sorted((old / "symd").iterdir())
    code = re.sub(r"/\*.*?\*/|^#.*?$", "", "".join(path.read_text() for path in headers),
                  flags=re.S | re.M)
    facts = [name for body in re.findall(r"enum\s*\w*\s*{(.*?)}", code, re.S)
             for name in re.findall(r"^\s*(SYMD_\w+)", body, re.M)]
    for name, body in re.findall(r"(struct symd_\w+) {(.*?)\n};", code, re.S):
        for declaration in body.split(";")[:-1]:
            member = re.search(r"\(\*(\w+)\)|(\w+)(\[.*\])?$", declaration)
            member = member[1] or member[2]
            facts += f"offsetof({name}, {member})", f"sizeof((({name} *)0)->{member})"
    facts.append("sizeof(struct symd_error)")  # the caller's, and without a size of its own
    prototypes = re.findall(r"^(?!typedef)\w[^;{}()]*\bsymd_\w+\([^;]*;", code, re.M)
    assert len(facts) > 100 and len(prototypes) > 20
    source = "\n".join([
        "#include <stddef.h>\n#include <stdio.h>",
        *(f"#include <symd/{path.name}>" for path in headers), *prototypes, "int main(void) {",
        *(f'printf("{fact} %ld\\n", (long){fact});' for fact in facts), "}"])

    def values(folder):
        run("gcc", "-xc", "-", f"-I{folder}", "-o", tmp_path / "facts", stdin=source)
        return run(tmp_path / "facts").stdout.splitlines()

    assert values(ROOT / "include") == values(old)


@each_release
@pytest.mark.parametrize("build_folder", ["release"], indirect=True)
def test_every_command_and_flag_is_still_taken(symd, writer):
    """Options are read in order, so a last --help succeeds only after good ones."""
    def takes(program, *words):
        ending = [] if words == ("exec", "--folder") else ["--help"]  # that stands alone
        return program.run(*words, *ending, status=None, stdin="").returncode == 0

    tried = 0
    for command in re.findall(r"^  (?!help )([a-z]\S+)  +[A-Z]", writer("--help"), re.M):
        text = writer("help", command)
        assert takes(symd, command)
        for flags, value, rest in re.findall(
                r"^ {2,6}(-[\w-]+(?:, -[\w-]+)*)( [A-Z\[]\S*)?(.*)", text, re.M):
            listed = re.search(r"[\w-]+(, [\w-]+)* or [\w-]+", re.sub(r" \(.*?\)", "", rest))
            choices = re.split(", | or ", listed[0]) if listed else []
            for flag in flags.split(", "):
                trials = [[command, flag, choice] for choice in choices if value]
                guesses = ([command, flag, *[guess] * bool(value)]
                           for guess in ("1", "1,2", "1d", "a=b", "short", "elf64-x86-64"))
                for words in [words for words in trials if takes(writer, *words)] or [
                        next(words for words in guesses if takes(writer, *words))]:
                    assert takes(symd, *words), words
                    tried += 1
    assert tried > 200 and not takes(symd, "perf", "--absent") and not takes(symd, "perf", "-fa")


def fields(value, path=""):
    """The path and type of each."""
    if isinstance(value, dict):
        return {field for key in value for field in fields(value[key], f"{path}.{key}")}
    if isinstance(value, list):
        return {field for item in value for field in fields(item, f"{path}[]")}
    return {(path, "float" if type(value) is int else type(value).__name__)}


@each_release
def test_every_field_of_json_is_still_there(symd, writer, sample):
    program, address, inputs = sample
    requests = [symbolize(program, [address, 1], id=1), symbolize(program, [address], details=True),
                {"op": "demangle", "symbols": ["_ZN3app4mainE"]}, {"op": "stats"}, {"op": "absent"}]
    lines = "".join(json.dumps(request) + "\n" for request in requests)
    for tool in symd, writer:
        tool("cache", "add", program)
    for words in (["lookup", "--json", program, hex(address), "0x1"], ["perf", "--stats", *inputs],
                  ["diff", "-f", "json", inputs[0], inputs[0]], ["doctor", "--json", *inputs],
                  ["cache", "list", "--json"], ["serve", "--stdio"],
                  ["llvm-symbolizer", "--output-style=JSON", "-e", program, hex(address)]):
        outputs = [tool.run(*words, stdin=lines, status=None).stdout for tool in (writer, symd)]
        then, now = (fields(json.loads("[" + re.sub(r"}\n{", "},{", text) + "]"))
                     for text in outputs)
        assert len(then) > 4 and then - now == set(), words


@each_release
def test_every_route_still_answers(symd, writer, sample):
    program, address, _ = sample
    build_id = corpus.build_id(program)
    request = {"op": "symbolize", "module": {"build_id": build_id}, "addresses": [address]}
    job = {"jobs": [{"memoryMap": [["app", "0" * 33]], "stacks": [[[0, address]]]}]}
    routes = {"/v1/batch": request, "/symbolicate/v5": job, "/healthz": None, "/metrics": None,
              **{f"/buildid/{build_id}/{part}": None
                 for part in ("executable", "debuginfo", "section/.text")}}

    def offers(tool):
        tool("cache", "add", program)
        with serving([tool.program, "serve"], tool.env) as server:
            for route, body in routes.items():
                response, reply = fetch(server.port, route, body and json.dumps(body).encode())
                assert response.status == 200, route
                yield from fields(json.loads(reply), route) if body else []
                yield from re.findall(rb"^symd_\w+", reply, re.M) if route == "/metrics" else []

    then = set(offers(writer))
    assert len(then) > 20 and then - set(offers(symd)) == set()
