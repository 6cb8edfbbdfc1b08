"""Each fix that a message proposes is followed, and must then give the names."""
import os
import re
import shutil
from pathlib import Path

import pytest

from support import CORPUS, ROOT, corpus
from support import perf_data as data
from support.chain import BASE, WHOLE, Chain, hottest, local_recording, read
from support.jitdump import Jitdump
from support.perf_data import Recording
from support.process import run
from support.recording import Perf, build_runtime

TEXT, MODULE, CODE = 0xffffffff81000000, 0xffffffffc0100000, 0x10000
DUMPS = ("-e", "cpu-clock:u", "--call-graph")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("advice")


@pytest.fixture(scope="module")
def app(folder):
    """It also plays the kernel."""
    return Chain(folder / "app", "-Wl,--defsym=_text=_init")


class Trial:
    """Each method is named for a cause. It brings that about, and follows each part of the fix."""

    def __init__(self, symd, app, folder, cause):
        self.symd, self.app, self.folder, self.cause = symd, app, folder, cause

    def expect(self, recording, *arguments):
        self.recording, self.arguments = recording, arguments
        self.causes, self.said = read(self.symd, recording, *arguments)[1:]
        assert self.cause in self.causes

    def follow(self, advice, *arguments, recording=None, name="leaf"):
        assert advice in self.said
        reading = read(self.symd, recording or self.recording, *self.arguments, *arguments)
        assert not reading.causes and hottest(reading).endswith(f";{name}")
        shutil.rmtree(self.symd.cache, ignore_errors=True)

    def follow_pack(self, *what_is_there):
        self.symd.run("pack", self.recording.save(self.folder / "there"), *what_is_there, "-o",
                      self.folder / "pack")
        shutil.rmtree(self.symd.cache, ignore_errors=True)
        self.follow("run 'symd pack' on the machine", recording=self.folder / "pack")

    def copy(self, name, *options):
        run("objcopy", *options, self.app.path, self.folder / name)
        return self.folder / name

    def add_or_trust(self, recording):
        self.expect(recording)
        self.follow("add the build that ran", self.copy("app"))
        self.follow("--trust-paths", "--trust-paths")

    def not_found(self):
        self.expect(self.app.recording("/gone/app", build_id=self.app.id))
        self.follow("add the file", self.app.path)
        self.follow_pack(self.app.path)

    def other_build(self):
        self.expect(self.app.recording("/bin/true", build_id=self.app.id))
        self.follow("add the build that ran", self.app.path)

    def no_build_id_missing(self, path="/gone/app"):
        self.expect(self.app.recording(path, depth=0))
        self.follow("add the build that ran", self.app.path)

    def memory_file(self):
        self.no_build_id_missing("/memfd:app (deleted)")

    def no_build_id_changed(self):
        self.add_or_trust(self.app.recording(into=local_recording(), inode=2))

    def no_build_id_other_machine(self):
        self.add_or_trust(self.app.recording())

    def ambiguous_path(self):
        recording = self.app.recording(inode=2)
        self.app.map(recording, inode=3, pid=2)
        recording.list_build_id(self.app.path, "ab" * 20)
        self.add_or_trust(recording)

    def unreadable(self):
        (self.folder / "app").write_bytes(self.app.path.read_bytes()[:999])
        self.expect(self.app.recording(self.folder / "app", build_id=self.app.id))
        self.follow("add a good copy", self.app.path)

    def no_executable(self):
        recording = self.app.recording("/gone/app", build_id=self.app.id)
        recording.mmap("/gone/app", BASE, 0x1000, build_id=self.app.id)
        self.expect(recording, self.copy("app.debug", "--only-keep-debug"))
        self.follow("add the program or library itself", self.app.path)

    def stripped(self):
        self.expect(self.app.recording(self.copy("app", "-S"), build_id=self.app.id))
        self.follow("--debug-dir", "--debug-dir", self.app.path.parent)

    def in_kernel(self, build_id, text=TEXT):
        recording = Recording()
        if build_id:
            recording.list_build_id("[kernel.kallsyms]", build_id, data.KERNEL)
        size = self.app.start["_edata"] - self.app.start["_text"]
        recording.kernel_mmap("[kernel.kallsyms]_text", text, size, text)
        recording.sample(TEXT + self.app.at["leaf"] - self.app.start["_text"], mode=data.KERNEL)
        return recording

    def kernel_not_found(self, has_id=True):
        self.expect(self.in_kernel(has_id and self.app.id))
        self.follow("add its vmlinux", self.copy("vmlinux"))
        self.follow_pack(self.folder / "vmlinux")

    def kernel_no_build_id(self):
        self.kernel_not_found(has_id=False)

    def kernel_hidden(self):
        """A test may not change that setting, whose effect is an address in the recording."""
        self.expect(self.in_kernel(self.app.id, text=0), self.app.path)
        self.follow("kptr_restrict=0", recording=self.in_kernel(self.app.id))

    def kernel_module_moved(self):
        symbols, module = self.folder / "[kernel.kallsyms]" / ("ab" * 20), self.folder / "chain.ko"
        symbols.mkdir(parents=True)
        (symbols / "kallsyms").write_text(f"{TEXT:x} T _text\n")
        run("tar", "cf", "symbols", "[kernel.kallsyms]", cwd=self.folder)
        run("gcc", "-r", "-Wl,--build-id", CORPUS / "perf/chain.c", "-o", module)
        for build_id in corpus.build_id(module), None:
            recording = Recording()
            recording.list_build_id("[kernel.kallsyms]", "ab" * 20, data.KERNEL)
            if build_id:
                recording.list_build_id("/lib/chain.ko.xz", build_id, data.KERNEL)
            recording.kernel_mmap("[kernel.kallsyms]_text", TEXT, 0x1000, TEXT)
            recording.kernel_mmap("/lib/chain.ko.xz", MODULE, 0x1000)
            recording.sample(MODULE + 8, mode=data.KERNEL)
            self.expect(recording, self.folder / "symbols")
            self.follow("add the module's .ko file", module)

    def generated(self, recording, pid=1):
        recording.mmap("//anon", CODE, 0x1000, pid=pid)
        recording.sample(CODE, pid=pid)
        (self.folder / f"perf-{pid}.map").write_text(f"{CODE:x} 10 leaf\n")
        return recording, self.folder / f"perf-{pid}.map"

    def no_perf_map(self):
        recording, names = self.generated(Recording(), pid=2**30)
        self.expect(recording)
        self.follow("add that to the inputs", names)

    def not_in_perf_map(self):
        recording, names = self.generated(Recording())
        whole = names.read_text()
        names.write_text("20000 10 early\n")
        self.expect(recording, names)
        names.write_text(whole)
        self.follow("write a whole map")

    def other_perf_map(self):
        recording, names = self.generated(Recording(), pid=2**30 + os.getpid())
        found = Path(shutil.copy(names, "/tmp"))
        try:
            self.expect(recording)
            self.follow("add the right map", names)
            self.follow("--trust-paths", "--trust-paths")
        finally:
            found.unlink()

    def with_dump(self, is_monotonic):
        recording, dump = Recording(is_monotonic=is_monotonic), Jitdump()
        recording.mmap("/gone/jit-1.dump", 0x1000, 0x1000)
        dump.load(recording.now, CODE, 0x10, "before")
        dump.load(recording.now + 1, CODE, 0x10, "leaf")
        return self.generated(recording)[0], dump.save(self.folder / "elsewhere")

    def no_jitdump(self):
        recording, dump = self.with_dump(True)
        self.expect(recording)
        self.follow("add the jit-PID.dump", dump)

    def jit_address_reused(self):
        self.expect(*self.with_dump(False))
        self.follow("perf record -k 1", recording=self.with_dump(True)[0])

    def remapped(self):
        recording = Recording()
        recording.mmap("/bin/program", 0x1000, 0x1000, pid=2**30)
        self.app.map(recording, build_id=self.app.id, pid=2**30)
        recording.mmap("//anon", BASE + 0x1000, 0x1000, pid=2**30)
        recording.sample(self.app.at["leaf"], pid=2**30)
        self.expect(recording)
        self.follow("--trust-paths", "--trust-paths")

    def dump_of_heap(self, *stack, path="/gone/app"):
        offset, address, _ = self.app.segment
        start = BASE + address
        (self.folder / "jeprof.heap").write_text(
            f"heap_v2/1\n  t*: 1: 64 [0: 0]\n@ {' '.join(map(hex, stack))}\n  t*: 1: 64 [0: 0]\n\n"
            f"MAPPED_LIBRARIES:\n{start:x}-{start + 4096:x} r-xp {offset:08x} 00:00 0 {path}\n")
        return self.folder / "jeprof.heap"

    def no_build_fits(self):
        self.expect(self.dump_of_heap(*self.app.callers))
        self.follow("add the build that ran", self.app.path, name="middle")

    def too_few_calls(self):
        self.expect(self.dump_of_heap(self.app.callers[0], path=self.app.path))
        self.follow("add the file", self.app.path, name="middle")
        self.follow("--trust-paths", "--trust-paths", name="middle")

    def several_builds_fit(self):
        twin = Chain(self.folder / "twin/app", "-Dmiddle=renamed")
        self.symd.run("cache", "add", twin.path, self.app.path)
        calls = [self.app.after[name] for name in ("leaf", "middle", "outer", "other")]
        self.expect(self.dump_of_heap(*calls, *sorted(set(self.app.after.values()) - set(calls))))
        self.follow("add the build that ran", self.app.path, name="middle")


