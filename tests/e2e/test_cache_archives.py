"""symd cache add on archives, sound and otherwise."""
import gzip
import io
import random
import shutil
import struct
import tarfile
import zipfile

import pytest

from support.corpus import build_id
from support.layouts import Reference, build, entries, program, separate
from support.process import run

KERNEL = "0badc0de" * 5
KALLSYMS = b"0000000000000000 A fixed_percpu_data\nffffffff81000000 T _text\n"


def tar(members):
    """Members are bytes, or for a symbolic link its target as a string."""
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w") as archive:
        for name, content in members.items():
            header = tarfile.TarInfo(name)
            if isinstance(content, str):
                header.type, header.linkname, content = tarfile.SYMTYPE, content, b""
            header.size = len(content)
            archive.addfile(header, io.BytesIO(content))
    return out.getvalue()


def zipped(members, method=zipfile.ZIP_DEFLATED):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return out.getvalue()


def through(tool, data):
    return run(tool, "-1", "-c", stdin=data).stdout


def deb(members, folder):
    (folder / "DEBIAN").mkdir(parents=True)
    (folder / "DEBIAN").chmod(0o755)
    (folder / "DEBIAN/control").write_text(
        "Package: app\nVersion: 1\nArchitecture: all\nMaintainer: none\nDescription: app\n")
    for name, content in members.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    run("dpkg-deb", "-z1", "--build", folder, folder / "app.deb")
    return (folder / "app.deb").read_bytes()


def rpm(members):
    """A lead, two empty headers, and a compressed cpio archive."""
    payload = b""
    for number, (name, content) in enumerate({**members, "TRAILER!!!": b""}.items(), 1):
        path = name.encode() + b"\0"
        fields = (number, 0o100644, 0, 0, 1, 0, len(content), 0, 0, 0, 0, len(path), 0)
        for part in (b"070701" + b"".join(b"%08x" % field for field in fields) + path, content):
            payload += part + bytes(-len(part) % 4)
    lead = struct.pack(">IBBHH66sHH16x", 0xedabeedb, 3, 0, 0, 1, b"app-1", 1, 5)
    return lead + struct.pack(">I12x", 0x8eade801) * 2 + through("zstd", payload)


PACKERS = {
    "tar": lambda members, _: tar(members),
    "tar.gz": lambda members, _: gzip.compress(tar(members)),
    "tar.bz2": lambda members, _: through("bzip2", tar(members)),
    "tar.xz": lambda members, _: through("xz", tar(members)),
    "tar.zst": lambda members, _: through("zstd", tar(members)),
    "zip": lambda members, _: zipped(members),
    "deb": deb,
    "rpm": lambda members, _: rpm(members),
    "nested": lambda members, _: zipped({"inner.tar.bz2": through("bzip2", tar(members))}),
}


@pytest.mark.parametrize("kind", PACKERS)
def test_formats_are_known_by_content(symd, tmp_path, kind):
    app = program(tmp_path / "build/app")
    reference = Reference(symd, app)
    debug = separate(app, tmp_path / "build/debug")
    archive = tmp_path / "download"
    archive.write_bytes(PACKERS[kind]({
        "usr/share/doc/changelog.gz": gzip.compress(b"text"), "usr/share/doc/empty": b"",
        "usr/lib/debug/x.debug": debug.read_bytes(), "usr/bin/größe": app.read_bytes(),
    }, tmp_path / "package"))
    assert symd("cache", "add", archive) == f"{reference.id}  added    größe (DWARF)\n"
    assert entries(symd)[reference.id]["holds"] == ["executable", "debuginfo", "index"]
    reference.check(reference.id, "--no-index")
    assert b"present" in symd("cache", "add", "-", stdin=archive.read_bytes())


@pytest.mark.parametrize("companion", ["dwo", "dwp", "dwz"])
def test_members_find_their_companions(symd, tmp_path, companion):
    reference = Reference(symd, build(tmp_path / "plain"))
    folder = tmp_path / "build"
    app = build(folder, *["-gsplit-dwarf"] * (companion != "dwz"))
    if companion == "dwp":
        run("llvm-dwp-19", "-o", folder / "renamed.dwp", *folder.glob("*.dwo"))
        run("rm", *folder.glob("*.dwo"))
    elif companion == "dwz":
        run("dwz", "-m", folder / "common", app, program(folder / "sibling", seed=2))
    identity = build_id(app)
    run("tar", "-czf", tmp_path / "build.tgz", "-C", tmp_path, "build")
    shutil.rmtree(folder)
    symd("cache", "add", tmp_path / "build.tgz")
    assert companion in entries(symd)[identity]["holds"]
    reference.check(identity, "--no-index")


def test_perf_archive(symd, tmp_path):
    app = program(tmp_path / "app")
    identity = build_id(app)

    def add(kallsyms):
        symd("cache", "add", "-", stdin=through("bzip2", tar({
            f".build-id/{identity[:2]}/{identity[2:]}": f"../../opt/server/{identity}",
            f"opt/server/{identity}/elf": app.read_bytes(), f"opt/server/{identity}/probes": b"",
            f"[kernel.kallsyms]/{KERNEL}/kallsyms": kallsyms})))
        with open(symd("cache", "find", KERNEL, "kallsyms").strip(), "rb") as stored:
            return stored.read()

    hidden = KALLSYMS.replace(b"ffffffff81", b"0" * 10)
    rebooted = KALLSYMS.replace(b"81", b"9c")
    assert [add(text) for text in (hidden, KALLSYMS, hidden, rebooted)] == [
        hidden, KALLSYMS, KALLSYMS, rebooted]
    assert {entry["name"] for entry in entries(symd).values()} == {"server", "[kernel.kallsyms]"}


