#!/usr/bin/env bash
# Installs ohaosim as a user would, by make and by pip, from a fresh clone of HEAD and from its
# tarball, and runs it. It builds four times, so .ci/run calls it and `make check` does not.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"

fail() {
    echo "install.sh: $*" >&2
    exit 1
}

# install_from SOURCE PREFIX [CONFIGURE OPTION]...
install_from() {
    (cd "$1" && ./configure --quiet --prefix="$2" CFLAGS=-O0 "${@:3}" &&
        make -s -j "$(nproc)" V=0 install >/dev/null)
    for file in man/man1/ohaosim.1 man/man5/ohaosim-scene.5 ohaosim/scene.schema.json \
        ohaosim/conformance/pendulum.yaml bash-completion/completions/ohaosim \
        doc/ohaosim/docs/tutorial.md; do
        [[ -s $2/share/$file ]] || fail "$file was not installed under $2"
    done
}

# refused WORD COMMAND...: it fails, and its message has the word.
refused() {
    local message
    ! message=$("${@:2}" 2>&1) || fail "this should have failed: ${*:2}"
    [[ $message == *"$1"* ]] || fail "no word of $1 in: $message"
}

# pip_install SOURCE: into a new environment, which borrows the system's NumPy and h5py.
# Debian's h5py is registered under another name, so pip must not look for it.
pip_install() {
    /usr/bin/python3 -m venv --clear --system-site-packages venv
    CFLAGS=-O0 venv/bin/pip install --quiet --no-index --no-deps --no-cache-dir \
        --disable-pip-version-check "$1"
    venv/bin/python "$root/examples/cartpole.py" >/dev/null
    venv/bin/python -c 'import ohaosim; assert ohaosim.run({"bodies": [{"mass": 1}]}).passed'
}

git clone -q "$root" clone
pip_install ./clone
(cd clone && autoreconf --install 2>/dev/null)
install_from clone "$folder/whole"
make -s -C clone dist >/dev/null
tar xf clone/ohaosim-*.tar.gz

# The tarball must need no Autotools, so those on the path fail.
mkdir broken
for tool in autoconf autoheader autoreconf autom4te aclocal{,-1.16} automake{,-1.16}; do
    ln -s /bin/false "broken/$tool"
done
PATH=$folder/broken:$PATH install_from ohaosim-*/ "$folder/bare" --without-cairo --without-mpi
PATH=$folder/broken:$PATH pip_install clone/ohaosim-*.tar.gz
rm -rf clone ohaosim-*/

mkdir elsewhere && cd elsewhere
for prefix in whole bare; do
    cp "../$prefix/share/ohaosim/scenes/spring.yaml" . # a result names its scene's file
    "../$prefix/bin/ohaosim" run spring.yaml -o $prefix.h5 --quiet
done
cmp whole.h5 bare.h5
../whole/bin/ohaosim plot whole.h5 -o whole.png --quiet
[[ -s whole.png ]] || fail "no picture was made"
refused cairo ../bare/bin/ohaosim plot bare.h5 -o bare.png
refused MPI ../bare/bin/ohaosim sweep ../bare/share/ohaosim/scenes/launch_angle.yaml --mpi
echo "Installed and ran, from a clone and from the tarball."
