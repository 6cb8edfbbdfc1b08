#!/usr/bin/env bash
# elsewhere.sh PLACE FOLDER LIBRARY_PACKAGE...
# Builds symd where CI does not, with warnings as errors, and holds its answers to build/symd's.
# Run it as ./dev elsewhere, which installs what it needs.
set -euo pipefail
root=$(readlink -f "$(dirname "$0")/..")
place=$1
folder=$(readlink -m "$2/$place")
shift 2
mkdir -p "$folder"
cd "$folder"

debian_mirror() {
    # shellcheck disable=SC2016 # apt expands it
    apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p
}

compile() {
    [[ -e build/build.ninja ]] || meson setup --werror -Dtests=enabled "$@" build "$root" >/dev/null
    ninja -C build --quiet -k 0
    meson test -C build --no-rebuild --timeout-multiplier 20 --print-errorlogs | grep -E '^(Ok|Fail):'
}

# A program with its addresses, and a recording of it at work.
make_inputs() {
    rm -rf "$1" && mkdir "$1"
    objcopy --compress-debug-sections=zlib "$root/build/symd" "$1/program"
    nm "$1/program" | awk '$2 ~ /^[tT]$/ { print "0x" $1 }' >"$1/addresses"
    perf record -q -N -e cpu-clock:u -F 10000 -g -o "$1/perf.data" -- \
        "$1/program" verify "$1/program" >/dev/null
}

# The main job, by the symd that the words name. No debug file but the program is sought.
answer() {
    "$@" lookup --json inputs/program <inputs/addresses
    "$@" cache add inputs/program >/dev/null
    "$@" lookup --json inputs/program <inputs/addresses
    "$@" perf --own-code --format folded inputs/perf.data
    "$@" cache remove "$(readelf -n inputs/program | awk '/Build ID/ { print $3 }')" >/dev/null
}

check_answers() {
    export SYMD_CACHE=cache
    make_inputs inputs
    answer "$root/build/symd" >expected
    answer "$@" >answers
    cmp expected answers
    echo "$place: $("$@" --version) gave the same $(wc -l <answers) lines as build/symd"
}

with_clang() {
    CC=clang-19 compile
    check_answers build/symd/cli/symd
}

# conda-forge's compiler brings an old C library, so it is pointed at the system's.
with_gcc() {
    [[ -e compiler/bin ]] ||
        micromamba create --quiet --yes --prefix "$folder/compiler" -c conda-forge gcc_impl_linux-64
    local compiler=("$folder"/compiler/bin/*-conda-linux-gnu-gcc) triplet
    triplet=$(gcc -print-multiarch)
    "${compiler[0]}" --version | sed -n 1p
    CC="${compiler[0]} --sysroot=/ -B/usr/lib/$triplet -idirafter /usr/include/$triplet" \
        LDFLAGS=-Wl,-rpath-link,/usr/lib/$triplet compile
    check_answers build/symd/cli/symd
}

# Debian's libraries for AArch64 are unpacked here, with package lists of their own.
unpack_arm_libraries() {
    mkdir -p apt/lists/partial apt/archives/partial && : >apt/status
    local package options=(-qq -o APT::Architecture=arm64 -o APT::Architectures=arm64
        -o Dir::State::Lists="$folder/apt/lists" -o Dir::State::Status="$folder/apt/status"
        -o Dir::Cache="$folder/apt" -o APT::Sandbox::User="$(id -un)"
        -o Dir::Etc::SourceList="$folder/apt/sources.list" -o Dir::Etc::SourceParts=-)
    echo "deb $(debian_mirror) $(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release) main" \
        >apt/sources.list
    apt-get "${options[@]}" update
    apt-get "${options[@]}" install -y --download-only --no-install-recommends "$@"
    for package in apt/archives/*.deb; do dpkg-deb -x "$package" apt/system; done
    find apt/system -type l -lname '/*' -print0 | while IFS= read -rd '' link; do
        ln -sfr "apt/system$(readlink "$link")" "$link"
    done
    mv apt/system system
}

for_aarch64() {
    [[ -e system ]] || unpack_arm_libraries libcmocka-dev "$@"
    cat >cross.ini <<END
[binaries]
c = ['aarch64-linux-gnu-gcc', '--sysroot=$folder/system']
ar = 'aarch64-linux-gnu-ar'
strip = 'aarch64-linux-gnu-strip'
pkgconfig = 'pkgconf'
exe_wrapper = ['qemu-aarch64', '-L', '$folder/system']
[properties]
sys_root = '$folder/system'
pkg_config_libdir = ['$folder/system/usr/lib/aarch64-linux-gnu/pkgconfig', '$folder/system/usr/share/pkgconfig']
[host_machine]
system = 'linux'
cpu_family = 'aarch64'
cpu = 'aarch64'
endian = 'little'
END
    compile --cross-file cross.ini
    check_answers qemu-aarch64 -L system build/symd/cli/symd
}

# There, ./dev builds symd and runs the demo, with that system's gcc, Rust and perf.
in_unstable() {
    local packages=(gcc meson ninja-build pkgconf rustc cargo linux-perf bzip2 "$@")
    [[ -e system/symd ]] || debootstrap --variant=minbase --include="$(IFS=, && echo "${packages[*]}")" \
        unstable system "$(debian_mirror)" >/dev/null
    mkdir -p system/symd
    git -C "$root" ls-files -z | tar -C "$root" --null -T - -c | tar -C system/symd -x
    # The mounts end with the namespace.
    unshare --mount --pid --fork --mount-proc=system/proc sh -ec '
        mount -t sysfs -o ro sysfs system/sys
        exec env -i PATH=/usr/sbin:/usr/bin HOME=/root SYMD_STRICT=1 chroot system /symd/dev demo'
}

case $place in
clang) with_clang ;;
gcc) with_gcc ;;
aarch64) for_aarch64 "$@" ;;
unstable) in_unstable "$@" ;;
esac
