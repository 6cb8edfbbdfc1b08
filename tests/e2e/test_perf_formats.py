"""The outputs of symd perf, read by the real pprof, an XML parser and a browser."""
import json
import os
import pty
import re
import shutil
import signal
import termios
from urllib.parse import unquote
from xml.etree import ElementTree

import pytest

from support import BUILD, ROOT, corpus
from support import perf_data as data
from support.arm import Arm
from support.perf_data import Recording, named_code, parse_folded
from support.process import run
from support.recording import (build_pprof, build_tasks, code_segment_of, parse_script,
                               without_problems)

HOSTILE = "</text><script>window.hacked=1</script>]]>&amp;"
AWKWARD = "f::<[u8; 2]>\x1b\udcff\uffff"
LONG = "long::" + "é" * 300 + "::tail"
CYCLES = "--event=cycles"
SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    """Ten samples: four in an inlined function, and the rest in generated code and the kernel."""
    folder = tmp_path_factory.mktemp("formats")
    program = build_tasks(folder / "tasks")
    start, size = corpus.symbols(program)["in_child"]
    chains = run("llvm-symbolizer", "--obj", program, *map(hex, range(start, start + size))).stdout
    inlined = start + [x.split()[0] for x in chains.strip().split("\n\n")].index("count_down")
    offset, address, size = code_segment_of(program)

    recording = Recording(["cpu_core/cycles/", "cpu_atom/cycles/", "faults", "dummy:HG"])
    (main, hostile, awkward, long, *standard), names = named_code(
        recording, folder, "main", HOSTILE, AWKWARD, LONG, "core::fmt::write", "core::b", "core::a")
    recording.mmap(program, 0x400000 + address, size, offset, build_id=corpus.build_id(program))
    recording.kernel_symbol("in_kernel", 0xffffffffc0000000, 0x80)
    for event in 0, 0, 1, 1:
        recording.sample(0x400000 + inlined, main, event=event)
    for _ in range(2):
        recording.sample(hostile, main, main, period=100)
    for callees in [awkward], [long], standard:
        recording.sample(*callees, main)
    recording.sample(data.IN_KERNEL, 0xffffffffc0000010, data.IN_USER, main, mode=data.KERNEL)
    recording.sample(main, event=2)
    return recording.save(folder / "perf.data"), names


@pytest.fixture(scope="module")
def pprof(tmp_path_factory):
    program = build_pprof(tmp_path_factory)
    return lambda *arguments: run(program, *arguments).stdout


def test_folded(symd, inputs):
    result = symd.run("perf", "-f", "folded", *inputs)
    assert "only cycles is shown. Other events, for --event: faults (1 sample)" in result.stderr
    assert "has 20% of the samples but 71% of the events; pass --weight period" in result.stderr
    folded = parse_folded(result.stdout)
    assert folded == {
        "app;main;in_child;count_down": 4, "app;main;main;" + HOSTILE.replace(";", ","): 2,
        "app;main;f::<[u8, 2]>?\udcff\uffff": 1, "app;main;" + LONG: 1,
        "app;main;core::a;core::b;core::fmt::write": 1, "app;main;in_kernel": 1}
    by_period = parse_folded(symd("perf", "-f", "folded", "--weight=period", CYCLES, *inputs))
    assert sorted(by_period.values()) == [10, 10, 10, 10, 40, 200]


def test_name_styles(symd, tmp_path):
    recording = Recording()
    (address,), names = named_code(recording, tmp_path, "_RINvCs6xxl1lAjzDf_1a1fhEB2_")
    recording.sample(address)
    path = recording.save(tmp_path / "perf.data")
    for style, name in ("full", "a::f::<u8>"), ("short", "a::f"), ("raw", names.read_text()[10:-1]):
        assert symd("perf", "-f", "folded", "--names", style, path, names) == f"app;{name} 1\n"


