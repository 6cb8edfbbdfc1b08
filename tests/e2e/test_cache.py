"""symd cache: adding, listing, removing, checking and collecting."""
import os
import pty
import select
import shutil
import struct
import time

import pytest

from support.corpus import build_id, section
from support.layouts import Reference, build, damage_dwarf, entries, program, separate
from support.process import run

DAY = 86400


def stored(symd, identity, name):
    return symd.cache / identity / name


def set_last_use(symd, identity, days_ago):
    for path in (symd.cache / identity).iterdir():
        os.utime(path, (time.time() - days_ago * DAY,) * 2)


def add_three(symd, tmp_path):
    """Their build-ids; they were last used 30, 20 and 10 days ago."""
    apps = [program(tmp_path / f"app{seed}", seed) for seed in (1, 2, 3)]
    symd("cache", "add", *apps)
    identities = [build_id(app) for app in apps]
    for identity, days in zip(identities, (30, 20, 10)):
        set_last_use(symd, identity, days)
    return identities


def test_the_store_has_real_copies_in_debuginfods_layout(symd, tmp_path):
    app = program(tmp_path / "app")
    reference, original = Reference(symd, app), app.read_bytes()
    assert symd("cache", "add", app) == f"{reference.id}  added    app (DWARF)\n"
    assert app.stat().st_nlink == 1
    app.write_bytes(b"a linker rewrote it in place")
    for name in ("executable", "debuginfo"):
        assert stored(symd, reference.id, name).read_bytes() == original
    reference.check(reference.id)

    entry = entries(symd)[reference.id]
    assert abs(entry.pop("size") - len(original)
               - stored(symd, reference.id, "index").stat().st_size) < 10
    assert entry.pop("last_use").startswith(time.strftime("%Y-", time.gmtime()))
    assert entry == {"build_id": reference.id, "name": "app", "detail": "dwarf",
                     "holds": ["executable", "debuginfo", "index"],
                     "labels": [], "pinned": False, "automatic": False}
    assert symd.cache.stat().st_mode & 0o777 == 0o700


def test_a_program_that_was_linked_elsewhere_is_compared_only_once(symd, tmp_path):
    app = program(tmp_path / "app")
    reference = Reference(symd, app)
    symd("cache", "add", app)
    entry, origin = symd.cache / reference.id, "user.symd.origin.1"
    if origin not in os.listxattr(entry):
        pytest.skip("this file system has no extended attributes")
    os.link(app, tmp_path / "as perf record does")
    reference.check(app)
    assert os.getxattr(entry, origin).endswith(struct.pack("=Q", app.stat().st_ctime_ns))


@pytest.mark.parametrize("variables, folder", [
    ({"XDG_CACHE_HOME": "{home}/xdg"}, "xdg/symd"), ({"XDG_CACHE_HOME": "relative"}, ".cache/symd"),
    ({"SYMD_CACHE": ""}, ".cache/symd"), ({"SYMD_CACHE": "{home}/a b/c/"}, "a b/c")])
def test_where_the_cache_is(symd, tmp_path, variables, folder):
    app = program(tmp_path / "app")
    env = {"SYMD_CACHE": None, **{key: text.format(home=symd.home)
                                  for key, text in variables.items()}}
    symd("cache", "add", app, env=env)
    assert (symd.home / folder / build_id(app) / "index").exists()


def test_with_no_place_for_a_cache_lookups_still_work(symd, tmp_path):
    app = program(tmp_path / "app")
    reference = Reference(symd, app)
    for env, cause in (({"SYMD_CACHE": None, "HOME": None}, "set SYMD_CACHE"),
                       ({"SYMD_CACHE": app / "cache"}, f"{app}/cache")):
        reference.check(app, env=env)
        assert cause in symd.run("cache", "add", app, env=env, status=1).stderr


def test_a_store_of_another_version_is_left_alone(symd, tmp_path):
    identities = add_three(symd, tmp_path)
    assert (symd.cache / "version").read_text() == "symd cache 1\n"
    (symd.cache / "version").write_text("symd cache 2\n")
    for words in (["add", tmp_path / "app1"], ["list"], ["gc", "--max-size=0"],
                  ["remove", "--all"]):
        assert "upgrade symd" in symd.run("cache", *words, status=1).stderr
    assert all(stored(symd, identity, "index").exists() for identity in identities)


