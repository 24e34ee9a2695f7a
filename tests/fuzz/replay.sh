#!/bin/sh
# Each input that once broke a fuzz target, or that is kept to show that the target still works.
set -eu
for folder in "${srcdir:-.}"/tests/fuzz/kept/*; do
    tests/fuzz/replay "${folder##*/}" "$folder"/*
done
