"""C++ names from three compilers and from libstdc++, against c++filt and llvm-cxxfilt."""
import ctypes
import fcntl
import re

import pytest

from support import BUILD, CORPUS
from support.process import run

SYMD_DEMANGLE_LLVM = 1 << 2
SYMD_DEMANGLE_NO_PARAMS = 1 << 3

# Clang 14 writes no constraints into names, and Clang 19 does.
ORIGINS = ["g++", "clang++", "clang++-19", "libstdc++"]

# Where an oracle prints a name that the source does not have; see docs/demangling-cxx.md. The unit
# tests hold the right values.
GNU_MISREADS = re.compile(r"^_ZN11expressions(5sizes|11destruction.*_coT)")  # alignof(T), p->~T()
LLVM_MISREADS = re.compile(r"Tp(Tn|Tk).*(Dp|sp)")  # an expansion of a declared pack


def symbols_of(*nm_arguments):
    return set(re.findall(r" (_Z[^@\s]+)", run("nm", *nm_arguments).stdout))


def compiled_symbols(compiler, folder):
    # Optimisation adds GCC's clones, but inlines most other functions away.
    builds = [(source, "-O0") for source in sorted((CORPUS / "names").glob("*.cc"))]
    builds.append((CORPUS / "names/declarations.cc", "-O2"))
    symbols = set()
    for source, level in builds:
        target = folder / f"{compiler}-{source.stem}{level}.o"
        run(compiler, "-std=c++20", level, "-w", "-c", source, "-o", target)
        symbols |= symbols_of(target)
    return symbols


@pytest.fixture(scope="session", params=ORIGINS)
def symbols(request, tmp_path_factory, worker_id):
    """The symbols of one origin, gathered once for all of pytest's workers."""
    folder = tmp_path_factory.getbasetemp()
    folder = folder if worker_id == "master" else folder.parent
    with open(folder / f"{request.param}.symbols", "a+") as saved:
        fcntl.flock(saved, fcntl.LOCK_EX)
        saved.seek(0)
        found = saved.read().split()
        if not found:
            if request.param == "libstdc++":
                library = run("g++", "-print-file-name=libstdc++.a").stdout.strip()
                found = sorted(symbols_of(library))
            else:
                found = sorted(compiled_symbols(request.param, folder))
            saved.write("\n".join(found))
    assert len(found) > 500
    return found


def lines(symbols):
    return "".join(symbol + "\n" for symbol in symbols)


def check(symbols, ours, oracle, misreads):
    """Every symbol is read, and as the oracle does wherever that reads it."""
    theirs = run(*oracle, stdin=lines(symbols)).stdout.splitlines()
    assert len(ours) == len(theirs) == len(symbols)
    assert [symbol for symbol, name in zip(symbols, ours) if name == symbol] == []
    compared = [(symbol, name, expected) for symbol, name, expected in zip(symbols, ours, theirs)
                if expected != symbol and not misreads.search(symbol)]
    assert [row for row in compared if row[1] != row[2]] == []
    assert len(compared) > 0.85 * len(symbols)


@pytest.mark.parametrize("options", [[], ["-i"], ["-p"]], ids=["verbose", "plain", "no-params"])
def test_gnu_spelling(symd, symbols, options):
    ours = symd("c++filt", *options, stdin=lines(symbols)).splitlines()
    check(symbols, ours, ["c++filt", *options], GNU_MISREADS)


@pytest.mark.parametrize("flags, options", [(0, []), (SYMD_DEMANGLE_NO_PARAMS, ["-p"])],
                         ids=["full", "no-params"])
def test_llvm_spelling(symbols, flags, options):
    demangle = ctypes.CDLL(BUILD / "release/demangle/libsymd-demangle.so").symd_demangle
    demangle.argtypes = [ctypes.c_char_p, ctypes.c_size_t, ctypes.c_uint, ctypes.c_char_p,
                         ctypes.c_size_t, ctypes.c_void_p]
    name = ctypes.create_string_buffer(1 << 20)
    ours = []
    for symbol in symbols:
        demangle(symbol.encode(), len(symbol), SYMD_DEMANGLE_LLVM | flags, name, len(name), None)
        ours.append(name.value.decode())
    check(symbols, ours, ["llvm-cxxfilt-19", *options], LLVM_MISREADS)


def test_bare_types(symd, symbols):
    """What follows _ZTS is a type, as typeid().name() gives it."""
    types = [symbol[4:] for symbol in symbols if symbol.startswith("_ZTS")]
    check(types, symd("c++filt", "-t", stdin=lines(types)).splitlines(), ["c++filt", "-t"],
          GNU_MISREADS)
