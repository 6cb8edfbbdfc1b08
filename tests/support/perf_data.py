"""Writes perf.data files, for what no one machine can record."""
import os
import struct
from pathlib import Path

from support import ROOT
from support.process import run

# Recordings from other machines and releases of perf, for those who have them.
CAPTURES = Path(os.environ.get("SYMD_CAPTURES", ROOT.parent / "shared/captures"))

(IP, TID, TIME, ADDR, READ, CALLCHAIN, ID, CPU, PERIOD, STREAM_ID, RAW, BRANCH_STACK, REGS_USER,
 STACK_USER, WEIGHT, DATA_SRC, IDENTIFIER) = (1 << bit for bit in range(17))
USUAL = IP | TID | TIME | CALLCHAIN | ID | PERIOD
KERNEL, USER, GUEST = 1, 2, 4
IN_KERNEL, IN_USER, DEFERRED = (2**64 - n for n in (128, 512, 640))
HARDWARE, SOFTWARE, DUMMY = 0, 1, 9
FREQUENCY, PRECISE, SAMPLE_ID_ALL, USE_CLOCK_ID = 10, 16, 18, 25


def padded(text):
    data = os.fsencode(text)
    return data + bytes(8 - len(data) % 8)


class Recording:
    """Records are appended in file order, each a microsecond after the last unless told."""

    def __init__(self, events=("cycles",), fields=USUAL, read_format=0, order="<",
                 attribute_size=128, host="elsewhere", release="6.99.0", machine="", branch_type=0,
                 user_registers=0, dump_size=0, is_monotonic=False, is_precise=False):
        self.events, self.fields, self.read_format = events, fields, read_format
        self.order, self.attribute_size = order, attribute_size
        self.host, self.release, self.machine = host, release, machine
        self.branch_type, self.user_registers = branch_type, user_registers
        self.dump_size, self.is_monotonic, self.is_precise = dump_size, is_monotonic, is_precise
        self.records, self.build_ids = [], []
        self.now = 10**9

    def pack(self, layout, *values):
        return struct.pack(self.order + layout, *values)

    def words(self, *values):
        return self.pack(f"{len(values)}Q", *values)

    def framed(self, kind, body=b"", misc=0):
        return self.pack("IHH", kind, misc, 8 + len(body)) + body

    def raw(self, kind, body=b"", misc=0):
        self.records.append(self.framed(kind, body, misc))

    def _select(self, *pairs):
        return b"".join(data for field, data in pairs if self.fields & field)

    def _tick(self, time):
        self.now += 1000
        return self.words(self.now if time is None else time)

    def note(self, kind, body, misc=USER, pid=1, tid=None, time=None):
        """A record of the kernel's other than a sample."""
        self.raw(kind, body + self._select(
            (TID, self.pack("ii", pid, tid or pid)), (TIME, self._tick(time)),
            (ID, self.words(100)), (STREAM_ID, self.words(7)), (CPU, self.pack("II", 3, 0)),
            (IDENTIFIER, self.words(100))), misc)

    def sample(self, *chain, pid=1, tid=None, time=None, event=0, period=10, mode=USER, read=(),
               tail=b"", exact=None):
        """`chain` is innermost first. The id of event N is 100 + N."""
        ip = exact or next((entry for entry in chain if entry < DEFERRED), 0)
        if chain[0] < DEFERRED:
            chain = (IN_USER if mode == USER else IN_KERNEL, *chain)
        self.raw(9, self._select(
            (IDENTIFIER, self.words(100 + event)), (IP, self.words(ip)),
            (TID, self.pack("ii", pid, tid or pid)), (TIME, self._tick(time)),
            (ADDR, self.words(0xdead)), (ID, self.words(100 + event)), (STREAM_ID, self.words(7)),
            (CPU, self.pack("II", 3, 0)), (PERIOD, self.words(period)), (READ, self.words(*read)),
            (CALLCHAIN, self.words(len(chain), *chain))) + tail, mode | bool(exact) << 14)

    def comm(self, name, pid=1, tid=None, is_exec=False, time=None):
        self.note(3, self.pack("ii", pid, tid or pid) + padded(name), is_exec << 13, pid, tid, time)

    def fork(self, pid, parent, tid=None):
        self.note(7, self.pack("iiiiQ", pid, parent, tid or pid, parent, 0), pid=parent)

    def mmap(self, path, start, size, offset=0, pid=1, time=None, build_id=None, inode=0,
             generation=0, misc=USER, is_shared=False):
        identity = self.pack("IIQQ", 0, 0, inode, generation)
        if build_id:
            identity = self.pack("B3x20s", len(build_id) // 2, bytes.fromhex(build_id))
        self.note(10, self.pack("ii", pid, pid) + self.words(start, size, offset) + identity +
                  self.pack("II", 5, 1 if is_shared else 2) + padded(str(path)),
                  misc | bool(build_id) << 14, pid, time=time)

    def kernel_mmap(self, path, start, size, offset=0):
        self.note(1, self.pack("ii", -1, 0) + self.words(start, size, offset) + padded(str(path)),
                  KERNEL, time=0)

    def kernel_symbol(self, name, start, size, is_gone=False):
        self.note(17, self.pack("QIHH", start, size, 1, is_gone) + padded(name), KERNEL)

    def end_round(self):
        self.raw(68)

    def list_build_id(self, path, build_id, mode=USER, has_size=True):
        data = bytes.fromhex(build_id)
        body = self.pack("i20sB3x", -1, data, len(data) * has_size) + padded(str(path))
        self.build_ids.append(self.framed(67, body, mode | has_size << 15))

    def compress(self, kind=81, piece=37):
        """Turns the records so far into compressed ones, which they then straddle."""
        stream = run("zstd", "-c", stdin=b"".join(self.records)).stdout
        self.records = []
        for part in (stream[at:at + piece] for at in range(0, len(stream), piece)):
            self.raw(kind, part if kind == 81 else self.words(len(part)) + padded(part))

    def _attribute(self, name):
        kind, config = (SOFTWARE, DUMMY) if name.startswith("dummy") else (HARDWARE, 0)
        bits = [FREQUENCY, SAMPLE_ID_ALL, *[PRECISE] * self.is_precise,
                *[USE_CLOCK_ID] * self.is_monotonic]
        flags = sum(1 << (bit if self.order == "<" else 63 - bit) for bit in bits)
        whole = self.pack("II", kind, self.attribute_size) + self.words(
            config, 4000, self.fields, self.read_format, flags, 0, 0, 0, self.branch_type,
            self.user_registers) + self.pack("II", self.dump_size, self.is_monotonic)
        return whole[:self.attribute_size].ljust(self.attribute_size, b"\0")

    def _features(self):
        def string(text):
            return self.pack("I", len(padded(text))) + padded(text)

        names = self.pack("II", len(self.events), self.attribute_size) + b"".join(
            self._attribute(name) + self.pack("I", 1) + string(name) + self.words(100 + index)
            for index, name in enumerate(self.events))
        return {2: b"".join(self.build_ids) + bytes(8), 3: string(self.host),
                4: string(self.release), 6: string(self.machine), 12: names,
                60: b"a feature from the future"}

    def _magic(self):
        return b"PERFILE2" if self.order == "<" else b"2ELIFREP"

    def as_pipe(self):
        attributes = (self.framed(64, self._attribute(name) + self.words(100 + index))
                      for index, name in enumerate(self.events))
        features = (self.framed(80, self.words(bit) + data)
                    for bit, data in self._features().items() if bit != 2)
        return b"".join([self._magic(), self.words(16), *attributes, *features, *self.build_ids,
                         *self.records])

    def as_file(self):
        ids = self.words(*range(100, 100 + len(self.events)))
        attributes = b"".join(self._attribute(name) + self.words(104 + 8 * index, 8)
                              for index, name in enumerate(self.events))
        data, features = b"".join(self.records), self._features()
        self.data_start = 104 + len(ids) + len(attributes)
        table, at = b"", self.data_start + len(data) + 16 * len(features)
        for section in features.values():
            table += self.words(at, len(section))
            at += len(section)
        header = self._magic() + self.words(
            104, self.attribute_size + 16, 104 + len(ids), len(attributes), self.data_start,
            len(data), 0, 0, sum(1 << bit for bit in features), 0, 0, 0)
        return b"".join([header, ids, attributes, data, table, *features.values()])

    def save(self, path):
        path.write_bytes(self.as_file())
        return path


def named_code(recording, folder, *names, pid=1):
    """Maps generated code with these function names. Returns an address in each, and their map."""
    recording.comm("app", pid)
    recording.mmap("//anon", 0x10000, 0x100 * len(names), pid=pid)
    path = folder / f"perf-{pid}.map"
    path.write_bytes("".join(f"{0x10000 + 0x100 * index:x} 100 {name}\n" for index, name in
                             enumerate(names)).encode(errors="surrogateescape"))
    return [0x10010 + 0x100 * index for index in range(len(names))], path


def parse_folded(text):
    pairs = [line.rsplit(" ", 1) for line in text.split("\n") if line]
    assert len({stack for stack, _ in pairs}) == len(pairs), "a stack appears twice"
    return {stack: int(count) for stack, count in pairs}
