"""Cores from the kernel and from gdb, against gdb; and AArch64 cores that the tests write."""
import json
import re
import shutil
import subprocess

import pytest

from support import corpus, cores
from support.cores import build_faults, gdb_stacks, kernel_core
from support.process import run


@pytest.fixture(scope="module")
def faults(tmp_path_factory):
    """From lld, which maps the first page of so small a file several times."""
    return build_faults(tmp_path_factory.mktemp("faults") / "faults", "-fuse-ld=lld")


@pytest.fixture(scope="module", params=[
    "kernel store", "kernel null", "kernel handler", "kernel vdso", "gdb store"])
def crashed(request, faults):
    maker, how = request.param.split()
    make = kernel_core if maker == "kernel" else cores.gdb_core
    core = make(faults.with_name(f"{maker}-{how}.core"), faults, how)
    return core, gdb_stacks(faults, core)


@pytest.fixture(scope="module")
def core(faults):
    return kernel_core(faults.with_name("plain.core"), faults, "store")


def threads_of(symd, *arguments, **options):
    output = symd.run("symbolize", "--json", *arguments, **options).stdout
    return [json.loads(line) for line in output.splitlines()]


def names(thread):
    return [frame["function"] for place in thread["stack"] for frame in place["frames"]]


def addresses(thread):
    return [place["address"] for place in thread["stack"]]


def test_stacks_equal_gdbs(symd, faults, crashed):
    core, expected = crashed
    threads = threads_of(symd, core)
    assert sorted(thread["tid"] for thread in threads) == sorted(expected) and len(threads) == 3
    assert "fail" in names(threads[0]) and [bool(t["signal"]) for t in threads] == [1, 0, 0]
    for thread in threads:
        ours = []
        for place in thread["stack"]:
            address, is_own = int(place["address"], 16), place["module"] == str(faults)
            ours += ([(address, frame["function"], frame["line"]) for frame in place["frames"]]
                     if is_own else [(address,)])
        theirs = [frame if frame[2] or frame[1] == "_start" else frame[:1]
                  for frame in expected[thread["tid"]]]
        assert ours == theirs and thread["problem"] is None


def test_the_text_starts_with_the_signal_and_the_crash(symd, faults, core):
    text = symd.run("symbolize", core).stdout
    line = corpus.mark("crash/faults.c", "store")
    assert re.match(r"Process \d+ \(faults\) got SIGSEGV \(nothing is mapped at 0x10\)\n"
                    r"Command: .*\n\nThread \d+ \(crashed\)\n"
                    rf"  #0 +0x\w+ in store at \S+/faults.c:{line}:\d+ \(inlined\)\n"
                    r"  #1 +0x\w+ in fail at ", text)
    assert text.count("\nThread ") == 3
    for tool in ("gzip", "zstd", "lz4"):
        packed = run(tool, "-1", stdin=core.read_bytes()).stdout
        assert symd.run("symbolize", stdin=packed).stdout.decode() == text, tool
    assert "symd symbolize" in symd.run("report", core, status=1).stderr


def test_a_running_process_got_no_signal(symd, tmp_path):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as cat:
        cat.stdin.write(b"\n")
        cat.stdout.readline()
        run(*cores.GDB, "-readnever", "-p", cat.pid, "-ex", "gcore core", cwd=tmp_path, status=None)
    if not (tmp_path / "core").exists():
        pytest.skip("gdb may not attach to a process here")
    text = symd.run("symbolize", tmp_path / "core").stdout
    assert "got no signal" in text and "crashed" not in text and "__libc_start_main" in text


def test_modules_are_found_by_build_id_alone(symd, faults, tmp_path):
    deployed, debug = tmp_path / "app", tmp_path / "symbols"
    run("strip", faults, "-o", deployed)
    run("objcopy", "--only-keep-debug", faults, debug)
    core = kernel_core(tmp_path / "core", deployed, "store")
    assert "is stripped" in symd.run("symbolize", core).stderr
    whole = names(threads_of(symd, core, "-e", debug)[0])
    assert whole[:3] == ["store", "fail", "work"]

    build_faults(deployed, "-O1")
    assert f"{corpus.build_id(faults)} was not found, and this file is another" in symd.run(
        "symbolize", core).stderr
    assert names(threads_of(symd, core)[0]) == []
    thread = threads_of(symd, core, "-e", debug)[0]
    assert names(thread) == ["store", "fail"] and "own file" in thread["problem"]
    symd.run("cache", "add", faults)
    assert names(threads_of(symd, core)[0]) == whole


