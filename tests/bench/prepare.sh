#!/usr/bin/env bash
# prepare.sh DIR [--large]: puts the benchmark's inputs and Rust peers into DIR, unless they are there.
#
#   workload                     a Rust release binary over real crates, debug = true, frame pointers
#   vmlinux, ceph.debug          with --large: Debian's kernel (C) and Ceph (C++, compressed) debug files
#   llvm-22                      with --large, if there is micromamba: conda-forge's LLVM tools
#   pprof                        from Debian's copy of its source
#   samply                       if there is micromamba: conda-forge's
#   current-perf                 with --large: perf from Debian unstable
#   v0.txt, legacy.txt, cxx.txt  mangled names from rustc itself, the workload and LLVM
#   gimli_lookup, rust_demangle  the addr2line and rustc-demangle crates as programs
set -euo pipefail
root=$(readlink -f "$(dirname "$0")/../..")
mkdir -p "${1:?usage: prepare.sh DIR [--large]}"
cd "$1"

# produce FILE COMMAND...: runs a command that writes "partial", so that a failed one leaves no FILE.
produce() {
    [[ -e $1 ]] && return
    echo "bench: preparing $1" >&2
    "${@:2}"
    mv partial "$1"
}

build_workload() {
    rm -rf source
    cp -r "$root/corpus/workload" source
    (cd source && RUSTFLAGS="-C force-frame-pointers=yes --cap-lints allow" cargo build -q --release --offline)
    cp source/target/release/workload partial
}

build_peer() {
    RUSTC_BOOTSTRAP=1 rustc -O -C panic=abort --edition 2021 "$1" -o partial
}

build_pprof() {
    GO111MODULE=off GOPATH=/usr/share/gocode go build -o partial github.com/google/pprof
}

largest_file_of_package() {
    rm -rf unpacked
    mkdir unpacked
    (cd unpacked && apt-get download -qq "$1" && dpkg --fsys-tarfile ./*.deb | tar x --wildcards "$2")
    mv "$(find unpacked/usr -type f -printf '%s %p\n' | sort -n | tail -n 1 | cut -d' ' -f2)" partial
    rm -rf unpacked
}

# list_names PREFIX PATTERN: the symbols of the Rust compiler's library whose name matches PATTERN.
list_names() {
    local library
    library=$(ldd "$(rustc --print sysroot)/bin/rustc" | awk -v name="$2" '$1 ~ name { print $3; exit }')
    { nm "$library" 2>/dev/null && nm -D "$library"; } |
        awk -v prefix="^$1" '$NF ~ prefix { sub(/@.*/, "", $NF); print $NF }' | sort -u >partial
}

list_legacy_names() {
    strings -n 8 workload | grep -E '^_ZN.*17h[0-9a-f]{16}E' | sort -u >partial || true
}

# from_conda_forge FOLDER PROGRAM PACKAGE
from_conda_forge() {
    [[ -e $1/bin/$2 ]] || micromamba create -y -q -p "$PWD/$1" -c conda-forge "$3" ||
        echo "bench: cannot install $3 with micromamba; it is left out" >&2
}

produce workload build_workload
produce pprof build_pprof
produce gimli_lookup build_peer "$root/tests/bench/peers/gimli_lookup.rs"
produce rust_demangle build_peer "$root/tests/support/rustc_demangle.rs"
produce v0.txt list_names _R librustc_driver
produce cxx.txt list_names _Z libLLVM
produce legacy.txt list_legacy_names
from_conda_forge samply samply samply
if [[ ${2:-} == --large ]]; then
    kernel=$(apt-cache depends "linux-image-cloud-$(dpkg --print-architecture)-dbg" | awk '/Depends/ { print $2 }')
    produce vmlinux largest_file_of_package "$kernel" './usr/lib/debug/boot/*'
    produce ceph.debug largest_file_of_package librados2-dbg './usr/lib/debug/*'
    from_conda_forge llvm-22 llvm-gsymutil-22 llvm-tools=22
    "$root/tests/current_perf.sh" current-perf >&2
fi
