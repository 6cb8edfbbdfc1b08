"""symd pack: the same profile on a machine that has nothing, and packs as untrusted input."""
import random
import shutil

import pytest

from support import CORPUS, corpus, pack
from support import perf_data as data
from support.perf_data import Recording, named_code, parse_folded
from support.process import run
from support.recording import Perf, code_segment_of, without_problems

TEXT = 0xffffffffa3000000
BUILD_ID = "ab" * 20

# The flags of the compiler, of perf and of the program, and a part of a stack that must be there.
CASES = {
    "repaired": ([], ["-g"], ["copy"], ";main;directly;true_caller;"),
    "compressed": (["-gsplit-dwarf"], ["-g", "-z"], [], ";main;recurse;"),
    "pipe": (["-Wl,--build-id=none"], ["-g"], ["copy"], ";main;directly;true_caller;"),
    "threads": (["-fPIC", "-fno-plt", "-Wa,-mrelax-relocations=no", "-Wl,--no-relax"],
                ["-g", "--threads"], ["copy"], ";main;directly;true_caller;"),
    "dumps": (["-fomit-frame-pointer"], ["--call-graph", "dwarf", "-m", "8M"], [],
              ";main;recurse;"),
    "debug-frame": (["-fomit-frame-pointer", "-fno-asynchronous-unwind-tables"],
                    ["--call-graph", "dwarf", "-m", "8M", "-z"], [], ";main;recurse;"),
}


@pytest.fixture(scope="module")
def perf(tmp_path_factory):
    return Perf(tmp_path_factory.mktemp("home"))


def build(folder, *flags):
    folder.mkdir()
    run("gcc", "-O2", "-g", "-fno-omit-frame-pointer", "-Wl,--build-id", *flags,
        CORPUS / "perf/callers.c", "-o", "app", cwd=folder)
    return folder / "app"


def folded(symd, *arguments, **options):
    return parse_folded(symd.run("perf", "-f", "folded", *arguments, **options).stdout)


def outputs(symd, path, **options):
    return [without_problems(symd.run("perf", *flags, path, **options).stdout)
            for flags in (["-f", "script"], ["--stats"], ["--no-repair", "--time=+0.1,"])]


@pytest.mark.parametrize("build_folder, case", [
    *(("release", case) for case in CASES), ("sanitize", "pipe"), ("sanitize", "debug-frame"),
], indirect=["build_folder"])
def test_a_pack_gives_the_same_result_once_the_program_is_gone(symd, perf, tmp_path, case):
    flags, options, arguments, part = CASES[case]
    program, recording = build(tmp_path / "build", *flags), tmp_path / "perf.data"
    piped = b""
    if case == "pipe":
        piped = perf.run(*perf.record_command("-o", "-", *options, program, *arguments),
                         stdin=b"").stdout
        recording.write_bytes(piped)
    else:
        perf.record(recording, *options, program, *arguments)
    expected = outputs(symd, recording)
    listing = symd.run("pack", "-" if piped else recording, "-o", tmp_path / "pack", stdin=piped)
    assert f"names and lines  {program}\n" in listing.stdout.decode()
    shutil.rmtree(program.parent)
    assert outputs(symd, tmp_path / "pack") == expected
    assert any(part in stack for stack in folded(symd, tmp_path / "pack"))
    assert not symd.cache.exists()


def recording_of(program, function="main"):
    recording = Recording()
    offset, address, size = code_segment_of(program)
    recording.comm("app")
    recording.mmap(program, 0x10000 + address, size, offset, build_id=corpus.build_id(program))
    recording.sample(0x10000 + corpus.symbols(program)[function][0])
    return recording.save(program.parent.parent / "perf.data")


def test_every_event_can_be_chosen_later(symd, tmp_path):
    program = build(tmp_path / "build")
    recording = Recording(events=("cycles", "page-faults"))
    [jitted], perf_map = named_code(recording, tmp_path, "jitted")
    offset, address, size = code_segment_of(program)
    recording.mmap(program, 0x100000 + address, size, offset, build_id=corpus.build_id(program))
    recording.sample(jitted)
    recording.sample(0x100000 + corpus.symbols(program)["main"][0], event=1)
    symd.run("pack", recording.save(tmp_path / "perf.data"), perf_map, "-o", tmp_path / "pack")
    shutil.rmtree(program.parent)
    assert folded(symd, tmp_path / "pack", "--event", "page-faults") == {"app;main": 1}
    assert folded(symd, tmp_path / "pack", "--event", "cycles") == {"app;jitted": 1}


