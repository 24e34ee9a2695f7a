#!/bin/sh
# The engine and the loader hold no fused multiply-add, and call none of libm's transcendental
# functions: either would make results depend on the CPU.
set -eu

fused() {
    "$OBJDUMP" -d "$@" | grep -E '[[:space:]](vfn?m(add|sub)[0-9a-z]*|fn?m(add|sub)|fml[as])[[:space:]]'
}

transcendental() {
    names='a?(sin|cos|tan)h?|atan2|sincos|exp(2|10|m1)?|log(2|10|1p)?|pow|cbrt|hypot|erfc?|[lt]gamma|fma'
    "$NM" -u "$@" | grep -E " U (__)?($names)[fl]?(_finite)?(@.*)?\$"
}

# Both searches must find what is planted.
planted=$(mktemp)
trap 'rm -f "$planted"' EXIT
fma_flag=$(case $($CC -dumpmachine) in x86_64*) echo -mfma ;; *) echo -O2 ;; esac)
echo 'double sin(double); double f(double a, double b) { return a * b + sin(a); }' |
    $CC -O2 -ffp-contract=fast "$fma_flag" -x c -c -o "$planted" -
fused "$planted" >/dev/null
transcendental "$planted" >/dev/null

# The user's flags come first, however they are given.
MAKEFLAGS='' make -n V=1 -W "$(dirname "$0")/../src/sim/world/step.c" -W src/sim/world/step.c src/sim/world/step.o CFLAGS=-DUSERS |
    grep -q -- '-DUSERS -ffp-contract=off'

# Pictures need not be the same to the bit.
objects=$(find src/sim src/io -name '*.o' ! -path 'src/io/plot/*')
test -n "$objects"
# shellcheck disable=SC2086 # the list is meant to be split
if fused $objects || transcendental $objects; then
    exit 1
fi