def test_a_program_without_a_build_id_must_fit(symd, tmp_path):
    program = build_faults(tmp_path / "app", "-Wl,--build-id=none", "-static")
    core = kernel_core(tmp_path / "core", program, "store")
    assert names(threads_of(symd, core)[0])[:4] == ["store", "fail", "work", "start_thread"]
    shutil.move(program, tmp_path / "moved")
    build_faults(program, "-Wl,--build-id=none", "-static", "-O0")
    assert not any(map(names, threads_of(symd, core)))
    assert names(threads_of(symd, core, "-e", tmp_path / "moved")[0])[:2] == ["store", "fail"]


def test_a_truncated_core_gives_what_it_can(symd, core, tmp_path):
    data, whole = core.read_bytes(), threads_of(symd, core)
    lengths = []
    for size in range(len(data) // 12, len(data), len(data) // 12):
        (tmp_path / "cut").write_bytes(data[:size])
        result = symd.run("symbolize", "--json", tmp_path / "cut")
        assert "is truncated" in result.stderr
        for thread, full in zip(map(json.loads, result.stdout.splitlines()), whole, strict=True):
            count = len(thread["stack"])
            assert addresses(thread) == addresses(full)[:count]
            assert names(thread) == names(full)[:len(names(thread))]
            assert thread["problem"] or count == len(full["stack"])
            lengths.append(len(names(thread)))
    assert max(lengths) >= len(names(whole[0])) > min(lengths)

    packed = run("gzip", stdin=data).stdout
    assert names(threads_of(symd, stdin=packed[:len(packed) * 3 // 4])[0])[:2] == ["store", "fail"]
    (tmp_path / "cut").write_bytes(data[:600])
    assert "before its list of threads" in symd.run("symbolize", tmp_path / "cut", status=1).stderr


def test_a_rust_stack_overflow(symd, tmp_path):
    (tmp_path / "deep.rs").write_text(
        "fn descend(n: u64) -> u64 { let room = std::hint::black_box([n; 64]);\n"
        "    if n == 0 { 0 } else { descend(n + 1) + room[n as usize % 64] } }\n"
        "fn main() { std::thread::Builder::new().stack_size(1 << 16)\n"
        "    .spawn(|| descend(1)).unwrap().join().unwrap(); }\n")
    run("rustc", "-O", "-g", "deep.rs", cwd=tmp_path)
    thread = threads_of(symd, kernel_core(tmp_path / "core", tmp_path / "deep"))[0]
    assert thread["signal"] == "SIGABRT" and thread["problem"] is None
    assert names(thread).count("deep::descend") > 20 and "deep::main::{{closure}}" in [
        name.replace("{closure#0}", "{{closure}}") for name in names(thread)]


@pytest.mark.parametrize("lists_files", [True, False])
def test_aarch64(symd, tmp_path, lists_files):
    (tmp_path / "core").write_bytes(cores.arm_core(lists_files))
    symd.run("cache", "add", corpus.build("arm-eh-frame"))
    crashed, other = threads_of(symd, tmp_path / "core")
    assert (crashed["tid"], crashed["signal"], other["tid"]) == (8, "SIGSEGV", 7)
    assert names(crashed) == ["leaf", "signed", "main", "start"]
    assert other["stack"][0]["address"] == "0x0" and names(other) == ["main", "start"]


@pytest.mark.parametrize("how, expected", [
    ("store", ["store", "fail"]), ("null", ["fail"]), ("handler", ["give_up", "store", "fail"])])
def test_aarch64_under_an_emulator(symd, tmp_path, how, expected):
    program = corpus.build("faults-aarch64")
    threads = threads_of(symd, cores.emulated_core(tmp_path / "core", program, how), "-e", program)
    ends = [*expected, "work", "start_thread", "thread_start"]
    assert names(threads[0])[-len(ends):] == ends
    assert sorted(names(thread)[-1] for thread in threads) == ["_start", *["thread_start"] * 2]
    assert not any(thread["problem"] for thread in threads)


def test_other_machines_are_refused(symd, tmp_path):
    (tmp_path / "core").write_bytes(cores.core_file(b"", {}, machine=243))
    assert "x86-64 or AArch64" in symd.run("symbolize", tmp_path / "core", status=1).stderr
