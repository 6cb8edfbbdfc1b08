"""What the documents say about the tree itself."""
import re

from support import ROOT

LAYER_ROOTS = ("cache", "demangle", "include", "symd")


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
