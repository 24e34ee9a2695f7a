#!/bin/sh
# This build gives the pinned digests. tests/same_bits.sh holds other builds to them.
exec tests/tools/pinned "${srcdir:-.}"
