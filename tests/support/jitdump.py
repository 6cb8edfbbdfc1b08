"""Writes jitdump files, as perf's specification describes them."""
import struct


class Jitdump:
    def __init__(self, pid=1, order="<", flags=0, padding=0, header_size=40):
        self.pid, self.order, self.count = pid, order, 0
        self.data = self.pack("6I2Q", 0x4a695444, 1, header_size, 62, padding, pid, 0,
                              flags).ljust(header_size, b"\0")

    def pack(self, layout, *values):
        return struct.pack(self.order + layout, *values)

    def record(self, kind, time, body):
        self.data += self.pack("IIQ", kind, 16 + len(body), time) + body

    def load(self, time, address, size, name, lines=()):
        """`lines` has a distance, a line and a file for each entry. Returns the load's index."""
        if lines:
            self.record(2, time, self.pack("2Q", address, len(lines)) + b"".join(
                self.pack("QII", address + distance, line, 0) + file.encode("latin-1") + b"\0"
                for distance, line, file in lines))
        self.count += 1
        self.record(0, time, self.pack("2I4Q", self.pid, self.pid, address, address, size,
                                       self.count) + name.encode() + b"\0" + b"\xcc" * size)
        return self.count

    def move(self, time, index, old, new, size):
        self.record(1, time, self.pack("2I5Q", self.pid, self.pid, new, old, new, size, index))

    def save(self, folder):
        folder.mkdir(exist_ok=True)
        (folder / f"jit-{self.pid}.dump").write_bytes(self.data)
        return folder / f"jit-{self.pid}.dump"
