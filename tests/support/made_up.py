"""Programs whose functions claim any name and source path, and recordings of them."""
from support.process import run
from support.recording import recording_of

COMMIT = "0123456789abcdef0123456789abcdef01234567"
RUST = f"/rustc/{COMMIT}/library"
REGISTRY = "/home/u/.cargo/registry/src/index.crates.io-6f17d22bba15001f"


def mangled(name):
    """Rust's legacy symbol for a path. Any other name is its own symbol."""
    parts = [*name.split("::"), "h0123456789abcdef"]
    return "_ZN" + "".join(f"{len(part)}{part}" for part in parts) + "E" if "::" in name else name


class MadeUp:
    """`places` has a path for each function, which is on line 2 unless the path ends in :LINE."""

    def __init__(self, program, places):
        self.program, self.count = program, 0
        source = ""
        for index, (name, place) in enumerate(places.items()):
            path, _, line = place.partition(":")
            source += f'#line {line or 2} "{path}"\nint {mangled(name)}() {{ return {index}; }}\n'
        run("gcc", "-g", "-shared", "-xc", "-", "-o", program, stdin=source)

    def recording(self, stacks):
        """Arguments for symd. `stacks` has a count for each "outer;inner", as in folded stacks."""
        self.count += 1
        return recording_of(self.program, self.program.parent / f"{self.count}.data", {
            tuple(map(mangled, stack.split(";")[::-1])): count for stack, count in stacks.items()})


def from_other_systems(folder):
    """A recording with paths as distributions, Nix and trim-paths leave them, and their origins."""
    groups = {
        "standard": {
            "core::arch": "/usr/src/debug/rust/rustc-1.95.0-src/library/core/src/a.rs",
            "std::fedora": "/builddir/build/BUILD/rustc-1.95.0-src/library/std/src/a.rs",
            "alloc::nix": "/nix/store/0123456789abcdfghijklmnpqrsvwxyz-rust-lib-src/alloc/src/a.rs",
            "core::relative": "library/core/src/b.rs",
            "core::anywhere": "/opt/toolchain/7/core/src/c.rs",
        },
        "dependency": {
            "itoa::trimmed": "/cargo/registry/25cdd57fae9f0462/itoa-1.0.15/src/lib.rs",
            "ryu::bare": "ryu-1.0.18/src/lib.rs",
            "hyper::trimmed": "/cargo/git/0a1b2c3d4e5f6a7b/9f3e2a1/src/lib.rs",
            "syn::nix": "/build/cargo-vendor-dir/syn-2.0.1/src/lib.rs",
            "log::nix": "/build/app-1.0.0-vendor.tar.gz/log/src/lib.rs",
            "rand::bazel": "external/crates__rand-0.8.5/src/lib.rs",
        },
        "own": {
            "app::main": "src/main.rs",
            "engine::member": "/home/u/app/crates/core/src/lib.rs",
            "books::shelve": "/home/u/library/books/src/lib.rs",
            "sales::sell": "/home/u/vendor/app/sales/src/lib.rs",
        },
    }
    places = {name: path for group in groups.values() for name, path in group.items()}
    return (MadeUp(folder / "app", places).recording(dict.fromkeys(places, 1)),
            {name: origin for origin, group in groups.items() for name in group})