def test_binaries_go_in_only_when_asked_for(symd, tmp_path):
    program = build(tmp_path / "build", "-gsplit-dwarf", "-dumpdir", "long" * 30)
    recording, build_id = recording_of(program), corpus.build_id(program)
    expected = symd("lookup", program, "main")
    assert "whole file" not in symd("pack", recording, "-o", tmp_path / "small")
    assert symd("pack", recording, "--binaries", "-o", tmp_path / "large").count("whole file") == 2
    for name, count in ("small", 0), ("large", 2):
        run("tar", "--zstd", "-xf", name, f"--one-top-level={name}.d", cwd=tmp_path)
        files = [x.read_bytes() for x in (tmp_path / f"{name}.d").rglob("*") if x.is_file()]
        assert sum(x.startswith(b"\x7fELF") for x in files) == count
        assert recording.read_bytes() in files
    shutil.rmtree(program.parent)
    for _ in range(2):  # the second time, the cache has a receipt
        assert symd("perf", "-f", "folded", tmp_path / "large") == "app;main 1\n"
    assert symd("lookup", build_id, "main") == expected
    symd("pack", recording, "--binaries", "-o", tmp_path / "from-cache")
    other = {"SYMD_CACHE": tmp_path / "other"}
    symd("cache", "add", tmp_path / "from-cache", env=other)
    assert symd("lookup", build_id, "main", env=other) == expected


def test_what_the_maker_lacked_is_told_or_made_good(symd, tmp_path):
    program = build(tmp_path / "build", "-gsplit-dwarf")
    recording = recording_of(program)
    next(program.parent.glob("*.dwo")).unlink()
    assert "split DWARF" in symd.run("pack", recording, "-o", tmp_path / "split").stderr
    assert "when it was made" in symd.run("perf", tmp_path / "split").stderr

    full = shutil.copy(program, tmp_path / "full")
    run("strip", program)
    assert "stripped" in symd.run("pack", recording, "-o", tmp_path / "stripped").stderr
    program.unlink()
    assert "unresolved: app" in symd.run("pack", recording, "-o", tmp_path / "none").stderr
    for name in "stripped", "none":
        env = {"SYMD_CACHE": tmp_path / f"{name}.cache"}
        assert "unresolved: app" in symd.run("perf", tmp_path / name, env=env).stderr
        assert folded(symd, tmp_path / name, full, env=env) == {"app;main": 1}


def test_lists_of_symbols_keep_only_what_was_sampled(symd, tmp_path):
    kallsyms = tmp_path / "debug/[kernel.kallsyms]" / BUILD_ID / "kallsyms"
    kallsyms.parent.mkdir(parents=True)
    kallsyms.write_text("".join(f"{0xffffffff81000000 + 0x100 * n:x} T {name}\n" for n, name in
                                enumerate(["_text", "do_work", "secret", "_etext"])))
    recording = Recording()
    recording.list_build_id("[kernel.kallsyms]", BUILD_ID, data.KERNEL)
    recording.kernel_mmap("[kernel.kallsyms]_text", TEXT, 0x300, TEXT)
    addresses, perf_map = named_code(recording, tmp_path, "a name", "secret")
    recording.mmap("/odd path=%41\né", 0x50000, 0x1000)
    for address in addresses[0], 0x50010:
        recording.sample(address)
    for address in TEXT + 0x110, TEXT + 0x310:
        recording.sample(address, mode=data.KERNEL)
    inputs = recording.save(tmp_path / "perf.data"), perf_map, kallsyms
    maker = {"SYMD_CACHE": tmp_path / "makers"}
    symd.run("pack", *inputs, "-o", tmp_path / "pack", env=maker)
    assert b"secret" not in run("zstd", "-dc", tmp_path / "pack", stdin=b"").stdout
    for flags in ["-f", "script"], ["--stats"]:
        assert (symd.run("perf", *flags, tmp_path / "pack").stdout ==
                symd.run("perf", *flags, *inputs, env=maker).stdout)
    assert {"app;do_work", "app;a name"} < set(folded(symd, tmp_path / "pack"))


@pytest.fixture
def written(symd, tmp_path):
    """Makes the members of a pack from the manual. Only its index comes from symd."""
    program = build(tmp_path / "written")
    symd("pack", recording_of(program), "-o", program.parent / "pack")
    sound_index = pack.part(program.parent / "pack", "index")
    offset, address, size = code_segment_of(program)
    place = 0x100000 + corpus.symbols(program)["true_caller"][0] - address
    shutil.rmtree(program.parent)

    def written(build_id=BUILD_ID, change_index=bytes, unwind=b"", version=1):
        recording = Recording()
        recording.comm("app")
        recording.mmap("/my app", 0x100000, size, offset, build_id=build_id)
        recording.mmap("//anon", 0x10000, 0x1000)
        recording.sample(place, 0x10010)
        return pack.members(
            ["recording written=1700000000000000000", "later key=unknown",
             f"module path=/my%20app build-id={build_id} index=index/app file-offsets=1 later=1" +
             " unwind=unwind/app" * bool(unwind),
             "module path=/tmp/perf-1.map recording=1 symbols=symbols/jit"],
            {"recording/1/perf.data": recording.as_file(), "symbols/jit": b"10000 20 jitted\n",
             "index/app": change_index(sound_index), **({"unwind/app": unwind} if unwind else {})},
            version)
    return written


