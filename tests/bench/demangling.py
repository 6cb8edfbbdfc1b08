"""Demangling lists of real names, one per line, and whether the answers are right."""
import sys

from bench.floors import floor, output_of, whole
from bench.measure import Command, Setting, race


def check_answers(ours: Command, oracle: Command) -> None:
    """Wherever the oracle gives more than the name back."""
    triples = zip(ours.stdin.read_text().splitlines(), ours.output().splitlines(),
                  oracle.output().splitlines(), strict=True)
    verdicts = [own == theirs for name, own, theirs in triples if theirs != name]
    print(f"\n{ours.stdin.name}: of {len(verdicts):,} names that {oracle.name} reads, symd differs "
          f"on {verdicts.count(False)}", flush=True)
    if not all(verdicts):
        sys.exit("bench: the answers differ")


def run(setting: Setting) -> None:
    for scheme in ("v0", "legacy", "cxx"):
        names = setting.inputs / f"{scheme}.txt"
        count = names.read_bytes().count(b"\n")
        if not count:
            print(f"\n{names.name}: left out, as this Rust compiler gave no such names")
            continue
        peers = [Command("c++filt", ["c++filt"], names)]
        if scheme != "legacy":  # LLVM does not read these as Rust
            peers += [Command(tool.name, [tool], names) for tool in setting.llvm("llvm-cxxfilt")]
        if scheme != "cxx":
            peers.append(Command("rustc-demangle", [setting.inputs / "rust_demangle"], names))
        ours = Command("symd demangle", [setting.symd, "demangle"], names)
        single = ours.on_one_thread()
        # Without -i, c++filt spells out std::string and its kin.
        check_answers(ours, Command("c++filt", ["c++filt", "-i"], names) if scheme == "cxx"
                      else peers[-1])
        least = floor(whole(names), output_of(ours, setting.scratch / "output"))
        race(f"{names.name}: {count:,} names", [ours, single], peers, setting.rounds, [least])
        setting.add_row(f"{names.name}, {count:,} names", ours, single, peers, least)
