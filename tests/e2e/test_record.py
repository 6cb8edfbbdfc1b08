"""symd record, with the real perf and with stand-ins for the perf of other machines."""
import json
import os
import re
import shlex
import shutil
import signal
import subprocess

import pytest

from support import corpus
from support.process import TIMEOUT, run
from support.recording import Perf


@pytest.fixture(scope="module")
def perf(tmp_path_factory):
    return Perf(tmp_path_factory.mktemp("perf"))


@pytest.fixture
def naps(perf, tmp_path):
    return shutil.copy(corpus.build("naps"), tmp_path / "naps")


def stand_in(tmp_path, script=""):
    """A perf that notes its arguments, runs `script`, and records nothing."""
    path = tmp_path / "perf"
    path.write_text(f'#!/bin/sh\necho "$@" >>{tmp_path}/calls\n{script}\n')
    path.chmod(0o755)
    return {"PERF": path}


def flags_for(symd, tmp_path, *arguments, script="", env=None):
    result = symd.run("record", *arguments, env={**stand_in(tmp_path, script), **(env or {})},
                      cwd=tmp_path, status=1)
    assert "perf made no recording" in result.stderr
    return (tmp_path / "calls").read_text().splitlines()[-1], result.stderr


def entries(symd):
    return {entry["name"] for entry in json.loads(symd("cache", "list", "--json"))}


def test_a_command_runs_as_it_would_alone_and_its_recording_outlives_it(symd, naps, tmp_path):
    """As cargo's runner, symd gets no "--" before the command."""
    script = 'read word; echo "$word $0 $1"; ./naps 0 40 7'
    result = symd.run("record", "-F", "2000", "sh", "-c", script, "it's", "--wall", stdin="in\n",
                      cwd=tmp_path, status=7)
    assert result.stdout.startswith("in it's --wall\nslept ")
    assert re.search(r"% +compute ", result.stdout)
    shown = shlex.split(re.search("^symd: (perf record .*)", result.stderr, re.M)[1])
    assert shown[-6:] == ["--", "sh", "-c", script, "it's", "--wall"] and shown.count("-F") == 1

    naps.unlink()
    assert re.search(r"^naps;_start;.*;main;compute \d+$",
                     symd.run("perf", "-f", "folded", cwd=tmp_path).stdout, re.M)


def test_the_budget_evicts_what_record_kept_and_nothing_else(symd, naps, tmp_path):
    symd("cache", "add", shutil.copy(corpus.build("gcc-dwarf5"), tmp_path / "mine"))
    symd.run("record", "-q", "./naps", "0", "10", cwd=tmp_path)
    assert {"mine", "naps", "libc.so.6"} <= entries(symd)
    symd("cache", "add", naps)
    result = symd.run("record", "-q", "./naps", "0", "10", cwd=tmp_path,
                      env={"SYMD_RECORD_BUDGET": "1K"})
    assert entries(symd) == {"mine", "naps"}
    assert re.fullmatch(r"slept \S+\n", result.stdout)
    assert "libc.so.6 is not kept" in result.stderr and "perf record" not in result.stderr


@pytest.mark.parametrize("send, number", [(os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM)])
def test_an_interrupted_recording_is_whole(symd, naps, tmp_path, send, number):
    with symd.start("record", naps, "0", "-1", cwd=tmp_path, start_new_session=True,
                    stderr=subprocess.DEVNULL) as child:
        assert child.stdout.readline().startswith(b"slept")
        send(child.pid, number)
        assert b"compute" in child.communicate(timeout=TIMEOUT)[0]
    assert child.returncode in (128 + signal.SIGINT, 128 + signal.SIGTERM)
    assert json.loads(symd.run("perf", "--stats", cwd=tmp_path).stdout)["complete"]


def test_a_running_process(symd, naps, tmp_path):
    with subprocess.Popen([naps, "0", "-1"], stdout=subprocess.PIPE) as child:
        try:
            child.stdout.readline()
            symd.run("record", "-o", "live.data", "-p", child.pid, "sleep", "0.3", cwd=tmp_path)
        finally:
            child.kill()
    naps.unlink()
    assert ";main;compute " in symd.run("perf", "-f", "folded", tmp_path / "live.data").stdout


