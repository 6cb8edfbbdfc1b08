"""However a program's debug information is laid out, it gives the chains of the plain build."""
import fcntl
import shutil
from pathlib import Path

import pytest

from support import layouts
from support.chains import comparable, compare, parse_chains
from support.corpus import as_lines, build_id, section
from support.layouts import Reference, build, chains, entries, program, separate
from support.process import run


def check_in_place_and_cached(symd, reference, app, folder):
    """By path; and by build-id once the folder is gone, both with the index and without."""
    reference.check(app)
    identity = build_id(app)
    symd("cache", "add", app)
    shutil.rmtree(folder)
    assert "index" in entries(symd)[identity]["holds"]
    reference.check(identity)
    reference.check(identity, "--no-index")
    assert "all sound" in symd("cache", "check")
    return entries(symd)[identity]["holds"]


@pytest.mark.parametrize("compression", ["none", "zlib", "zlib-gnu", "zstd"])
def test_separate_debug_file(symd, tmp_path, compression):
    app = program(tmp_path / "build/app")
    reference = Reference(symd, app)
    debug = separate(app, app.with_name("symbols"), link=True)
    run("objcopy", f"--compress-debug-sections={compression}", debug)
    reference.check(debug)
    check_in_place_and_cached(symd, reference, app, app.parent)


def share_dwarf(folder, *flags, dwarf="-gdwarf-5"):
    apps = [build(folder / name, dwarf, f"-DSEED={seed}") for seed, name in enumerate("ab")]
    return apps, lambda: run("dwz", "-m", folder / "common.debug", *flags, *apps)


@pytest.mark.parametrize("dwarf", ["-gdwarf-4", "-gdwarf-5"])
@pytest.mark.parametrize("flags", [(), ("--relative",), ("--dwarf-5",)], ids=str)
def test_dwz(symd, tmp_path, dwarf, flags):
    (app, _), run_dwz = share_dwarf(tmp_path / "build", *flags, dwarf=dwarf)
    reference = Reference(symd, app)
    run_dwz()
    assert "dwz" in check_in_place_and_cached(symd, reference, app, tmp_path / "build")


def test_dwz_file_is_stored_once_and_outlives_its_own_entry(symd, tmp_path):
    apps, run_dwz = share_dwarf(tmp_path / "build")
    reference = Reference(symd, apps[0])
    run_dwz()
    symd("cache", "add", *apps)
    shutil.rmtree(tmp_path / "build")
    assert len({path.stat().st_ino for path in symd.cache.glob("*/dwz")}) == 1
    symd("cache", "remove", "common.debug")
    reference.check(reference.id, "--no-index")


def test_missing_dwz_file_is_told_and_can_come_later(symd, tmp_path):
    (app, _), run_dwz = share_dwarf(tmp_path / "build")
    reference = Reference(symd, app)
    run_dwz()
    common = shutil.move(tmp_path / "build/common.debug", tmp_path / "elsewhere")
    program(tmp_path / "build/common.debug")  # another file in its place
    answers, warnings = reference.ask(app)
    assert "common.debug" in warnings and "dwz" in warnings
    for ours, right in zip(answers, reference.chains):
        assert ours[-1]["linkage_name"].startswith(right[-1]["linkage_name"])
    assert "dwz" in symd.run("cache", "add", app).stderr
    assert "index" not in entries(symd)[reference.id]["holds"]
    symd("cache", "add", common)
    reference.check(reference.id)


@pytest.mark.parametrize("compiler, dwarf, packer", [
    ("g++", 4, None), ("g++", 5, None), ("clang++", 4, None), ("clang++", 5, None),
    ("g++", 4, "dwp"), ("g++", 5, "llvm-dwp-19"), ("clang++", 4, "llvm-dwp-19"),
    ("clang++", 5, "llvm-dwp-19")])
def test_split_dwarf(symd, tmp_path, compiler, dwarf, packer):
    reference = Reference(symd, build(tmp_path / "plain", f"-gdwarf-{dwarf}", compiler=compiler))
    folder = tmp_path / "split"
    app = build(folder, f"-gdwarf-{dwarf}", "-gsplit-dwarf", compiler=compiler)
    if packer:
        parts = list(folder.glob("*.dwo"))
        run(packer, "-o", folder / "app.dwp", *parts)
        for part in parts:
            part.unlink()
    assert ("dwp" if packer else "dwo") in check_in_place_and_cached(symd, reference, app, folder)