def test_members_are_filed_by_their_own_build_id_and_no_path_is_recreated(symd, tmp_path):
    apps = [program(tmp_path / f"in/app{seed}", seed) for seed in (1, 2, 3)]
    outside = tmp_path / "outside"
    outside.mkdir()
    symd("cache", "add", "-", cwd=outside, stdin=tar({
        "link": str(outside), "link/a": apps[0].read_bytes(),
        f"{outside}/line\nbreak": apps[1].read_bytes(),
        f"../outside/{KERNEL}/elf": apps[2].read_bytes()}))
    assert set(entries(symd)) == set(map(build_id, apps))
    assert list(outside.iterdir()) == []
    assert not any(path.is_symlink() for path in symd.cache.rglob("*"))
    assert len(symd("cache", "list").splitlines()) == 4


def two_programs_apart(tmp_path):
    first, second = (program(tmp_path / f"app{seed}", seed) for seed in (1, 2))
    filler = random.Random(1).randbytes(600_000)
    return first, {"first": first.read_bytes(), "filler": filler, "second": second.read_bytes()}


@pytest.mark.parametrize("kind", PACKERS)
def test_a_truncated_archive_keeps_the_members_before_the_cut(symd, tmp_path, kind):
    first, members = two_programs_apart(tmp_path)
    members = dict(zip("abc", members.values()))  # dpkg-deb sorts them
    whole = PACKERS[kind](members, tmp_path / "package")
    (tmp_path / "cut").write_bytes(whole[:len(whole) * 3 // 4])
    message = symd.run("cache", "add", tmp_path / "cut", status=1).stderr
    assert f"{tmp_path}/cut" in message and "truncated" in message and "kept the 1 " in message
    assert list(entries(symd)) == [build_id(first)]


@pytest.mark.parametrize("kind", ["gzip", "zstd", "zip"])
def test_what_a_failed_checksum_covers_is_not_stored(symd, tmp_path, kind):
    """Random bytes are packed as they are, so that only a checksum can see one of them change."""
    first, members = two_programs_apart(tmp_path)
    filler = members.pop("filler")
    members["second"] += filler
    packed = zipped(members, zipfile.ZIP_STORED) if kind == "zip" else through(kind, tar(members))
    damaged = bytearray(packed)
    damaged[packed.index(filler[300_000:300_016])] ^= 1
    message = symd.run("cache", "add", "-", stdin=bytes(damaged), status=1).stderr
    assert b"damaged" in message
    assert list(entries(symd)) == [build_id(first)] * (kind == "zip")


@pytest.mark.parametrize("kind", ["tar.gz", "tar.bz2", "tar.xz", "tar.zst", "zip"])
def test_random_damage_never_stores_a_wrong_file(symd, tmp_path, kind):
    originals = {path.name: path.read_bytes()
                 for path in (program(tmp_path / f"app{seed}", seed) for seed in (1, 2))}
    whole = PACKERS[kind](originals, None)
    choices = random.Random(kind)
    for _ in range(12):
        damaged = bytearray(whole)
        damaged[choices.randrange(len(whole))] ^= 1 << choices.randrange(8)
        symd.run("cache", "add", "-", stdin=bytes(damaged), status=None)
        for path in symd.cache.glob("*/debuginfo"):
            assert path.read_bytes() in originals.values()
            shutil.rmtree(path.parent)


def test_a_damaged_member_does_not_stop_the_others(symd, tmp_path):
    app = program(tmp_path / "app")
    message = symd.run("cache", "add", "-", status=1, stdin=tar(
        {"cut": app.read_bytes()[:3000], "app": app.read_bytes()})).stderr
    assert b"standard input(cut): damaged" in message
    assert list(entries(symd)) == [build_id(app)]


@pytest.mark.parametrize("kind", ["tar.gz", "zip", "nested", "gz"])
def test_unpacked_size_is_limited(symd, tmp_path, kind):
    members = {"app": program(tmp_path / "app").read_bytes(), "a": bytes(600_000),
               "b": bytes(600_000)}
    packed = gzip.compress(b"".join(members.values())) if kind == "gz" else PACKERS[kind](
        members, None)
    message = symd.run("cache", "add", "--max-unpacked", "1M", "-", stdin=packed, status=1).stderr
    assert b"limit of 1.0 MiB" in message and b"--max-unpacked" in message
    assert list((symd.cache / "incoming").iterdir()) == []
    symd("cache", "add", "--max-unpacked", "2M", "-", stdin=packed)


def test_a_member_that_claims_too_much_is_refused_unread(symd):
    header = tarfile.TarInfo("huge")
    header.size = 33 << 30
    message = symd.run("cache", "add", "-", stdin=header.tobuf() + bytes(1024), status=1).stderr
    assert b"limit of 32 GiB" in message


def test_an_unreadable_compression_is_not_called_damage(symd):
    deflate64 = bytearray(zipped({"a": b"text"}))
    deflate64[8] = 9  # the method, in the member's header
    for packed in bytes(deflate64), run("zstd", "--long=31", stdin=tar({"a": b"text"})).stdout:
        message = symd.run("cache", "add", "-", stdin=packed, status=1).stderr
        assert b"unpack it first" in message and b"damaged" not in message


def test_nesting_is_limited(symd):
    packed = b"text"
    for _ in range(13):
        packed = gzip.compress(packed)
    assert b"12 layers" in symd.run("cache", "add", "-", stdin=packed, status=1).stderr


def test_an_archive_with_nothing_to_store_says_so(symd):
    message = symd.run("cache", "add", "-", stdin=tar({"README": b"text"}), status=1).stderr
    assert b"holds no program or debug file" in message