CAUSES = dict.fromkeys(re.findall(r'\{"(\w+)",', (ROOT / "symd/resolve/cause.c").read_text()))
# The first proposes nothing, the second another recording, and the last has its own test.
UNTRIED = "no_symbol", "guest", "no_mapping"


@pytest.mark.parametrize("cause", [cause for cause in CAUSES if cause not in UNTRIED])
def test_the_fix_for_a_cause(symd, app, tmp_path, cause):
    getattr(Trial(symd, app, tmp_path, cause), cause)()


def test_a_pack_brings_the_vdso_that_has_no_build_id(symd, tmp_path):
    here, elsewhere = local_recording(), Recording()
    for recording in here, elsewhere:
        recording.mmap("[vdso]", BASE, 0x2000)
        for offset in range(0, 0x1000, 16):
            recording.sample(BASE + offset)
    assert "run 'symd pack' on the machine" in read(symd, elsewhere).said
    symd.run("pack", elsewhere.save(tmp_path / "there"), "--trust-paths", "-o", tmp_path / "pack")
    stacks = read(symd, tmp_path / "pack").stacks
    assert stacks == read(symd, here).stacks and "gettimeofday" in "".join(stacks)


@pytest.fixture(scope="module")
def perf(folder):
    return Perf(folder)


def test_frame_pointers_mend_chains_that_break_off(symd, app):
    broken, whole = app.recording(build_id=app.id), app.recording(build_id=app.id)
    for _ in range(200):
        broken.sample(app.at["leaf"], 0x40)
        whole.sample(app.at["leaf"], *app.callers)
    assert "build with frame pointers" in read(symd, broken).said
    assert read(symd, whole) == ({WHOLE: 201}, [], "")