def test_a_pack_opens_however_it_travels(symd, written, tmp_path):
    path = pack.save(tmp_path / "pack", written())
    run("zip", "pack.zip", "pack", cwd=tmp_path)
    symd("pack", path, "-o", tmp_path / "again")
    (tmp_path / "piped").write_bytes(symd.run("pack", path, "-o", "-", stdin=b"").stdout)
    for name in "pack", "pack.zip", "again", "piped", "-":
        result = symd.run("perf", "-f", "folded", name, stdin=path.read_bytes(), cwd=tmp_path)
        assert (result.stdout, result.stderr) == (b"app;jitted;true_caller 1\n", b"")
    assert "callers.c:" in symd("perf", path)


def test_a_packs_index_serves_its_own_samples_and_nothing_else(symd, written, tmp_path):
    program = build(tmp_path / "build")
    own, build_id = recording_of(program), corpus.build_id(program)
    forged = pack.save(tmp_path / "forged", written(build_id))
    symd("cache", "add", program)
    before = {x: x.read_bytes() for x in symd.cache.rglob("*") if x.is_file()}
    symd.run("cache", "add", forged, status=1)
    twin = Recording()
    twin.comm("app")
    offset, address, size = code_segment_of(program)
    twin.mmap("/my app", 0x10000 + address, size, offset, build_id=build_id)
    twin.sample(0x10000 + corpus.symbols(program)["main"][0])
    twin = twin.save(tmp_path / "twin")
    for inputs in (forged, own), (forged, twin), (twin, forged):
        assert folded(symd, *inputs) == {"app;jitted;true_caller": 1, "app;main": 1}
    assert {x: x.read_bytes() for x in symd.cache.rglob("*") if x.is_file()} == before


def test_damage_and_later_versions_are_refused(symd, written, tmp_path):
    def refusal(files):
        return symd.run("perf", pack.save(tmp_path / "pack", files), status=1).stderr

    sound = written()
    for name, contents in sound.items():
        changed = contents[:-9] + bytes([contents[-9] ^ 1]) + contents[-8:]
        assert "damaged" in refusal({**sound, name: changed})
        if name != "manifest":
            assert f"{name} is missing" in refusal({k: v for k, v in sound.items() if k != name})
    assert "use a newer symd" in refusal(written(version=2))
    whole = pack.save(tmp_path / "pack", sound).read_bytes()
    assert b"damaged" in symd.run("perf", "-", stdin=whole[:-40], status=1).stderr


def test_parts_of_a_later_version_are_told_of(symd, written, tmp_path):
    def later(index):
        return index[:8] + b"\xff\0\0\xff" + index[12:]

    for members, stack in ((written(change_index=later), "app;jitted;my app+0x"),
                           (written(unwind=b"symd unwind 2\n" * 9), "app;jitted;true_caller")):
        result = symd.run("perf", "-f", "folded", pack.save(tmp_path / "pack", members))
        assert "use a newer symd" in result.stderr and result.stdout.startswith(stack)


def test_an_index_that_was_damaged_before_packing_names_nothing_wrongly(symd, written, tmp_path):
    dice = random.Random(1)

    def damage(index):
        at = dice.randrange(len(index))
        return index[:at] + dice.choice([b"", bytes([index[at] ^ 0xff]) + index[at + 1:]])

    for _ in range(8):
        path = pack.save(tmp_path / "pack", written(change_index=damage))
        result = symd.run("perf", "-f", "folded", path)
        assert result.stdout == "app;jitted;true_caller 1\n" or (
            result.stdout.startswith("app;jitted;my app+0x") and "damaged" in result.stderr)


def test_a_failure_leaves_the_output_alone(symd, written, tmp_path):
    path = pack.save(tmp_path / "pack", written())
    before = path.read_bytes()
    assert "-o" in symd.run("pack", path, status=2).stderr
    assert "is an input" in symd.run("pack", path, "-o", path, status=1).stderr
    assert "absent" in symd.run("pack", "absent", "-o", path, status=1).stderr
    assert "No space" in symd.run("pack", path, "-o", "/dev/full", status=1).stderr
    assert path.read_bytes() == before
