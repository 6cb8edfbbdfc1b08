"""Writing pprof files as other producers do, and taking them apart."""
import gzip
import re

from support import corpus
from support.process import run
from support.recording import code_segment_of

BASE = 0x5555_0000_0000


def varint(number):
    number %= 2**64
    groups = [number >> shift & 0x7f for shift in range(0, max(number.bit_length(), 1), 7)]
    return bytes(group | 0x80 for group in groups[:-1]) + bytes(groups[-1:])


def field(number, value):
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + varint(len(value)) + value


def message(*values):
    """Fields 1, 2, and so on. Zeros are left out, as encoders do."""
    return b"".join(field(number, value) for number, value in enumerate(values, 1) if value)


def fields(data):
    """(number, value) for each field of a message."""
    def take(at):
        end = next(i for i in range(at, len(data)) if data[i] < 0x80) + 1
        return sum((byte & 0x7f) << 7 * i for i, byte in enumerate(data[at:end])), end

    found, at = [], 0
    while at < len(data):
        key, at = take(at)
        value, at = take(at)
        if key & 7 == 2:
            value, at = data[at:at + value], at + value
        found.append((key >> 3, value))
    return found


class PprofFile:
    """Ids go up in steps of `step`. With `packed` false, each number of a list is a field."""

    def __init__(self, types=(("samples", "count"),), step=1, packed=True):
        self.strings, self.parts, self.ids = [b""], [], {}
        self.step, self.packed = step, packed
        for name, unit in types:
            self.add(1, message(self.string(name), self.string(unit)))

    def add(self, number, value):
        self.parts.append(field(number, value))

    def string(self, text):
        data = str(text).encode()
        if data not in self.strings:
            self.strings.append(data)
        return self.strings.index(data)

    def record(self, number, *values, tail=b""):
        self.ids[number] = self.ids.get(number, 0) + self.step
        self.add(number, message(self.ids[number], *values) + tail)
        return self.ids[number]

    def mapping(self, start, limit, offset, path, build_id):
        return self.record(3, start, limit, offset, self.string(path), self.string(build_id))

    def map_program(self, program, style="process", path="/srv/app"):
        """Returns a function from the program's addresses to new locations."""
        offset, address, size = code_segment_of(program)
        is_movable = "DYN" in run("readelf", "-h", program).stdout
        start = BASE * is_movable + (address & -4096)
        ranges = {"process": (start, start + size + 4096, offset & -4096),
                  "jemalloc_pprof": (0, 2**64 - 1, 0), "parca": (BASE, BASE + size, offset & -4096)}
        mapping = self.mapping(*ranges[style], path, corpus.build_id(program))
        slide = BASE * (is_movable and style == "process")
        return lambda address: self.record(4, mapping, slide + address)

    def named(self, *names, mapping=0):
        """A location that its producer has resolved."""
        lines = [message(self.record(5, self.string(name), 0, self.string("app.go")), 7)
                 for name in names]
        return self.record(4, mapping, tail=b"".join(field(4, line) for line in lines))

    def sample(self, locations, values, **labels):
        lists = b"".join(field(number, b"".join(map(varint, items))) if self.packed
                         else b"".join(field(number, item) for item in items)
                         for number, items in ((1, locations), (2, values)))
        self.add(2, lists + b"".join(
            field(3, message(self.string(key), self.string(value)) if isinstance(value, str)
                  else message(self.string(key), 0, value)) for key, value in labels.items()))

    def encode(self, strings_first=False):
        table = b"".join(field(6, string) for string in self.strings)
        return b"".join([table, *self.parts] if strings_first else [*self.parts, table])

    def save(self, path, **options):
        data = self.encode(**options)
        path.write_bytes(gzip.compress(data, 1) if path.suffix == ".gz" else data)
        return path


def bare_profile(program, style="process", count=150, path="/srv/app", **options):
    profile = PprofFile(**options)
    locate = profile.map_program(program, style, path)
    locations = [locate(address) for address in corpus.code_addresses(program, count)]
    for i in range(0, len(locations), 3):
        profile.sample(locations[i:i + 3], [i + 1])
    return profile


def raw_frames(listing):
    """From `pprof -raw`: the (linkage name, file, line) of each location's frames, in order."""
    part = listing.partition("\nLocations\n")[2].partition("Mappings\n")[0]
    return [[(system or name, file, int(line)) for name, file, line, system
             in re.findall(r"(?:M=\d+ |^ {8,}(?!\d+: ))(.*) (\S*):(\d+) s=\d+(?:\((.*)\))?$", entry,
                           re.M)]
            for entry in re.split(r"^(?= *\d+: 0x)", part, flags=re.M)[1:]]
