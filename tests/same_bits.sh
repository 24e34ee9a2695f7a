#!/usr/bin/env bash
# Holds other builds of the engine to the pinned digests: gcc's and clang's at -O0 and -O2, one for aarch64
# under qemu-user, and one under ThreadSanitizer. `make check` does gcc at -O3. It is for Debian on x86-64.
# Only that one and the sanitizer's try threads and a resume, which do not depend on the compiler.
#
# usage: same_bits.sh [gcc-O0 | clang-O0 | clang-O2 | aarch64 | tsan]...
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"

# A source folder that is configured cannot be built from elsewhere, so this works on a copy.
mkdir source
git -C "$root" ls-files -z | tar -C "$root" --null -T - -c | tar -x -C source
(cd source && autoreconf --install 2>/dev/null)

# build NAME [CONFIGURE OPTION]...
build() {
    mkdir "$1"
    (cd "$1" && ../source/configure --quiet --disable-dependency-tracking --without-mpi --without-cairo "${@:2}" &&
        make -s -j "$(nproc)" tests/tools/pinned >/dev/null)
}

# Unpacks Debian's arm64 libraries into ./arm64, with an apt state of its own, so the system is untouched.
unpack_arm64() {
    mkdir -p apt/lists/partial apt/cache/archives/partial && touch apt/status
    local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o APT::Sandbox::User="$(id -un)"
        -o Dir::State::Lists="$PWD/apt/lists" -o Dir::State::Status="$PWD/apt/status" -o Dir::Cache="$PWD/apt/cache")
    "${apt[@]}" update
    (cd apt && "${apt[@]}" download lib{sleef,xxhash,qhull,yaml,cjson,xml2}-dev \
        libsleef3 libxxhash0 libqhull-r8.0 libyaml-0-2 libcjson1)
    # libxml2 needs others, whose names vary with the release. The cross compiler brings the C library.
    "${apt[@]}" install --yes --download-only --no-install-recommends libxml2 >/dev/null
    rm apt/cache/archives/libc6_*.deb
    for package in apt/*.deb apt/cache/archives/*.deb; do
        dpkg-deb -x "$package" arm64
    done
}

aarch64() {
    unpack_arm64
    local include=$PWD/arm64/usr/include lib=$PWD/arm64/usr/lib/aarch64-linux-gnu
    local path=$lib:$PWD/arm64/lib/aarch64-linux-gnu
    # These headers are the same on every architecture. libxml2's may include those of ICU.
    ln -s /usr/include/cglm /usr/include/unicode "$include"
    build aarch64 --host=aarch64-linux-gnu --disable-static-hdf5 CFLAGS=-O2 \
        SIM_CFLAGS="-isystem $include -isystem $include/aarch64-linux-gnu" SIM_LIBS="-L$lib -lsleef -lxxhash -lqhull_r" \
        SCENE_CFLAGS="-I$include/cjson -I$include/libxml2" \
        SCENE_LIBS="-L$lib -Wl,-rpath-link,$path -lyaml -lcjson -lxml2" HDF5_CFLAGS=-DUNUSED HDF5_LIBS=-lunused \
        MINPACK_CFLAGS=-DUNUSED MINPACK_LIBS=-lunused
    qemu-aarch64 -L /usr/aarch64-linux-gnu -E LD_LIBRARY_PATH="$path" aarch64/tests/tools/pinned source --serial
}

tsan() {
    build tsan CC=clang CFLAGS='-O1 -gline-tables-only -fsanitize=thread'
    TSAN_OPTIONS=halt_on_error=1 setarch -R tsan/tests/tools/pinned source
    # The pool's own tests alone. One starts threads after a fork, which the sanitizer refuses by default.
    make -s -C tsan -j "$(nproc)" tests/suite >/dev/null \
        tests_suite_OBJECTS='tests/suite-main.o tests/suite-support.o tests/sim/base/suite-thread_pool.o'
    TSAN_OPTIONS='halt_on_error=1 die_after_fork=0' setarch -R tsan/tests/suite
}

(($#)) || set -- gcc-O0 clang-O0 clang-O2 aarch64 tsan
for name; do
    echo "$name (at $SECONDS s)"
    case $name in
    aarch64 | tsan) "$name" ;;
    *)
        build "$name" CC="${name%-*}" CFLAGS="-${name#*-}"
        "$name/tests/tools/pinned" source --serial
        ;;
    esac
done
