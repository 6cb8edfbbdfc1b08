#!/bin/sh
# archive.sh VERSION_SCRIPT LAYERS.a OUTPUT.a COMPILER...
# An archive that exports what the script does, made with the tools of that compiler.
set -eu
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

script=$1 layers=$2 output=$3
shift 3

sed -n 's/^ *\(symd_[a-z_]*\);$/\1/p' "$script" >"$work/exports"
"$("$@" -print-prog-name=ld)" -r --whole-archive "$layers" -o "$work/symd.o"
"$("$@" -print-prog-name=objcopy)" --keep-global-symbols="$work/exports" "$work/symd.o"
rm -f "$output"
"$("$@" -print-prog-name=ar)" rcsD "$output" "$work/symd.o"