def test_frame_pointers_are_used_only_if_all_code_keeps_them(symd, tmp_path):
    source = "void f(void) { volatile char b[999]; b[0] = 0; } void _start(void) { f(); }"
    for name, flags in {"kept": [], "omitted": ["-fomit-frame-pointer"]}.items():
        run("gcc", "-g", "-static", "-nostdlib", *flags, "-xc", "-", "-o", tmp_path / name,
            stdin=source)
    run("gcc", "-g", "-fomit-frame-pointer", "-shared", "-fPIC", "-nostdlib", "-xc", "-", "-o",
        tmp_path / "libomitted.so", stdin="void g(void) { volatile char b[999]; b[0] = 0; }")
    run("gcc", "-g", "-nostdlib", "-xc", "-", "-o", tmp_path / "mixed", "-xnone",
        "-Wl,--no-as-needed", tmp_path / "libomitted.so", stdin=source)
    for program, way in [("./kept", "fp"), ("./omitted", "dwarf,"), ("./mixed", "dwarf,"),
                         ("env", "dwarf,")]:
        assert f"--call-graph {way}" in flags_for(symd, tmp_path, program)[0], program


def test_the_flags_of_the_user_overrule_ours(symd, tmp_path):
    flags, _ = flags_for(symd, tmp_path, "--wall", "-ge", "faults", "--count=9", "--all-user",
                         "--delay", "5", "-dz3", "-m", "8", "-k", "raw", "--", "true", "-o")
    assert flags == ("record -o perf.data --buildid-mmap --no-bpf-event -g -e faults --count=9 "
                     "--all-user --delay 5 -d -z3 -m 8 -k raw -e context-switches/period=1/k "
                     "--switch-events -- true -o")


def refusing(flag, words):
    return f'case "$*" in *{flag}*) echo "{words}" >&2; exit 255; esac\n'


def test_what_perf_refuses_is_done_without(symd, tmp_path):
    caps = tmp_path / "sys/bus/event_source/devices/cpu_core/caps"
    caps.mkdir(parents=True)
    (caps / "max_precise").write_text("3\n")
    real_cores = {"SYSFS_PATH": tmp_path / "sys"}
    assert "-e cycles:P" in flags_for(symd, tmp_path, "true", env=real_cores)[0]

    script = (refusing("cycles", "The cycles:P event is not supported.")
              + refusing("' -m '", "Permission error mapping pages.")
              + refusing("buildid-mmap", "Failed: no support to record build id in mmap events")
              + refusing("context-switches", "perf_event_paranoid setting is 2"))
    flags, _ = flags_for(symd, tmp_path, "true", script=script, env=real_cores)
    assert "-e cpu-clock" in flags and not {"-m", "-z", "--buildid-mmap"} & set(flags.split())
    flags, said = flags_for(symd, tmp_path, "--wall", "true", script=script)
    assert "--user-callchains" in flags and "--switch-events" in flags
    assert "context-switches" not in flags
    assert "no stacks" in said and "sysctl kernel.perf_event_paranoid=1" in said


def test_each_obstacle_has_its_fix(symd, tmp_path):
    def message(*arguments, status=1, script=None):
        env = {"PERF": tmp_path / "absent"} if script is None else stand_in(tmp_path, script)
        return symd.run("record", *arguments, env=env, cwd=tmp_path, status=status).stderr

    assert "apt install linux-perf" in message("true")
    assert f"linux-tools-{os.uname().release}" in message(
        "true", script=refusing("record", "WARNING: perf not found for kernel 6.8"))
    assert "sysctl kernel.perf_event_paranoid=1" in message(
        "true", script=refusing("record", "No permission to enable cpu-clock event."))
    assert "other rights than you" in message(
        "-p", os.getpid(), script=refusing("' -p '", "perf_event_paranoid setting is 2"))
    assert "no process 4194305" in message("-p", "4194305")
    assert "give a command" in message("--wall", status=2)
    assert "Is a directory" in run(symd.program, "record", tmp_path, status=126).stderr
    result = run(symd.program, "record", "perf", env={"PATH": "/nowhere"}, cwd=tmp_path, status=127)
    assert "write ./perf" in result.stderr