def test_report(symd, inputs):
    report = symd("perf", "--weight=samples", "--no-fold", *inputs)
    rows = [re.split(r"  +", line.strip()) for line in report.split("\n")]
    assert rows[:2] == [["10 samples of cycles"], ["Other events, for --event: faults (1 sample)"]]
    assert rows[4] == ["40.0%", "40.0%", "count_down (inlined)", "tasks"]
    assert ["0.0%", "100.0%", "main", "perf-1.map"] in rows  # recursion counts once
    assert ["0.0%", "40.0%", "in_child", "tasks"] in rows
    assert re.search(r"40\.0%  \S*tasks\.c:\d+ +count_down", report)
    assert LONG in report and "\x1b" not in report
    assert without_problems(symd("perf", "--top", "1", "--no-fold", *inputs)).count("\n") == 11


@pytest.mark.parametrize("columns", [40, 80, 133])
def test_the_report_fits_the_terminal(symd, inputs, columns):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (30, columns))
    run("sh", "-c", f'"$@" >{os.ttyname(theirs)}', "sh",
        symd.program, "perf", "--color=never", "--no-pager", *inputs, env=symd.env)
    lines = os.read(ours, 65536).decode(errors="replace").split("\r\n")
    os.close(ours), os.close(theirs)
    assert max(map(len, lines)) <= columns and 10 < len(lines) <= 30


def test_script(symd, inputs):
    samples = parse_script(symd("perf", "-f", "script", CYCLES, *inputs))
    assert len(samples) == 10 and samples[0][:2] == ("app", 1)
    assert [(frame.name, os.path.basename(frame.module)) for frame in samples[0].frames] == [
        ("count_down", "inlined"), ("in_child", "tasks"), ("main", "perf-1.map")]
    assert samples[-1].frames[0] == (0xffffffffc0000010, "in_kernel", 0x10, "[bpf]")


def test_pprof(symd, inputs, pprof, tmp_path):
    out = tmp_path / "out.pb.gz"
    symd("perf", "-o", out, *inputs)
    assert out.read_bytes()[:2] == b"\x1f\x8b"
    top = pprof("-top", out)
    assert "Type: cycles_samples" in top and "100% of 10 total" in top
    assert re.search(r" 4 40.00% +40.00% +4 40.00% +count_down \(inline\)", top)
    program = inputs[0].parent / "tasks"
    assert f"{program} {corpus.build_id(program)} [FN][FL][LN][IN]" in pprof("-raw", out)
    assert re.search(r"count_down \S+/tasks.c:\d+", pprof("-top", "-lines", out))
    assert "100% of 280 total" in pprof("-top", "-sample_index=cycles", out)
    assert "100% of 1 total" in pprof("-top", "-sample_index=faults_samples", out)
    assert "for 2, 20.00% of 10" in pprof("-top", "-tagfocus=event=cpu_atom", out)
    assert set(re.findall(r"(\w+): Total", pprof("-tags", out))) == {"comm", "event", "pid", "tid"}


def test_pprof_names_the_program_and_how_long_it_ran(symd, pprof, tmp_path):
    recording, out = Recording(), tmp_path / "out.pb.gz"
    recording.mmap("/gone/libc.so.6", 0x10000, 0x100)
    recording.mmap("/gone/app", 0x20000, 0x100)
    for time in 10**9, 3 * 10**9, 2**64 - 2**32:  # the last as from 'perf record --off-cpu'
        recording.sample(0x10010, 0x20010, time=time)
    symd.run("perf", "-o", out, recording.save(tmp_path / "perf.data"))
    top = pprof("-top", out)
    assert "File: app\n" in top and "Duration: 2s" in top


def test_pprof_labels_an_inferred_caller(symd, pprof, tmp_path):
    arm, out = Arm(), tmp_path / "out.pb.gz"
    arm.recording.sample(arm.in_leaf, arm.after_framed)
    arm.recording.sample(arm.in_framed, arm.after_framed)
    symd("perf", "-o", out, arm.recording.save(tmp_path / "perf.data"))
    assert "for 1, 50.00% of 2" in pprof("-top", "-tagfocus=inferred=framed", out)