def test_a_folder_is_searched_and_what_is_there_is_skipped(symd, tmp_path):
    target = tmp_path / "target"
    app = program(target / "release/deps/app-1f3a")
    (target / "release/app").hardlink_to(app)
    (target / "release/app.d").write_text("app: main.rs\n")
    (target / "loop").symlink_to(target)
    (target / "dangling").symlink_to("nowhere")
    os.mkfifo(target / "pipe")
    run("tar", "-czf", target / "old.tar.gz", "-C", tmp_path, program(tmp_path / "old", 2).name)
    build(target / "anonymous", build_id="none")

    result = symd.run("cache", "add", target)
    assert "1 file with no build-id" in result.stderr and "anonymous/app" in result.stderr
    assert sorted(entry["name"] for entry in entries(symd).values()) == ["app", "old"]
    files = {path: path.stat().st_ino for path in symd.cache.glob("*/*")}
    assert symd.run("cache", "add", target).stdout.count(" present ") == 2
    assert {path: path.stat().st_ino for path in symd.cache.glob("*/*")} == files


def test_one_bad_input_does_not_stop_the_rest(symd, tmp_path):
    app = program(tmp_path / "app")
    (tmp_path / "text").write_text("hello\n")
    (tmp_path / "empty").touch()
    (tmp_path / "folder").mkdir()
    (tmp_path / "cut").write_bytes(app.read_bytes()[:2000])
    bad = ["absent", "text", "empty", "folder", "cut", "ab" * 20]
    result = symd.run("cache", "add", *bad, "app", cwd=tmp_path, status=1)
    assert len(result.stderr.splitlines()) == len(bad)
    assert all(name in result.stderr for name in bad)
    assert list(entries(symd)) == [build_id(app)]


def test_a_poorer_file_never_replaces_a_richer_one(symd, tmp_path):
    full = program(tmp_path / "full")
    reference = Reference(symd, full)
    run("strip", full, "-o", tmp_path / "stripped")
    run("strip", "-g", full, "-o", tmp_path / "symbols")
    run("strip", "-g", "-x", full, "-o", tmp_path / "globals")
    rising = [tmp_path / "stripped", tmp_path / "globals", tmp_path / "symbols", full]
    for count, richest in enumerate(rising):
        assert " added " in symd("cache", "add", richest)
        for poorer in rising[:count]:
            assert " present " in symd("cache", "add", poorer)
        assert stored(symd, reference.id, "executable").read_bytes() == richest.read_bytes()
        assert entries(symd)[reference.id]["detail"] == ["stripped", "symbols", "symbols",
                                                         "dwarf"][count]
    reference.check(tmp_path / "stripped")


def test_adding_a_program_brings_its_debug_file(symd, tmp_path):
    app = program(tmp_path / "bin/app")
    reference = Reference(symd, app)
    separate(app, tmp_path / "bin/.debug/x", link=True)
    symd("cache", "add", app)
    shutil.rmtree(app.parent)
    reference.check(reference.id, "--no-index")


def test_damaged_dwarf_is_stored_and_gives_way_to_a_sound_copy(symd, tmp_path):
    sound, damaged = program(tmp_path / "sound"), program(tmp_path / "damaged")
    reference = Reference(symd, sound)
    damage_dwarf(damaged)
    assert f"{damaged}: " in symd.run("cache", "add", damaged, status=1).stderr
    assert entries(symd)[reference.id]["holds"] == ["executable", "debuginfo"]
    assert "damaged" in symd.run("cache", "check", status=1).stderr
    symd("cache", "add", sound)
    symd("cache", "gc", "--max-size", entries(symd)[reference.id]["size"] - 1)  # drops the index
    symd.run("cache", "add", damaged, status=1)
    for name in ("executable", "debuginfo"):
        assert stored(symd, reference.id, name).read_bytes() == sound.read_bytes()


