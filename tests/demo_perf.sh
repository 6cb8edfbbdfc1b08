#!/usr/bin/env bash
# The part of the demo that profiles: records corpus/perf/tally.rs, keeps only the recording and
# its archive, and reads them. Runs in the demo's folder, with symd on PATH.
set -euo pipefail
source_file=$(dirname "$(readlink -f "$0")")/../corpus/perf/tally.rs
mkdir profiling
cd profiling

show() {
    printf '\n$ %s\n' "$*"
    "$@"
}

# perf keeps copies of what it records under $HOME, and the demo must not leave any or use them.
perf() {
    HOME=$PWD/home command perf "$@"
}

mkdir home
if ! refusal=$(perf record -q -N -e cpu-clock -o home/trial true 2>&1); then
    printf '\nperf record is not permitted here, so the demo ends with the lookups above:\n%s\n' \
        "$(head -n 3 <<<"$refusal")"
    exit 0
fi

cp "$source_file" .
show rustc --edition=2021 -O -g -Cforce-frame-pointers=yes -Clink-arg=-Wl,--build-id tally.rs
show perf record -q -e cpu-clock -g -o perf.data ./tally 1
printf '\n$ perf archive\n'
perf archive >/dev/null
rm -r home
show rm tally tally.rs
show ls
show symd perf perf.data --names short --top 8
show symd perf perf.data -o tally.svg
printf '\nOpen %s in a browser.\n' "$PWD/tally.svg"
