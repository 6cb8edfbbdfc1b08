#!/usr/bin/env bash
# debian.sh BUILD OUTPUT: packages a finished meson build for /usr, and prints the package's path.
set -euo pipefail
umask 022
build=$(readlink -f "$1")
output=$(readlink -f "$2")
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cd "$work"

# symd finds its files relative to itself, so only text files know the prefix of the build.
stage() {
    meson install -C "$build" --no-rebuild --strip --quiet --destdir "$work/staged"
    local prefix
    prefix=$(sed -n 's/^prefix=//p' "$build/meson-private/symd.pc")
    mkdir -p root/DEBIAN
    mv "staged$prefix" root/usr
    grep -rlF "$prefix" root/usr --include='*.pc' --include='*.service' --include='*.1' |
        xargs sed -i "s|$prefix|/usr|"
}

follow_debian_layout() {
    strip --strip-debug --enable-deterministic-archives root/usr/lib/*/*.a
    chmod a-x root/usr/lib/*/*.{a,so.*}
    gzip -9n root/usr/share/man/man1/*
    mv root/usr/share/zsh/{site-functions,vendor-completions}
    mv root/usr/{share,lib}/systemd/user
    rmdir root/usr/share/systemd
}

# dpkg-shlibdeps cannot see what is loaded with dlopen, so it is shown a stub that links to it.
link_stub() {
    local stub=$1
    shift
    "${CC:-cc}" -shared -xc - -Wl,--no-as-needed "${@/#/-l:}" -o "stubs/$stub" <<<'int stub;'
}

# Prints the Depends and Recommends fields. Downloads and disassembly are optional.
dependencies() {
    local library needed=() optional=()
    while read -r library; do
        case $library in
        libcurl* | libcapstone.*) optional+=("$library") ;;
        *) needed+=("$library") ;;
        esac
    done < <(grep -oP '^#define LIBRARY_\w+ "\K[^"]+' "$build/symd/base/sonames.h")
    mkdir -p debian stubs/DEBIAN
    touch debian/control
    link_stub needed.so "${needed[@]}"
    link_stub optional.so "${optional[@]}"
    dpkg-shlibdeps -O --warnings=0 root/usr/bin/symd root/usr/lib/*/*.so stubs/needed.so \
        -dRecommends stubs/optional.so | sed 's/^shlibs://; s/=/: /'
}

stage
follow_debian_layout
version=$(sed -n 's/^Version: //p' "$build/meson-private/symd.pc")
architecture=$(dpkg --print-architecture)
relations=$(dependencies)

cat >root/DEBIAN/control <<END
Package: symd
Version: $version
Architecture: $architecture
Maintainer: ${DEBFULLNAME:-Local build} <${DEBEMAIL:-root@localhost}>
Installed-Size: $(du -sk --apparent-size root/usr | cut -f1)
$relations
Suggests: linux-perf
Section: devel
Priority: optional
Description: offline, Rust-aware symbolizer and demangler
 symd turns addresses and perf recordings into inlined calls and source lines,
 makes Rust and C++ names readable, and keeps debug files by build-id.
 .
 This package has the program, the libraries and their headers.
END
echo 'activate-noawait ldconfig' >root/DEBIAN/triggers
for library in root/usr/lib/*/*.so; do
    objdump -p "$library" | sed -n "s/^ *SONAME *\(.*\)\.so\.\(.*\)/\1 \2 symd (>= $version)/p"
done >root/DEBIAN/shlibs
(cd root && find usr -type f -print0 | sort -z | xargs -0 md5sum >DEBIAN/md5sums)

package=$output/symd_${version}_$architecture.deb
dpkg-deb --root-owner-group -z2 --build root "$package" >/dev/null
echo "$package"
