#!/bin/sh
# soname.sh NAME FOLDER COMPILER...: the name by which a program linked with -lNAME would load it.
set -eu
name=$1 folder=$2
shift 2
LC_ALL=C readelf --dynamic "$("$@" "-B$folder" "-print-file-name=lib$name.so")" |
    sed -n 's/.*(SONAME).*\[\(.*\)\]$/\1/p' | grep .