def test_split_files_move_with_the_program_and_stale_ones_are_refused(symd, tmp_path):
    reference = Reference(symd, build(tmp_path / "plain"))
    build(tmp_path / "before", "-gsplit-dwarf")
    app = (tmp_path / "before").rename(tmp_path / "after") / "app"
    reference.check(app)

    build(tmp_path / "before", "-gsplit-dwarf", "-O1")  # the recorded paths now hold others
    reference.check(app)
    saved = shutil.move(app.with_name("audit.dwo"), tmp_path)
    answers, warnings = reference.ask(app)
    assert "audit.dwo" in warnings
    for ours, right in zip(answers, reference.chains):
        assert ours == right or (len(ours) == 1 and ours[0]["line"] == right[0]["line"])

    run("strip", "-g", app, "-o", tmp_path / "symbols")
    symd("cache", "add", tmp_path / "symbols")
    assert "audit.dwo" in symd.run("cache", "add", app).stderr
    symd("cache", "check")
    shutil.rmtree(app.parent)
    symd("cache", "add", saved)
    reference.check(build_id(next(symd.cache.glob("*/debuginfo"))))
    assert "no stored program is missing" in symd.run("cache", "add", saved, status=1).stderr
    next(symd.cache.glob("*/*.dwo")).unlink()
    assert "cache remove" in symd.run("cache", "check", status=1).stderr


