"""Writes packs from docs/pack.md alone, and takes them apart."""
import functools
import io
import tarfile

from support.process import run

NONE = 2**32 - 1


@functools.cache
def crc32c_of_byte(crc):
    for _ in range(8):
        crc = crc >> 1 ^ 0x82f63b78 * (crc & 1)
    return crc


def crc32c(data):
    crc = NONE
    for byte in data:
        crc = crc >> 8 ^ crc32c_of_byte((crc ^ byte) & 0xff)
    return crc ^ NONE


def members(lines, files, version=1):
    """The manifest with these lines, and then the files."""
    text = f"symd pack {version}\n" + "".join(f"{line}\n" for line in lines)
    for name, data in files.items():
        recording = " recording=1" * name.startswith("recording/")
        text += f"file name={name}{recording} size={len(data)} crc32c={crc32c(data)}\n"
    return {"manifest": f"{text}end crc32c={crc32c(text.encode())}\n".encode(), **files}


def save(path, files):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as tar:
        for name, data in files.items():
            info = tarfile.TarInfo(f"symd-pack/{name}")
            info.size = len(data)
            tar.addfile(info, io.BytesIO(data))
    path.write_bytes(run("zstd", "-c", stdin=buffer.getvalue()).stdout)
    return path


def part(path, folder):
    """The contents of the first member in one of a pack's folders."""
    with tarfile.open(fileobj=io.BytesIO(run("zstd", "-dc", path, stdin=b"").stdout)) as tar:
        return next(tar.extractfile(member).read() for member in tar
                    if member.name.startswith(f"symd-pack/{folder}/"))