@pytest.mark.parametrize("mend", [["add", "{id}"], ["add", "{app}"], ["check", "--repair"]],
                         ids=str)
@pytest.mark.parametrize("damage", [
    lambda data: data[:-9] + bytes([data[-9] ^ 1]) + data[-8:], lambda data: data[:100],
    lambda data: b""], ids=["changed", "cut", "empty"])
def test_a_damaged_index_is_noticed_bypassed_and_rebuilt(symd, tmp_path, mend, damage):
    app = program(tmp_path / "app")
    reference = Reference(symd, app)
    symd("cache", "add", app)
    index = stored(symd, reference.id, "index")
    sound = index.read_bytes()
    index.write_bytes(damage(sound))
    assert reference.ask(reference.id)[0] == reference.chains
    assert str(index) in symd.run("cache", "check", status=1).stderr
    symd.run("cache", *(word.format(id=reference.id, app=app) for word in mend))
    assert index.read_bytes() == sound
    assert symd("cache", "check") == "1 entry checked, all sound\n"


def test_check_finds_a_misfiled_or_cut_file(symd, tmp_path):
    first, second, _ = add_three(symd, tmp_path)
    stored(symd, first, "debuginfo").write_bytes((tmp_path / "app2").read_bytes())
    os.truncate(stored(symd, second, "debuginfo"), 4000)
    message = symd.run("cache", "check", status=1).stderr
    assert f"{first}/debuginfo: has another build-id" in message
    assert f"{second}/debuginfo: damaged" in message
    symd("cache", "add", tmp_path / "app1")
    symd.run("cache", "check", "--repair")
    symd("cache", "check")
    assert entries(symd)[second]["holds"] == ["index"]


def test_find_and_remove_take_an_id_its_start_a_name_or_a_path(symd, tmp_path):
    first, second, third = add_three(symd, tmp_path)
    for word in (first, first.upper(), first[:7], "app1", tmp_path / "app1"):
        assert symd("cache", "find", word) == f"{stored(symd, first, 'debuginfo')}\n"
    for kind in ("executable", "index"):
        assert symd("cache", "find", first, kind) == f"{stored(symd, first, kind)}\n"
    for words in ([first, "kallsyms"], ["ab" * 20], ["nonsense"]):
        assert not symd.run("cache", "find", *words, status=1).stdout

    result = symd.run("cache", "remove", first[:7], "absent", "app2", second, "", status=1)
    assert "'absent' is not in the cache" in result.stderr and result.stdout.count("removed") == 2
    assert list(entries(symd)) == [third]
    symd("cache", "remove", "--all")
    assert "is empty" in symd("cache", "list")


def test_an_ambiguous_start_removes_nothing(symd, tmp_path):
    symd("cache", "add", *(build(tmp_path / end, build_id=f"0x11223344556677{end}")
                           for end in ("01", "02")))
    assert "more digits" in symd.run("cache", "remove", "112233", status=1).stderr
    assert "2 entries are called app" in symd.run("cache", "find", "app", status=1).stderr
    assert len(entries(symd)) == 2


def test_gc_takes_cold_entries_before_hot_indexes(symd, tmp_path):
    first, second, third = add_three(symd, tmp_path)

    def collect(bytes_over):
        total = sum(entry["size"] for entry in entries(symd).values())
        symd("cache", "gc", f"--max-size={total - bytes_over}")
        return {key: "index" in entry["holds"] for key, entry in entries(symd).items()}

    assert collect(0) == {first: True, second: True, third: True}
    assert collect(1) == {first: False, second: True, third: True}
    assert collect(entries(symd)[first]["size"] + 1) == {second: False, third: True}
    symd("cache", "check", "--repair")
    assert collect(0) == {second: True, third: True}


def test_gc_leaves_a_pinned_build_all_that_cannot_be_made_again(symd, tmp_path):
    first, second, third = add_three(symd, tmp_path)
    assert symd("cache", "pin", "app1") == f"{first}  pinned  app1\n"
    assert "pinned" in symd("cache", "list", first) and entries(symd)[first]["pinned"]
    symd("cache", "gc", "--max-age=2w")
    assert set(entries(symd)) == {first, third}
    assert "is pinned" in symd.run("cache", "gc", "--max-size=0").stderr
    assert [entry["holds"] for entry in entries(symd).values()] == [["executable", "debuginfo"]]
    symd("cache", "unpin", first)
    symd("cache", "gc", "--max-size=0")
    assert entries(symd) == {}


