"""What the documents say about the tree itself."""
import graphlib
import json
import re
from collections import defaultdict

from support import BUILD, ROOT
from support.process import run

LAYER_ROOTS = ("cache", "demangle", "include", "symd")
# Each follows a grammar whose rules refer to one another, and so counts as one module.
RECURSIVE_DESCENT = ("demangle/itanium/parse", "demangle/itanium/print", "demangle/rust/v0")


def test_the_table_of_layers_has_every_folder_and_includes_point_up_it():
    table = re.search(r"\| Folder \|.*?\n\n", (ROOT / "docs/architecture.md").read_text(), re.S)[0]
    rank = {folder: row for row, line in enumerate(table.splitlines())
            for folder in re.findall(r"`(\S+)/`", line.partition(" | ")[0])}
    folders = {str(path.relative_to(ROOT)) for top in ("include", "symd")
               for path in (ROOT / top).iterdir() if path.is_dir()}
    assert set(rank) == folders | {"cache", "demangle"}
    assert [path.name for path in (ROOT / "symd").iterdir() if not path.is_dir()] == []

    def rank_of(path):
        return rank[max((folder for folder in rank if path.startswith(folder + "/")), key=len)]

    uses = [(str(path.relative_to(ROOT)), quoted or f"include/{bracketed}")
            for top in LAYER_ROOTS for path in (ROOT / top).rglob("*.[ch]")
            for quoted, bracketed in re.findall(r'#include (?:"(.*/.*)"|<(symd/.*)>)',
                                                path.read_text())]
    assert len(uses) > 100
    assert [(user, used) for user, used in uses if rank_of(used) > rank_of(user)] == []


def module_of(path):
    return next((name for name in RECURSIVE_DESCENT if path.startswith(name)), path[:-2])


def includes():
    """A header without a source may be one that the parts of a module share."""
    return [(str(path.relative_to(ROOT)), used)
            for top in LAYER_ROOTS for path in (ROOT / top).rglob("*.[ch]")
            for used in re.findall(r'#include "(.*/.*\.h)"', path.read_text())
            if path.suffix == ".h" or (ROOT / used).with_suffix(".c").exists()]


def calls():
    """Between sources, as the linker sees them."""
    folder = BUILD / "release"
    sources = {step["output"]: step["file"].removeprefix("../../")
               for step in json.loads((folder / "compile_commands.json").read_text())}
    # These stand in for functions of libraries, which any layer may call.
    ours = [output for output, source in sources.items() if source.startswith(LAYER_ROOTS)
            and not source.startswith(("symd/cli/deferred/", "symd/cli/common/allocation"))]
    symbols = re.findall(r"^(\S+): (\S+) (\w)", run("nm", "-gAP", *ours, cwd=folder).stdout, re.M)
    homes = {name: sources[output] for output, name, kind in symbols if kind != "U"}
    return [(sources[output], homes[name]) for output, name, kind in symbols
            if kind == "U" and name in homes]


def test_no_circle_of_includes_or_calls_even_within_a_folder():
    assert ("symd/core/lookup.c", "symd/core/module.c") in calls()
    needs = defaultdict(set)
    for user, used in includes() + calls():
        needs[module_of(user)] |= {module_of(used)} - {module_of(user)}
    graphlib.TopologicalSorter(needs).prepare()  # its error names a circle


def test_links_lead_somewhere():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
        return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]

    links = [(page, *link) for page in (ROOT / "README.md", *(ROOT / "docs").glob("*.md"))
             for link in re.findall(r"\w`?\]\(([\w./-]*)#?([\w-]*)\)", page.read_text())]
    assert len(links) > 20
    broken = []
    for page, path, anchor in links:
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append((page.name, path, anchor))
    assert broken == []
