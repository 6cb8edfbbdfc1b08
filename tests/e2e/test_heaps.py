"""Dumps of the real jemalloc and gperftools, against jeprof, google-pprof and pprof."""
import gzip
import json
import re
import shutil
import struct

import pytest

from support import corpus, heaps
from support.heaps import EVENTS, build_churn, folded, total
from support.process import run
from support.recording import build_pprof


@pytest.fixture(scope="module")
def churn(tmp_path_factory):
    """Linked by lld, whose file offsets are not addresses."""
    return build_churn(tmp_path_factory.mktemp("churn") / "churn", "-fuse-ld=lld")


@pytest.fixture(scope="module")
def exact(churn):
    return heaps.jemalloc_dump(churn, churn.with_name("exact.heap"))


@pytest.fixture(scope="module")
def plain():
    """jeprof and google-pprof name nothing in a program from lld."""
    return corpus.build("churn")


@pytest.fixture(scope="module")
def sampled(plain, tmp_path_factory):
    return heaps.jemalloc_dump(plain, tmp_path_factory.mktemp("sampled") / "heap", lg_sample=14)


def stacks(symd, *arguments):
    return symd.run("report", *arguments, "--format", "folded").stdout


@pytest.fixture(scope="module")
def jeprof_says(plain, sampled):
    dump = heaps.without_libraries(sampled, sampled.with_name("for-jeprof.heap"))
    says = {event: int(re.search(rb"Total: (\d+)", heaps.perl_tool(
        "jeprof", "--text", "--show_bytes", f"--{event}", plain, dump))[1])
        for event in ("inuse_space", "alloc_objects")}
    return says, heaps.perl_tool("jeprof", "--collapsed", "--alloc_space", plain, dump).decode()


def test_totals_and_frames_equal_jeprofs(symd, sampled, jeprof_says):
    totals, collapsed = jeprof_says
    assert {event: total(stacks(symd, sampled, "--event", event)) for event in totals} == totals
    assert total(stacks(symd, sampled)) == totals["inuse_space"]
    ours, theirs = folded(stacks(symd, sampled, "--event", "alloc_space")), folded(collapsed)
    for stack in ("main;keep_small;take", "main;keep_large;take", "pass_through"):
        assert theirs[stack] > 10**6 and abs(ours[stack] - theirs[stack]) <= 2


def test_sampling_every_byte_gives_what_the_program_did(symd, exact):
    objects = folded(stacks(symd, exact, "--event", "alloc_objects"))
    assert objects["main;keep_small;take"] == 20000
    assert objects["main;keep_large;take"] == 40
    assert objects["pass_through"] == 5000
    assert "pass_through" not in folded(stacks(symd, exact))
    threads = symd.run("report", exact, "--by", "thread", "--event", "alloc_space").stdout
    assert "churn (0)" in threads and "churn (1)" in threads


def test_a_linked_in_allocator_is_trimmed_too(symd, tmp_path):
    program = build_churn(tmp_path / "app", heaps.library("libjemalloc_pic.a"), "-lm")
    dump = heaps.jemalloc_dump(program, tmp_path / "app.heap", lg_sample=12, preload=False)
    assert {"main;keep_large;take", "main;keep_small;take"} <= set(folded(stacks(symd, dump)))


@pytest.fixture(scope="module")
def tcmalloc_dump(plain, tmp_path_factory):
    dump = heaps.tcmalloc_dump(plain, tmp_path_factory.mktemp("tcmalloc") / "heap")
    bare = heaps.without_libraries(dump, dump.with_name("for-pprof.heap"))
    return dump, heaps.perl_tool("google-pprof", "--collapsed", plain, bare).decode()


def test_gperftools_heap_equals_its_own_tool(symd, tcmalloc_dump):
    dump, collapsed = tcmalloc_dump
    ours = stacks(symd, dump)
    assert total(ours) == total(collapsed)
    assert folded(ours)["main;keep_large;take"] == 40 * 100000
    assert folded(ours)["main;keep_small;take"] == folded(collapsed)["main;keep_small;take"]


@pytest.fixture(scope="module")
def processor_profile(churn):
    return heaps.processor_profile(churn, churn.with_name("cpu.prof"), 150)


def test_gperftools_processor_profile_equals_pprof(symd, processor_profile, tmp_path_factory):
    pprof = build_pprof(tmp_path_factory)
    listing = run(pprof, "-raw", "-symbolize=none", processor_profile).stdout
    values = [tuple(map(int, row)) for row in re.findall(r"^ +(\d+) +(\d+): ", listing, re.M)]
    ours = stacks(symd, processor_profile)
    assert total(ours) == sum(count for count, _ in values) > 10
    assert total(stacks(symd, processor_profile, "--event", "cpu")) == sum(t for _, t in values)
    assert folded(ours).most_common(1)[0][0] == "main;compute"


