#!/usr/bin/env bash
# Builds corpus/pipeline as a Rust user would, and shows symd at work on it.
set -euo pipefail
root=$(readlink -f "$(dirname "$0")/..")
rm -rf "$root/build/demo"
cp -r "$root/corpus/pipeline" "$root/build/demo"
cd "$root/build/demo"
export PATH=$root/build:$PATH SYMD_CACHE=$PWD/cache

show() {
    printf '\n$ %s\n' "$*"
    "$@"
}

show env RUSTFLAGS=-Cforce-frame-pointers=yes cargo build --release --offline --quiet \
    --target-dir target
program=target/release/pipeline

address_of() {
    nm "$program" | awk -v name="$1" '$3 == name { sub(/^0+/, "", $1); print "0x" $1 }'
}

show symd lookup "$program" "$(address_of probe)"
show symd lookup --names short "$program" pipeline::checksum+0x50 pipeline::count_words+0x80
show symd addr2line -fipC -e "$program" "$(address_of probe)"
show symd cache add "$program"
build_id=$(readelf -n "$program" | awk '/Build ID/ { print $3 }')
show symd lookup --json "$build_id" pipeline::outer

# println! panics when its output is full.
show strip "$program" -o stripped
printf '\n$ RUST_BACKTRACE=full ./stripped >/dev/full 2>panic.txt\n'
RUST_BACKTRACE=full ./stripped >/dev/full 2>panic.txt || true
show head -n 7 panic.txt
printf '\n$ symd symbolize panic.txt | grep -B4 -A1 pipeline::main\n'
symd symbolize panic.txt | grep -B4 -A1 pipeline::main

"$root/tests/demo_perf.sh"