@pytest.mark.parametrize("kind, part", [("executable", ".text"), ("debuginfo", ".debug_info"),
                                        ("dwp", ".debug_info.dwo")])
def test_a_stored_copy_with_a_block_of_zeros_is_replaced(symd, tmp_path, kind, part):
    app = build(tmp_path, "-gdwarf-4", "-gsplit-dwarf")
    run("llvm-dwp-19", "-e", app, "-o", f"{app}.dwp", cwd=tmp_path)
    symd("cache", "add", app)
    copy = stored(symd, build_id(app), kind)
    sound = copy.read_bytes()
    offset = section(copy, part)[1] + 16
    copy.write_bytes(sound[:offset] + bytes(64) + sound[offset + 64:])
    assert " added " in symd("cache", "add", app) and copy.read_bytes() == sound
    assert " present " in symd("cache", "add", app)


@pytest.mark.parametrize("is_packed", [False, True])
def test_holes_stay_holes(symd, tmp_path, is_packed):
    app = program(tmp_path / "app")
    os.truncate(app, 16 << 20)
    run("zstd", "-1", app)
    symd("cache", "add", f"{app}.zst" if is_packed else app)
    copy = stored(symd, build_id(app), "executable")
    assert copy.read_bytes() == app.read_bytes()
    assert copy.stat().st_blocks < app.stat().st_blocks + 2048


def test_gc_by_age_where_upkeep_is_not_use(symd, tmp_path):
    first, second, third = add_three(symd, tmp_path)
    (symd.cache / "2024").mkdir()
    (symd.cache / "2024/notes").write_text("not ours")
    before = entries(symd)
    symd("cache", "check")
    symd("cache", "gc")
    assert entries(symd) == before
    symd("cache", "add", tmp_path / "app1")
    symd("cache", "gc", "--max-age", "2 weeks")
    assert set(entries(symd)) == {first, third}
    symd("cache", "gc", "--max-size", "0")
    assert entries(symd) == {} and (symd.cache / "2024/notes").exists()


def test_a_lookup_counts_as_use(symd, tmp_path):
    if os.statvfs(tmp_path).f_flag & os.ST_NOATIME:
        pytest.skip("this file system keeps no access times")
    first, _, _ = add_three(symd, tmp_path)
    symd("lookup", first, "main")
    symd("cache", "gc", "--max-age=1d")
    assert list(entries(symd)) == [first]


@pytest.mark.parametrize("words", [
    [], ["frob"], ["add"], ["find"], ["find", "abcd", "source"], ["remove"],
    ["remove", "--all", "app"], ["list", "--repair"], ["gc", "5G"], ["gc", "--max-size=-1"],
    ["gc", "--max-size=1,5G"], ["gc", "--max-size="], ["gc", "--max-size=0x10"],
    ["gc", "--max-age=30"], ["gc", "--max-age=6m"]], ids=str)
def test_usage_errors(symd, words):
    assert "symd cache --help" in symd.run("cache", *words, status=2).stderr


def test_reading_an_absent_cache_creates_nothing(symd):
    assert symd("cache", "list", "--json") == "[]\n"
    for command in ("list", "check", "gc"):
        symd("cache", command)
    assert not symd.cache.exists()


def test_progress_shows_on_a_terminal(symd, tmp_path):
    data = program(tmp_path / "app").read_bytes()
    screen, terminal = pty.openpty()
    with symd.start("cache", "add", "-", stderr=terminal) as process:
        os.close(terminal)
        process.stdin.write(data)
        while not select.select([screen], [], [], 0.05)[0]:
            process.stdin.write(b"\0")
        process.stdin.close()
        assert b"\rreading: " in os.read(screen, 4096)
        assert b"added" in process.stdout.read()
    os.close(screen)