@pytest.fixture
def rust_program(tmp_path_factory, worker_id):
    shared = tmp_path_factory.getbasetemp()
    if worker_id != "master":
        shared = shared.parent

    def copy(folder, split, lto):
        """Each is built once and moved, so that the paths in its DWARF lead nowhere."""
        kept = shared / f"rust-{split}-{lto}"
        with open(f"{kept}.lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not kept.exists():
                layouts.build_rust(folder, f"-Csplit-debuginfo={split}",
                                   *[f"-Clto={lto}"] * bool(lto))
                folder.rename(kept)
        return shutil.copytree(kept, folder.with_suffix(".copy")) / "app"
    return copy


@pytest.mark.parametrize("split, lto", [("packed", None), ("unpacked", None), ("packed", "fat")])
def test_rust_resolves_after_its_folder_is_deleted(symd, tmp_path, rust_program, split, lto):
    ours = "3app(4main|5total)|5tally"
    plain = Reference(symd, rust_program(tmp_path / "plain", "off", lto), ours)
    app = rust_program(tmp_path / "target", split, lto)
    plain.addresses = layouts.code_addresses(app, ours)
    holds = check_in_place_and_cached(symd, plain, app, app.parent)
    assert ("dwp" if split == "packed" else "dwo") in holds


def test_mini_debug_info(symd, tmp_path):
    app = program(tmp_path / "build/app")
    reference = Reference(symd, app)
    full = Path(shutil.copy(app, tmp_path / "full"))
    mini = separate(app, tmp_path / "mini")
    run("objcopy", "--strip-debug", mini)
    run("xz", mini)
    run("objcopy", f"--add-section=.gnu_debugdata={mini}.xz", app)
    run("objcopy", "--strip-debug", full, tmp_path / "symbols")
    names_only = chains(symd, tmp_path / "symbols", reference.addresses)
    assert all(chain[0]["function"] for chain in names_only)

    assert chains(symd, app, reference.addresses) == names_only
    symd("cache", "add", app)
    assert chains(symd, reference.id, reference.addresses) == names_only
    symd("cache", "add", full)
    reference.check(app)


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
@pytest.mark.parametrize("kind", ["object", "module", "module and debug file"])
def test_relocatable_files(symd, tmp_path, compiler, kind):
    app = build(tmp_path / "plain", compiler=compiler)
    objects = layouts.compile_units(tmp_path / "build", compiler=compiler)
    module = objects[1]
    if kind != "object":
        module = tmp_path / "build/ledger.ko"
        run("ld", "-r", "--build-id", "-o", module, *objects)
    offsets = layouts.functions(module)
    if kind == "module and debug file":
        run("objcopy", "--only-keep-debug", "--compress-debug-sections", module, f"{module}.debug")
        run("objcopy", "--strip-debug", f"--add-gnu-debuglink={module}.debug", module)

    def check(name):
        for word, place in (("audit", ".text"), ("reopen", ".init.text")):
            (symbol, (start, size)), = (item for item in offsets.items()
                                        if word in item[0] and "cold" not in item[0])
            linked = layouts.functions(app)[symbol][0]
            assert (chains(symd, name, range(start, start + size), "-j", place)
                    == chains(symd, app, range(linked, linked + size)))

    check(module)
    if kind != "object":
        run("xz", "--keep", module)
        symd("cache", "add", f"{module}.xz", *module.parent.glob("*.debug"))
        identity = build_id(module)
        shutil.rmtree(module.parent)
        check(identity)


@pytest.mark.parametrize("machine", ["aarch64", "arm", "i386", "powerpc64", "riscv64"])
def test_relocations_of_other_machines(symd, tmp_path, machine):
    """LLVM reads the linked DWARF 4 build, since lld 14 knows not all of DWARF 5's relocations."""
    old, new = (layouts.compile_units(tmp_path / dwarf, f"--target={machine}-linux-gnu", dwarf,
                                      compiler="clang-19")[1]
                for dwarf in ("-gdwarf-4", "-gdwarf-5"))
    run("ld.lld", old, "-e0", "--no-relax", "--section-start=.init.text=0x900000", "-o",
        tmp_path / "linked")
    offsets = range(0, section(old, ".init.text")[2], 4)
    expected = parse_chains(run("llvm-addr2line-19", "-afi", "-e", tmp_path / "linked",
                                stdin=as_lines(0x900000 + at for at in offsets)).stdout)
    assert max(map(len, expected)) >= 4
    for path in (old, new):
        ours = parse_chains(symd("addr2line", "-afi", "-j", ".init.text", "-e", path,
                                 stdin=as_lines(offsets)))
        assert list(map(comparable, ours)) == list(map(comparable, expected))
        assert all("reopen" in chain[-1].function for chain in ours)


@pytest.mark.parametrize("style, size", [("0x0123456789abcdef", 8), ("md5", 16), ("sha1", 20)])
def test_build_id_lengths(symd, tmp_path, style, size):
    app = build(tmp_path / "build", build_id=style)
    reference = Reference(symd, app)
    assert len(reference.id) == 2 * size
    separate(app, tmp_path / f"debug/.build-id/{reference.id[:2]}/{reference.id[2:]}.debug")
    reference.check(app, "--debug-dir", tmp_path / "debug")
    symd("cache", "add", app, tmp_path / "debug")
    reference.check(reference.id.upper())


def test_no_build_id(symd, tmp_path):
    app = build(tmp_path / "build", build_id="none")
    addresses = layouts.code_addresses(app)
    expected = chains(symd, app, addresses)
    assert layouts.has_lines(expected)
    assert "--build-id" in symd.run("cache", "add", app, status=1).stderr
    assert entries(symd) == {}

    debug = separate(app, app.with_name("app.debug"), link=True)
    assert chains(symd, app, addresses) == expected
    other = build(tmp_path / "other", "-DSEED=2", build_id="none")
    separate(other, debug)
    result = symd.run("lookup", "--json", app, stdin=as_lines(addresses))
    assert "CRC" in result.stderr
    assert not layouts.has_lines(layouts.parse_frames(result.stdout))


def test_a_reused_build_id_never_gives_another_programs_answers(symd, tmp_path):
    first = build(tmp_path / "first", build_id="0x1122334455667788")
    second = build(tmp_path / "second", "-O3", build_id="0x1122334455667788")
    reference = Reference(symd, second)
    symd("cache", "add", first)
    reference.check(second)
    assert "cache remove" in symd.run("cache", "add", second, status=1).stderr
    run("strip", second)
    answers, warnings = reference.ask(second)
    assert "the code is not" in warnings and not layouts.has_lines(answers)


def test_debians_libc_resolves_from_its_stripped_path(symd):
    libc = Path(run("gcc", "-print-file-name=libc.so.6").stdout.strip()).resolve()
    identity = build_id(libc)
    debug = Path(f"/usr/lib/debug/.build-id/{identity[:2]}/{identity[2:]}.debug")
    if not debug.exists():
        pytest.skip("libc6-dbg is not installed")
    start, _, size = section(libc, ".text")
    addresses = as_lines(range(start, start + size, size // 500))
    ours = parse_chains(symd("addr2line", "-afi", "-e", libc, stdin=addresses))
    gnu, llvm = (parse_chains(run(tool, "-afi", "-e", debug, stdin=addresses).stdout)
                 for tool in ("addr2line", "llvm-addr2line"))
    assert sum(chain[0].line > 0 for chain in ours) > 450
    # GNU's repeats a relative directory, so compare only the files' own names.
    ours, gnu, llvm = ([[frame._replace(file=Path(frame.file).name) for frame in chain]
                        for chain in answers] for answers in (ours, gnu, llvm))
    agreement = compare(ours, gnu, llvm)
    assert agreement.agreed > 300
    # Padding, which the others give the line before it, is in no function for LLVM either.
    assert [i for i in agreement.differing if ours[i][0].line or llvm[i][0].function != "??"] == []
