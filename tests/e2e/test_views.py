"""--own-code, --by, short paths, the note on folded functions, and symd annotate."""
import json
import os
import re

import pytest

from support import corpus
from support.made_up import COMMIT, REGISTRY, RUST, MadeUp, mangled
from support.perf_data import Recording, parse_folded
from support.process import run
from support.recording import code_segment_of, record_shares, recording_of, without_problems

# A function, the file that it claims to be in, and how that is shown.
PLACES = [
    ("core::fmt::write", f"{RUST}/core/src/fmt/mod.rs", "std/core/src/fmt/mod.rs"),
    ("std::io::copy", f"{RUST}/std/src/io/copy.rs", "std/src/io/copy.rs"),
    ("alloc::fmt::format", "/usr/src/rustc-1.96.0/library/alloc/src/fmt.rs",
     "std/alloc/src/fmt.rs"),
    ("hashbrown::find", "/rust/deps/hashbrown-0.16.1/src/raw.rs", "hashbrown@0.16.1/src/raw.rs"),
    ("regex::exec", f"{REGISTRY}/regex-1.7.1/src/dfa.rs", "regex@1.7.1/src/dfa.rs"),
    ("sha_1::round", f"{REGISTRY}/sha-1-0.10.0-rc1/src/lib.rs", "sha-1@0.10.0-rc1/src/lib.rs"),
    ("syn::parse", "/usr/share/cargo/registry/syn-1.0.107/src/lib.rs", "syn@1.0.107/src/lib.rs"),
    ("hyper::poll", "/home/u/.cargo/git/checkouts/hyper-0123abcd/9f3e2a1/src/lib.rs",
     "hyper@9f3e2a1/src/lib.rs"),
    ("itoa::format", "/build/vendor/itoa/src/lib.rs", "itoa/src/lib.rs"),
    ("my_app::main", "/ci/checkout/src/main.rs", "src/main.rs"),
    ("my_lib::step", "/ci/checkout/registry/src/io/a.rs", "registry/src/io/a.rs"),
]


@pytest.fixture(scope="module")
def made_up(tmp_path_factory):
    """Ten samples in each place, called from my_app::main; and ten of regex alone."""
    program = MadeUp(tmp_path_factory.mktemp("made_up") / "app",
                     {name: path for name, path, _ in PLACES})
    return program.recording({**{f"my_app::main;{name}": 10 for name, _, _ in PLACES},
                              "regex::exec": 10})


@pytest.fixture(scope="module")
def shares(tmp_path_factory):
    return record_shares(tmp_path_factory.getbasetemp(), "shares-legacy")


def table(symd, *arguments):
    """Each row's label to its self and total share."""
    report = symd.run("perf", "--top=999", *arguments).stdout.split("\n\n")[1]
    return {label.removesuffix(" (inlined)"): (float(own), float(total)) for own, total, label in
            re.findall(r"^ *([\d.]+)% +([\d.]+)%  (.+?)(?:  .*)?$", report, re.M)}


def test_paths_are_short_unless_asked(symd, made_up):
    assert set(table(symd, *made_up, "--by=file")) == {short for _, _, short in PLACES}
    assert set(table(symd, *made_up, "--by=line", "--full-paths")) == {
        f"{path}:2" for _, path, _ in PLACES}
    graph = symd("perf", *made_up, "-f", "flamegraph")
    assert "\nregex@1.7.1/src/dfa.rs:2<" in graph and COMMIT not in graph


@pytest.mark.parametrize("names", ["full", "raw"])
def test_crates(symd, made_up, names):
    expected = {name.split("::")[0]: (8.3, 8.3) for name, _, _ in PLACES}
    assert table(symd, *made_up, "--by=crate", "--names", names) == {
        **expected, "regex": (16.7, 16.7), "my_app": (8.3, 91.7)}


def test_modules_and_threads(symd, made_up):
    assert table(symd, *made_up, "--by=module") == {"app": (100, 100)}
    assert "Thread\n100.0%  app (1)\n\n" in symd("perf", *made_up, "--by=thread")


@pytest.mark.parametrize("options, expected", [
    (["--own-code"], {"my_app::main": 90, "my_app::main;my_app::main": 10,
                      "my_app::main;my_lib::step": 10, "[outside own code]": 10}),
    (["--crate", "my-lib, regex"], {"my_lib::step": 10, "regex::exec": 20,
                                    "[outside own code]": 90}),
])
def test_own_code_keeps_every_sample(symd, made_up, options, expected):
    folded = parse_folded(symd("perf", *made_up, "-f", "folded", *options))
    assert folded == {f"app;{stack}": count for stack, count in expected.items()}