def test_pprof_of_a_public_hybrid_capture(symd, pprof, tmp_path):
    if not (data.CAPTURES / "perf.data.hybrid_topology").exists():
        pytest.skip("no public captures: set SYMD_CAPTURES to their folder")
    symd.run("perf", data.CAPTURES / "perf.data.hybrid_topology", "-o", tmp_path / "out.pb.gz")
    assert "100% of 7 total" in pprof("-top", tmp_path / "out.pb.gz")


def test_flame_graph(symd, inputs):
    page = ElementTree.fromstring(
        symd("perf", "-f", "flamegraph", "--weight=samples", CYCLES, *inputs).encode())
    assert len(page.findall(f".//{SVG}script")) == 1
    frames = {group[0].text.split("\n")[0]: group for group in page.find("*[@id='frames']")}
    assert [frames[name].get("class") for name in (
        "in_child", "count_down", "core::fmt::write", "in_kernel", HOSTILE)] == [
        "own", "own inlined", "standard", "kernel", "other"]
    assert re.search(r"4 samples, 40.00%.*\n\S*tasks.c:\d+$", frames["count_down"][0].text)
    width = {name: float(group[1].get("width")) for name, group in frames.items()}
    assert width["count_down"] == pytest.approx(0.4 * width["all"], abs=0.1)


DRIVER = """<body><iframe src="graph.svg" width="1000" height="600"></iframe><script>
onload = () => {
  const view = frames[0], page = view.document;
  const frame = (name) => [...page.querySelectorAll("#frames > g")].find(
    (group) => group.firstChild.textContent.startsWith(name));
  const width = (name) => frame(name).querySelector("rect").getBoundingClientRect().width;
  const point = (name, type) => frame(name).querySelector("rect").dispatchEvent(
    new MouseEvent(type, { bubbles: true }));
  const text = (id) => page.getElementById(id).textContent;
  const search = (query) => {
    page.getElementById("search").value = query;
    page.getElementById("search").dispatchEvent(new Event("input"));
    return text("matched");
  };
  const seen = { before: width("</text>") / width("all") };
  point("count_down", "mouseover");
  seen.hover = text("details");
  point("</text>", "click");
  seen.zoomed = [width("</text>") / width("all"), width("count_down")];
  seen.label = frame("</text>").querySelector("text").textContent;
  seen.matches = ["main", "[u8", "<[u8", "^(count|in_k)", "("].map(search);
  view.dispatchEvent(new KeyboardEvent("keydown", { key: "Escape" }));
  seen.after = width("</text>") / width("all");
  const shown = () => [...page.querySelectorAll("#frames > g")].length;
  seen.folds = [shown(), (point("[std: 2", "click"), width("core::b") / width("[std: 2")),
                shown(), (point("[std: 2", "click"), shown())];
  page.getElementById("invert").click();
  seen.inverted = [...page.querySelectorAll(".graph:not([display=none]) > [data-span$=' 1']")].map(
    (group) => group.firstChild.textContent.split("\\n")[0]);
  seen.hacked = "hacked" in view;
  document.body.textContent = encodeURIComponent(JSON.stringify(seen));
};
</script>"""


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not installed")
@pytest.mark.parametrize("build_folder", [BUILD / "release"], ids=["release"])
def test_flame_graph_in_a_browser(symd, inputs, tmp_path):
    symd("perf", "-o", tmp_path / "graph.svg", "--weight=samples", CYCLES, *inputs)
    (tmp_path / "driver.html").write_text(DRIVER)
    page = run("chromium", "--headless", "--disable-gpu", "--no-first-run", "--disable-quic",
               "--disable-background-networking", "--disable-component-update", "--disable-sync",
               "--allow-file-access-from-files", f"--user-data-dir={tmp_path}/browser",
               *["--no-sandbox"] * (os.geteuid() == 0), "--dump-dom", tmp_path / "driver.html")
    seen = json.loads(unquote(re.search(r"<body>([^<\s]+)", page.stdout)[1]))
    assert seen["before"] == seen["after"] == pytest.approx(0.2, abs=0.01)
    assert seen["zoomed"] == [1, 0] and seen["label"] == HOSTILE and not seen["hacked"]
    assert re.search(r"tasks\.c:\d+", seen["hover"])
    closed = seen["folds"][0]
    assert seen["folds"] == [closed, 1, closed + 2, closed]
    assert {"count_down", "in_kernel"} < set(seen["inverted"]) and "main" not in seen["inverted"]
    assert seen["matches"] == [f"Matched: {share}.0%" for share in (100, 0, 10, 50, 0)]