@pytest.mark.parametrize("word", ["<I", ">I", ">Q"])
def test_processor_profiles_of_other_machines(symd, tmp_path, word):
    words = [0, 3, 0, 10000, 0, 7, 3, 0x1010, 0x1010, 0x1020, 0, 1, 0]
    (tmp_path / "cpu").write_bytes(b"".join(struct.pack(word, number) for number in words)
                                   + b"1000-2000 r-xp 00000000 00:00 1 /gone/app\n")
    assert stacks(symd, tmp_path / "cpu") == "app;app+0x20;app+0x10 7\n"
    assert symd.run("report", tmp_path / "cpu").stdout.startswith("7 samples\n")


def test_a_sampled_gperftools_heap_is_scaled(symd, tmp_path):
    (tmp_path / "sample").write_text("heap profile: 2: 1024 [2: 1024] @ heap_v2/524288\n"
                                     "2: 1024 [2: 1024] @ 0x1010\n\nMAPPED_LIBRARIES:\n")
    assert total(stacks(symd, tmp_path / "sample")) == 1049088  # 1024 / (1 - exp(-512 / 524288))


@pytest.fixture(scope="module")
def raw_dump(churn):
    """jeprof asks for the first address as it is, and for the others less one."""
    dump = b"heap_v2/1\n  t*: 2: 64 [0: 0]\n@ 0x1010 0x1021\n  t*: 2: 64 [0: 0]\n"
    return heaps.jeprof_raw(dump, {0x1010: "push--grow", 0x1020: "main"}, churn.parent)


def test_a_dump_with_jeprofs_symbols_needs_no_program(symd, raw_dump):
    result = symd.run("report", "-", "--format", "folded", stdin=raw_dump)
    assert (result.stdout, result.stderr) == (b"process;main;push;grow 64\n", b"")


def test_a_dump_as_people_save_it(symd, exact, tmp_path):
    text, expected = exact.read_bytes(), stacks(symd, exact)
    for name, data in {"crlf": text.replace(b"\n", b"\r\n"), "marked": b"\xef\xbb\xbf\n" + text,
                       "packed": gzip.compress(text), "unended": text.rstrip()}.items():
        (tmp_path / name).write_bytes(data)
        assert stacks(symd, tmp_path / name) == expected, name
    assert symd.run("report", "-", "--format", "folded", stdin=text).stdout.decode() == expected


def test_damage_is_told_and_moves_no_bytes_to_another_stack(symd, exact, tmp_path):
    text, whole = exact.read_text(), folded(stacks(symd, exact))
    for line in re.findall(r"^@ .*", text, re.M)[1:4]:
        (tmp_path / "bad").write_text(text.replace(line + "\n", line + "?\n"))
        result = symd.run("report", tmp_path / "bad", "--format", "folded", status=None)
        assert re.search(r"bad:\d+: is damaged", result.stderr)
        assert not folded(result.stdout) - whole
    (tmp_path / "cut").write_text(text.partition("MAPPED")[0][:-9])
    assert "without a memory map" in symd.run("report", tmp_path / "cut", status=None).stderr


class Deployment:
    """A dump whose program is no longer at its path."""

    def __init__(self, folder, churn):
        self.folder, self.program = folder, folder / "srv/app"
        self.program.parent.mkdir()
        run("strip", churn, "-o", self.program)
        self.dump = heaps.jemalloc_dump(self.program, folder / "app.heap", lg_sample=12)
        self.program.unlink()

    def rebuild(self, name, *flags):
        return build_churn(self.folder / name / "app", "-fuse-ld=lld", *flags)


@pytest.fixture
def deployed(tmp_path, churn):
    return Deployment(tmp_path, churn)


def cause_of_program(symd, *inputs):
    modules = json.loads(symd.run("report", *inputs, "--stats").stdout)["modules"]
    return [module["cause"] for module in modules if module["path"].endswith("/app")]


def test_the_build_is_found_in_the_cache_by_its_calls(symd, churn, deployed):
    assert cause_of_program(symd, deployed.dump) == ["no_build_fits"]
    shutil.copy(deployed.rebuild("padded", "-DPADDED"), deployed.program)
    symd.run("cache", "add", deployed.program, corpus.build("gcc-dwarf5"))
    assert cause_of_program(symd, deployed.dump) == ["no_build_fits"]
    symd.run("cache", "add", churn)
    result = symd.run("report", deployed.dump, "--format", "folded")
    assert "main;keep_large;take" in folded(result.stdout)
    assert re.search(f"srv/app: taken to be churn .*{corpus.build_id(churn)}", result.stderr)