@pytest.mark.parametrize("options, status, message", [
    (["--crate=nope"], 1, "no sample is in a crate 'nope'"),
    (["--crate=nope,regex"], 0, "no sample is in a crate 'nope'"),
    (["--crate="], 2, "--crate takes"),
    (["--by=package"], 2, "--by takes"),
    (["--by=line", "-f", "folded"], 2, "--by groups the report"),
])
def test_bad_views(symd, made_up, options, status, message):
    assert message in symd.run("perf", *made_up, *options, status=status).stderr


def test_own_code_says_when_callers_are_missing(symd, tmp_path):
    flat = recording_of(corpus.build("twins"), tmp_path / "flat", {("plain",): 1})
    assert "record with -g" in symd.run("perf", "--own-code", *flat).stderr


def test_work_split_three_to_one(symd, shares):
    rows = table(symd, shares, "--own-code", "--by=function", "--names=short")
    assert rows["shares::parse"][1] / rows["shares::render"][1] == pytest.approx(3, rel=0.25)
    assert all(name.startswith(("shares::", "[outside")) for name in rows)
    assert rows["shares::main"][1] > 75  # the C library's malloc breaks some chains


def test_own_code_has_a_line_of_its_own_for_all_time(symd, shares):
    rows = table(symd, shares, "--own-code", "--by=line")
    assert [x for x in rows if not re.search(
        r"shares\.rs:[1-9]|^\[outside own code]|^shares::.* \(no line\)", x)] == []
    sorting, = (row for label, row in rows.items() if label.endswith("shares.rs:37"))
    assert sorting[0] == sorting[1] > 0


def test_annotate_and_own_code_agree_on_every_line(symd, shares):
    def weights(rows, column):
        return {row["line"]: row[column]["weight"] for row in rows if row[column]["weight"]}
    rows = json.loads(symd.run("perf", "--own-code", "--by=line", "-f", "json", shares).stdout)
    lines = json.loads(symd.run("annotate", "order", "-f", "json", shares).stdout)["lines"]
    assert weights(lines, "total") == weights(
        [row for row in rows["rows"] if row["function"].startswith("shares::order")], "total")


def test_an_inferred_caller_is_on_no_line(symd, tmp_path):
    """The leaf has no frame, so the chain skips the line that called it."""
    (tmp_path / "a.c").write_text(
        "__attribute__((noinline)) int leaf(int n) { return n * 3; }\n"
        "__attribute__((noinline)) int middle(int n) {\n"
        "    return leaf(n) + 1;\n"
        "}\n"
        "int main(int n) { return middle(n) + 1; }\n")
    program = tmp_path / "app"
    run("gcc", "-O1", "-g", "-fno-omit-frame-pointer", "-momit-leaf-frame-pointer", "-no-pie",
        tmp_path / "a.c", "-o", program)
    code = run("objdump", "-d", program).stdout
    after_call = re.search(r"(?:call|bl)\s.*<middle>\n *(\w+):", code)
    offset, address, size = code_segment_of(program)
    recording = Recording()
    recording.mmap(program, address, size, offset)
    recording.sample(corpus.symbols(program)["leaf"][0], int(after_call[1], 16))
    inputs = recording.save(tmp_path / "perf.data"), "--trust-paths"
    assert set(table(symd, "--own-code", "--by=line", *inputs)) == {
        "a.c:1", "middle (no line)", "a.c:5"}
    assert symd("annotate", "middle", *inputs).endswith(
        "Line\n        100.0%      -  (on no line): calls whose return address was not recorded\n")


def test_folded_functions_are_named(symd, tmp_path):
    stacks = {("first_twin", "main"): 3, ("plain", "main"): 1}
    folded = recording_of(corpus.build("twins-folded-lld"), tmp_path / "folded", stacks)
    assert re.search(r"folded into one\n 75.0%  (first|second)_twin\n +or (?!\1)\w+_twin\n\Z",
                     without_problems(symd("perf", *folded)))
    assert "folded" not in symd("perf", *folded, "--by=module")
    apart = recording_of(corpus.build("twins"), tmp_path / "apart", stacks)
    assert "folded" not in symd("perf", *apart)