def test_the_picture_in_the_docs_names_no_machine():
    picture = (ROOT / "docs/flamegraph.svg").read_text()
    assert "service::request" in picture and not re.search(r"/(home|root|tmp|work)/", picture)


def test_the_summary_puts_the_largest_gap_first(symd, tmp_path):
    recording, maps = Recording(), []
    for pid, named, nameless in (1, 18, 2), (2, 0, 5):
        (known, unknown), path = named_code(recording, tmp_path, "known", "unknown", pid=pid)
        path.write_text(path.read_text().splitlines()[0])
        maps.append(path)
        for address in [known] * named + [unknown] * nameless:
            recording.sample(address, pid=pid)
    summary = symd.run("perf", recording.save(tmp_path / "perf.data"), *maps).stderr
    assert "perf-2.map (20.0% of samples), perf-1.map (8.0%)" in summary


def test_a_failed_run_leaves_the_output_alone(symd, inputs, tmp_path):
    out = tmp_path / "out" / "graph.svg"
    out.parent.mkdir()
    out.write_text("precious")
    (tmp_path / "notes").write_text("not a recording\n")
    (tmp_path / "empty").touch()
    idle = Recording()
    idle.comm("sleep")
    for arguments, complaint in [
        ([tmp_path / "missing"], "missing: cannot open"),
        ([tmp_path / "notes"], "notes: is not a recording"), ([tmp_path / "empty"], "is empty"),
        ([symd.home], "home: is a folder"), ([inputs[1]], "no recording"),
        ([inputs[0].parent / "tasks"], "no recording"), ([], "symd record"),
        ([idle.save(tmp_path / "idle")], "holds no samples"),
        ([*inputs, "--pid", "77"], "none of the 11 samples"), ([out], "is an input"),
    ]:
        result = symd.run("perf", "-o", out, *arguments, status=1, cwd=tmp_path)
        assert complaint in result.stderr and result.stderr.count("\n") == 1
    full = symd.run("-c", 'trap "" XFSZ; ulimit -f 2; exec "$@"', "sh", symd.program, "perf", "-o",
                    out, *inputs, program="sh", status=1)
    assert "cannot write" in full.stderr
    run("sh", "-c", 'ulimit -c 0; ulimit -f 2; exec "$@"', "sh", symd.program, "perf", "-o", out,
        *inputs, env=symd.env, status=-signal.SIGXFSZ)
    assert list(out.parent.iterdir()) == [out] and out.read_text() == "precious"


def test_the_extension_chooses_the_format(symd, inputs, tmp_path):
    for name, form in [("a.svg", "flamegraph"), ("a.FOLDED", "folded"), ("a.script", "script"),
                       ("a.txt", "report"), ("a", "report")]:
        arguments = "--weight=samples", CYCLES, *inputs
        symd("perf", "-o", tmp_path / name, *arguments)
        assert (tmp_path / name).read_bytes() == symd("perf", "-f", form, *arguments, stdin=b"")
    symd("perf", "--stats", "-o", tmp_path / "a.json", *inputs)
    assert json.loads((tmp_path / "a.json").read_text())["sample_records"] == 11
    assert "add -o" in symd.run("perf", "--stats", "-f", "folded", *inputs, status=2).stderr
