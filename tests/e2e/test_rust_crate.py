"""The Rust crate, built away from the checkout against the installed library."""
import os
import re
import shutil
from collections import Counter

import pytest

from support import ROOT
from support.process import run
from support.recording import record_shares

CRATE = ROOT / "symd/rust"


@pytest.fixture(scope="module")
def cargo(prefix, tmp_path_factory):
    folder = tmp_path_factory.mktemp("crate")
    shutil.copytree(CRATE, folder / "symd", ignore=shutil.ignore_patterns("target"))
    [description] = prefix.rglob("symd.pc")
    (folder / "symd.pc").write_text(description.read_text().replace("/usr/local", str(prefix)))
    env = {**os.environ, "PKG_CONFIG_PATH": str(folder), "SYMD_CACHE": str(folder / "cache"),
           "LD_LIBRARY_PATH": str(description.parent.parent), "CARGO_INCREMENTAL": "0",
           "RUSTC_BOOTSTRAP": "1"}  # so that misuse must fail to compile with the stated error
    return lambda command, *arguments, **options: run(
        "cargo", command, "--offline", *arguments, cwd=folder / "symd", env=env, timeout=600,
        **options)


def test_its_own_tests_and_doc_tests_pass(cargo):
    counts = re.findall(r"test result: ok\. (\d+) passed", cargo("test").stdout)
    assert sum(map(int, counts)) >= 16


def test_its_example_converts_a_recording(cargo, installed, tmp_path_factory):
    def weights(text):
        sums = Counter()
        for line in text.replace("; ", ", ").splitlines():  # folded stacks respell [u8; 4]
            stack, _, weight = line.rpartition(" ")
            sums[stack.replace(" ", "_")] += int(weight)
        return sums

    recording = record_shares(tmp_path_factory.getbasetemp(), "shares-legacy")
    ours = weights(cargo("run", "--example", "folded", recording).stdout)
    result = installed.run("perf", "-f", "folded", "--weight", "period", recording)
    assert ours == weights(result.stdout)
    # A stray sample in a stripped library brings this warning, and nothing else may be said.
    assert all(line.startswith("symd: unresolved: ") for line in result.stderr.splitlines())
    assert len(ours) > 3


def test_its_declarations_are_those_of_the_headers(tmp_path):
    """Each language prints where every field lies, and the value of every constant."""
    source = (CRATE / "src/sys.rs").read_text()
    fields = [(name, field) for name, body in re.findall(r"struct (\w+) \{(.*?)\}", source, re.S)
              for field in re.findall(r"pub (\w+):", body)]
    constants = re.findall(r"pub const (\w+)", source)
    assert len(fields) > 100 and constants
    (tmp_path / "layout.c").write_text(
        "#include <stdio.h>\n#include <symd/profile.h>\n#include <symd/space.h>\nint main() {"
        + "".join(f'printf("{name}.{field} %zu %zu\\n", offsetof(struct {name}, {field}), '
                  f"sizeof ((struct {name} *)0)->{field});" for name, field in fields)
        + "".join(f'printf("{name} %u\\n", {name});' for name in constants) + "}")
    (tmp_path / "layout.rs").write_text(
        source + "fn size<S, F>(_: fn(&S) -> &F) -> usize { size_of::<F>() }\nfn main() {"
        + "".join(f'println!("{name}.{field} {{}} {{}}", std::mem::offset_of!({name}, {field}), '
                  f"size(|it: &{name}| &it.{field}));" for name, field in fields)
        + "".join(f'println!("{name} {{{name}}}");' for name in constants) + "}")
    run("cc", "-I", ROOT / "include", "layout.c", "-o", "c", cwd=tmp_path)
    run("rustc", "--edition=2024", "layout.rs", "-o", "rust", cwd=tmp_path)
    assert run(tmp_path / "rust").stdout == run(tmp_path / "c").stdout