@pytest.fixture(scope="module")
def record(perf, folder):
    def record(name, *arguments):
        if not (folder / name).exists():
            perf.record(folder / name, *arguments)
        return folder / name
    return record


def test_no_larger_dump_is_advised_for_an_alternate_stack(symd, record, folder):
    program = folder / "runtime"
    if not program.exists():
        build_runtime(program)
    said = read(symd, record("dumped", *DUMPS, "dwarf", program, "signal")).said
    assert "alternate stack" in said and "record with -g" in said and "dwarf," not in said
    stack = hottest(read(symd, record("chained", *DUMPS, "fp", program, "signal")))
    assert re.search(";handler;spin$", stack) and re.search("__libc_start_call_main|;main;", stack)


def test_the_advised_dump_is_large_enough(symd, app, record):
    said = read(symd, record("small", *DUMPS, "dwarf,16", app.path)).said
    advised = re.search(r"record with --call-graph (dwarf,\d+)", said)[1]
    assert hottest(read(symd, record("large", *DUMPS, advised, app.path))).endswith(WHOLE[3:])


def test_code_without_unwind_tables(symd, app, record, folder):
    bare = folder / "bare"
    if not bare.exists():
        Chain(bare, "-g0", "-fno-asynchronous-unwind-tables")
    said = read(symd, record("untabled", *DUMPS, "dwarf", bare)).said
    assert "-fasynchronous-unwind-tables" in said and "record with -g" in said
    for path in record("tabled", *DUMPS, "dwarf", app.path), record("fp", *DUMPS, "fp", bare):
        assert hottest(read(symd, path)).endswith(WHOLE[3:])


def test_ids_in_mappings_are_not_advised_where_they_are_on(symd, app, record):
    path = record("with-ids", "--buildid-mmap", "-z", "-g", "-e", "cpu-clock:u",
                  "sh", "-c", f"objcopy -R .note.gnu.build-id {app.path} gone; ./gone; rm gone")
    assert "no_build_id_missing" in read(symd, path).causes
    for command in "perf", "doctor":
        result = symd.run(command, path, status=None)
        assert "--buildid-mmap" not in result.stdout + result.stderr