def test_builds_that_fit_equally_name_nothing_until_one_is_named(symd, churn, deployed):
    symd.run("cache", "add", churn, deployed.rebuild("renamed", "-DSMALL=keep_few"))
    assert cause_of_program(symd, deployed.dump) == ["several_builds_fit"]
    assert "keep_" not in stacks(symd, deployed.dump)
    assert "main;keep_small;take" in folded(stacks(symd, deployed.dump, churn))


def test_a_pack_takes_a_dump_to_another_machine(symd, churn, deployed, tmp_path):
    expected = stacks(symd, deployed.dump, churn)
    symd.run("pack", deployed.dump, churn, "-o", tmp_path / "heap.tar.zst")
    shutil.rmtree(symd.cache)
    assert stacks(symd, tmp_path / "heap.tar.zst") == expected
    assert "keep_large" in expected


def test_views_show_bytes(symd, exact, tmp_path):
    assert re.search(r"6\.80 MiB.* take \(inlined", symd.run("report", exact).stdout)
    assert "20,041 objects" in symd.run("report", exact, "--event", "inuse_objects").stdout
    annotated = symd.run("annotate", "take", exact).stdout
    assert re.search(rf"{corpus.mark('heap/churn.c', 'take')} .*malloc\(size\)", annotated)
    for name in ("heap.svg", "heap.json", "heap.pb.gz"):
        symd.run("report", exact, "-o", tmp_path / name)
    assert "MiB" in (tmp_path / "heap.svg").read_text()
    for event in EVENTS:
        assert (folded(stacks(symd, tmp_path / "heap.pb.gz", "--event", event))
                == folded(stacks(symd, exact, "--event", event)))
    assert "no times" in symd.run("report", exact, "--time", "1,2", status=1).stderr
    assert not re.search("perf record|libjemalloc", symd.run("doctor", exact, status=None).stdout)


def test_diff_finds_the_leak(symd, exact, tmp_path):
    leaky = build_churn(tmp_path / "churn", "-DLARGE_COUNT=60")
    after = heaps.jemalloc_dump(leaky, tmp_path / "after.heap")
    table = symd.run("diff", exact, after).stdout
    assert re.search(r"\+2\.19 MiB +[\d.]+% +\+[\d.]+ +take\n", table)
    assert "samples" not in table


TYPES = {"Vec<Parcel>", "Vec<[u64; 8]>", "Vec<u16>", "Vec<(u8, i64)>", "Vec<f32>", "Vec<Vec<f32>>",
         "Vec<String>", "Vec<fn(u8) -> u8>", "String", "PathBuf", "Box<Route>", "Arc<Route>",
         "Rc<Parcel>", "HashMap<u32, Parcel>", "HashSet<u16>", "BTreeMap<u64, u16>",
         "BTreeSet<i128>", "VecDeque<i8>", "BinaryHeap<i32>", "LinkedList<f64>", "[unknown type]"}


@pytest.mark.parametrize("variant", ["legacy", "v0", "line-tables", "unoptimized"])
def test_by_type(symd, tmp_path, variant):
    dump = heaps.jemalloc_dump(corpus.build(f"depot-{variant}"), tmp_path / "depot.heap")
    report = symd.run("report", dump, "--by", "type", "--focus", "^depot::", "--top",
                      "99", "--format", "json").stdout
    rows = {row["name"]: row["self"]["weight"] for row in json.loads(report)["rows"]}
    assert set(rows) == TYPES
    # jemalloc's size classes happen to hold these exactly, or as given.
    assert rows["Vec<Parcel>"] == rows["Vec<[u64; 8]>"] == 512 * 64
    assert (rows["Vec<f32>"], rows["Vec<Vec<f32>>"]) == (20 * 448, 512)
    assert rows["[unknown type]"] == 896


def test_other_formats_start_at_the_type(symd, tmp_path):
    dump = heaps.jemalloc_dump(corpus.build("depot-legacy"), tmp_path / "depot.heap")
    for names, start in (("short", "Vec<Parcel>"), ("full", "Vec<depot::Parcel>")):
        [line] = stacks(symd, dump, "--by", "type", "--names", names, "--focus",
                        "depot::parcels").splitlines()
        assert f"{start};" in line.partition("depot::main")[0] and line.endswith(" 32768")


def test_a_c_program_has_no_types(symd, exact):
    result = symd.run("report", exact, "--by", "type")
    assert "100.0%  [unknown type]" in result.stdout and "no stack shows a type" in result.stderr