def test_annotation_includes_inlined_callees(symd, shares):
    text = symd.run("annotate", "parse", shares).stdout
    lines = {code: float(own) for own, code in re.findall(r"([\d.]+)% +[\d.]+% +\d+ +(.*)", text)}
    assert lines["let body = stir(2 * PART);"] / lines["let header = stir(PART);"] == pytest.approx(
        2, rel=0.25)
    assert "17  fn parse() -> u64 {" in text and "21  }\n" in text and "render" not in text
    assert re.search(r"shares\.rs:12  shares::stir::\{closure\}\n +let step =", text)


@pytest.mark.parametrize("name", [
    "fetch", "fetch()", "app::Job<T>::fetch", "app::Job<T>::fetch<fn() -> u8> (inlined)",
    "app::Job<T>::fetch::{async_fn#0}<u8>"])
def test_an_async_function_is_known_by_its_closures(symd, tmp_path, name):
    body = "app::Job$LT$T$GT$::fetch::_$u7b$$u7b$closure$u7d$$u7d$"
    symbols = [mangled(x) for x in (body, body + "::_$u7b$$u7b$closure$u7d$$u7d$", "app::prefetch")]
    run("gcc", "-g", "-shared", "-xc", "-", "-o", tmp_path / "app",
        stdin="".join(f"int {symbol}(void) {{ return 1; }}\n" for symbol in symbols))
    inputs = recording_of(tmp_path / "app", tmp_path / "perf.data",
                          {(symbols[0],): 1, (symbols[1], symbols[0]): 2, (symbols[2],): 1})
    text = symd.run("annotate", name, *inputs).stdout
    assert text.startswith("app::Job::fetch and its closures: 75.0% self, 75.0% total")
    assert text.endswith(" 25.0%   75.0%      1\n 50.0%   50.0%      2\n")


def save(path, contents=b"// first\nfn second() {}\n"):
    path.parent.mkdir(parents=True)
    path.write_bytes(contents)


def test_source_map(symd, made_up, tmp_path):
    missing = symd.run("annotate", "main", *made_up)
    assert "(source not found)\n  8.3%   91.7%      2\n" in missing.stdout
    assert "/ci/checkout/src/main.rs" in missing.stderr and "--source-map" in missing.stderr
    save(tmp_path / "here/src/main.rs", b"\xef\xbb\xbf// first\r\n\tfn \x1b[2Jmain() {}\r\n")
    for old in ("/ci/checkout", "/ci/checkout/"):
        assert "  8.3%   91.7%      2      fn ?[2Jmain() {}\n" in symd(
            "annotate", "main", *made_up, "--source-map=/x=/y",
            f"--source-map={old}={tmp_path}/here")
    save(tmp_path / "short/src/main.rs", b"")
    assert "fewer lines" in symd.run("annotate", "main", *made_up,
                                     f"--source-map=/ci/checkout={tmp_path}/short").stderr


def test_source_in_cargo_and_rustup(symd, made_up):
    save(symd.home / ".cargo/registry/src/another-index/regex-1.7.1/src/dfa.rs")
    assert "fn second" in symd("annotate", "regex::exec", *made_up)
    rustlib = symd.home / ".rustup/toolchains/stable/lib/rustlib"
    save(rustlib / "src/rust/library/core/src/fmt/mod.rs")
    manifest = rustlib / "multirust-channel-manifest.toml"
    manifest.write_text('version = "1.90.0 (fedcba987 2025-09-14)"')
    other = symd.run("annotate", "fmt::write", *made_up)
    assert "fn second" not in other.stdout and "rustup component add rust-src" in other.stderr
    manifest.write_text(f'version = "1.95.0 ({COMMIT[:9]} 2026-04-14)"')
    assert "fn second" in symd("annotate", mangled("core::fmt::write"), *made_up)


def test_source_edited_since(symd, tmp_path):
    source = tmp_path / "edited.c"
    source.write_text("int edited(void) { return 1; }\n")
    run("gcc", "-g", "-shared", source, "-o", tmp_path / "app")
    inputs = recording_of(tmp_path / "app", tmp_path / "perf.data", {("edited",): 1})
    assert "100.0%  100.0%      1  int edited" in symd("annotate", "edited", *inputs)
    os.utime(source, (0, source.stat().st_mtime + 60))
    assert "changed after the recording" in symd.run("annotate", "edited", *inputs).stderr


@pytest.mark.parametrize("name, message", [
    ("exe", "come close: regex::exec"),
    ("absent", "no sampled function is called 'absent'"),
])
def test_unclear_function(symd, made_up, name, message):
    assert message in symd.run("annotate", name, *made_up, status=1).stderr
