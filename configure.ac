AC_INIT([ohaosim], [0.1.0])
AC_CONFIG_SRCDIR([src/sim/world/step.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall])
AM_SILENT_RULES([yes])

AC_CANONICAL_HOST
: "${CFLAGS=-g -O3}"
AC_PROG_CC
AC_PROG_CXX
AM_PROG_AR
AC_PROG_RANLIB
AC_SEARCH_LIBS([sqrt], [m])
AC_CHECK_TOOL([OBJDUMP], [objdump])
AC_CHECK_TOOL([NM], [nm])
AC_CHECK_TOOL([OBJCOPY], [objcopy])

PKG_CHECK_MODULES([SIM], [sleef libxxhash cglm qhull_r])
PKG_CHECK_MODULES([SCENE], [yaml-0.1 libcjson libxml-2.0])
SCENE_CFLAGS=$(echo " $SCENE_CFLAGS" | sed 's/ -I/ -isystem /g')
PKG_CHECK_MODULES([MINPACK], [cminpack])
MINPACK_CFLAGS=$(echo " $MINPACK_CFLAGS" | sed 's/ -I/ -isystem /g')
# 1.10.7 is the first in which HDF5's own file locks can be switched off.
PKG_CHECK_MODULES([HDF5], [hdf5 >= 1.10.7])

# Debian's shared HDF5 brings curl and some thirty libraries with it, for a driver that is not used
# here, and loading those takes longer than a small run. Its archive brings only what is called.
AC_ARG_ENABLE([static-hdf5],
    [AS_HELP_STRING([--disable-static-hdf5], [link HDF5's shared library, even if its archive is there])])
have_static_hdf5=no
AS_IF([test "$enable_static_hdf5" != no], [
    AC_MSG_CHECKING([whether HDF5 links statically])
    archives="-l:libhdf5_hl.a -l:libhdf5.a -lsz -lz -ldl -lpthread"
    static_libs=$(echo "$HDF5_LIBS " | sed "s/-lhdf5 /$archives /")
    saved_libs=$LIBS saved_cppflags=$CPPFLAGS
    LIBS="$static_libs $LIBS" CPPFLAGS="$CPPFLAGS $HDF5_CFLAGS"
    AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <hdf5_hl.h>]], [[return H5DSset_scale(0, "");]])],
        [have_static_hdf5=yes])
    LIBS=$saved_libs CPPFLAGS=$saved_cppflags
    AC_MSG_RESULT([$have_static_hdf5])
])
AS_IF([test "$have_static_hdf5" = yes], [HDF5_LIBS=$static_libs],
    [test "$enable_static_hdf5" = yes], [AC_MSG_ERROR([--enable-static-hdf5 needs libhdf5.a])],
    [HDF5_LIBS="$HDF5_LIBS -lhdf5_hl"])

AC_SEARCH_LIBS([pthread_create], [pthread])

AC_ARG_WITH([mpi], [AS_HELP_STRING([--without-mpi], [leave out `sweep --mpi', even if Open MPI is there])])
AS_IF([test "$with_mpi" != no], [
    PKG_CHECK_MODULES([MPI], [ompi-c], [MPI_CFLAGS="$MPI_CFLAGS -DHAVE_MPI"], [
        AS_IF([test "$with_mpi" = yes], [AC_MSG_ERROR([--with-mpi needs Open MPI])])
        AC_MSG_WARN([`sweep --mpi' needs Open MPI, and is left out])
    ])
])

AC_ARG_WITH([cairo], [AS_HELP_STRING([--without-cairo], [leave out `plot', even if cairo is there])])
have_cairo=no
AS_IF([test "$with_cairo" != no], [
    PKG_CHECK_MODULES([CAIRO], [cairo >= 1.16 pangocairo >= 1.44 libgif], [have_cairo=yes], [
        AS_IF([test "$with_cairo" = yes], [AC_MSG_ERROR([--with-cairo needs cairo, Pango and giflib])])
        AC_MSG_WARN([`plot' needs cairo, Pango and giflib, and is left out])
    ])
])
AS_IF([test "$have_cairo" = yes], [
    CAIRO_CFLAGS="$(echo " $CAIRO_CFLAGS" | sed 's/ -I/ -isystem /g') -DHAVE_CAIRO"
])
AM_CONDITIONAL([HAVE_CAIRO], [test "$have_cairo" = yes])

# Only `make check` needs these.
PKG_CHECK_MODULES([CHECK], [check], [], [AC_MSG_WARN([`make check' needs the Check library])])

# The module is installed for this Python. The tests need it with h5py, xarray, netCDF4, jsonschema and yaml.
AC_PATH_PROG([PYTHON], [python3], [], [/usr/bin$PATH_SEPARATOR$PATH])
AM_PATH_PYTHON([3.9], [], [AC_MSG_WARN([the Python module needs Python 3.9, and is left out])])
AM_CONDITIONAL([HAVE_PYTHON], [test "$PYTHON" != :])

# Only `make bench` needs these. As system headers, Bullet's are spared our warnings.
PKG_CHECK_MODULES([BULLET], [bullet], [have_bullet=yes], [have_bullet=no])
BULLET_CFLAGS=$(echo " $BULLET_CFLAGS" | sed 's/ -I/ -isystem /g')
AM_CONDITIONAL([HAVE_BULLET], [test "$have_bullet" = yes])
PKG_CHECK_MODULES([ODE], [ode], [have_ode=yes], [have_ode=no])
AM_CONDITIONAL([HAVE_ODE], [test "$have_ode" = yes])

# Results are defined to the bit, so no multiply and add may be fused. gcc fuses some in spite of
# -ffp-contract=off wherever the instructions are enabled. These follow the user's CFLAGS, and win,
# also over `make CFLAGS=...`.
EXACT_CFLAGS="-ffp-contract=off"
AS_IF([test "$host_cpu" = x86_64], [
    EXACT_CFLAGS="$EXACT_CFLAGS -mno-fma -mno-fma4 -mno-avx512f"
    AC_DEFINE([HAVE_AVX2_KERNELS], [1], [Define to build the kernels a second time, for AVX2.])
])
AC_SUBST([KEEP_THE_BITS], ["override CFLAGS += $EXACT_CFLAGS"])
AM_SUBST_NOTMAKE([KEEP_THE_BITS])
AM_CONDITIONAL([AVX2_KERNELS], [test "$host_cpu" = x86_64])

# On x86, gcc clears and copies a struct of a few hundred bytes with `rep`, which takes longer to start
# than memset takes to finish. A small world's tick does that dozens of times.
AC_MSG_CHECKING([whether $CC accepts -mstringop-strategy=libcall])
saved_cflags=$CFLAGS
CFLAGS="$CFLAGS -mstringop-strategy=libcall"
AC_COMPILE_IFELSE([AC_LANG_PROGRAM()],
    [AC_MSG_RESULT([yes]); AC_SUBST([TUNING_CFLAGS], [-mstringop-strategy=libcall])], [AC_MSG_RESULT([no])])
CFLAGS=$saved_cflags

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR], [-Werror])])

AC_DEFINE([_GNU_SOURCE], [1], [For file locks, fallocate and the CPU affinity.])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
