"""Demangling lists of real names, one per line."""
from bench.measure import Command, Setting, race


def run(setting: Setting) -> None:
    for scheme in ("v0", "legacy", "cxx"):
        names = setting.inputs / f"{scheme}.txt"
        count = names.read_bytes().count(b"\n")
        if not count:
            print(f"\n{names.name}: left out, as this Rust compiler gave no such names")
            continue
        peers = [Command("c++filt", ["c++filt"], names)]
        if scheme != "legacy":  # it does not read these as Rust
            peers.append(Command("llvm-cxxfilt-19", ["llvm-cxxfilt-19"], names))
        if scheme != "cxx":
            peers.append(Command("rustc-demangle", [setting.inputs / "rust_demangle"], names))
        race(f"{names.name}: {count:,} names",
             [Command("symd demangle", [setting.symd, "demangle"], names)], peers, setting.rounds)
