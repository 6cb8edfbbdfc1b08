#!/bin/sh
# archive.sh VERSION_SCRIPT LAYERS.a OUTPUT.a: an archive that exports what the script does.
set -eu
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

sed -n 's/^ *\(symd_[a-z_]*\);$/\1/p' "$1" >"$work/exports"
"${LD:-ld}" -r --whole-archive "$2" -o "$work/symd.o"
"${OBJCOPY:-objcopy}" --keep-global-symbols="$work/exports" "$work/symd.o"
rm -f "$3"
"${AR:-ar}" rcsD "$3" "$work/symd.o"
