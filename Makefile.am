AM_CPPFLAGS = -include config.h -I$(srcdir)/src $(SIM_CFLAGS) $(SCENE_CFLAGS) $(HDF5_CFLAGS) $(MPI_CFLAGS) \
	$(MINPACK_CFLAGS) $(CAIRO_CFLAGS) $(CHECK_CFLAGS)
WARNINGS = -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wvla \
	-Wno-missing-field-initializers -Wno-psabi $(WERROR)
AM_CFLAGS = -std=c11 -fno-math-errno -fPIC -fvisibility=hidden $(WARNINGS)
@KEEP_THE_BITS@
ARFLAGS = cr

# Each layer may use those after it.
bin_PROGRAMS = ohaosim
ENGINE_ARCHIVES = libscene.a libsim.a
noinst_LIBRARIES = libio.a $(ENGINE_ARCHIVES)
LDADD = $(noinst_LIBRARIES) $(MINPACK_LIBS) $(HDF5_LIBS) $(SCENE_LIBS) $(SIM_LIBS)
ohaosim_LDADD = $(LDADD) $(MPI_LIBS) $(CAIRO_LIBS)

EXTRA_DIST = quickstart build-aux/install-packages build-aux/manual.py docs examples scenes

include src/sources.am
include python/python.am

if HAVE_CAIRO
ohaosim_SOURCES += src/cli/frames_job.c src/cli/frames_job.h
ohaosim_SOURCES += src/cli/plot_figure.c src/cli/plot_figure.h
ohaosim_SOURCES += src/cli/plot_frames.c src/cli/plot_frames.h
endif

# Kernels are built twice, and chosen at run time: see src/sim/math/lanes.h.
KERNELS = src/sim/nbody/direct_sum.c \
	src/sim/nbody/tree/series.c \
	src/sim/nbody/tree/shifts.c \
	src/sim/nbody/tree/walk.c \
	src/sim/linalg/cholesky_lanes.c \
	src/sim/linalg/forest_lanes.c \
	src/sim/dynamics/soft/lanes.c \
	src/sim/solver/substep/contact_lanes.c \
	src/sim/solver/substep/contact_prepare.c \
	src/sim/solver/substep/joint_lanes.c \
	src/sim/solver/substep/joint_prepare.c \
	src/sim/solver/substep/sweeps.c \
	src/sim/solver/substep/rebound.c
libsim_a_SOURCES += $(KERNELS)
if AVX2_KERNELS
ENGINE_ARCHIVES += libavx2.a
libavx2_a_SOURCES = $(KERNELS)
libavx2_a_CFLAGS = $(AM_CFLAGS) -mavx2 -DLANES_BUILD_AVX2
endif

dist_man_MANS = man/ohaosim.1 man/ohaosim.3 man/ohaosim-scene.5
dist_pkgdata_DATA = schemas/scene.schema.json
completionsdir = $(datadir)/bash-completion/completions
dist_completions_DATA = completions/ohaosim
dist_doc_DATA = LICENSE NEWS.md README.md

# The cases for `test --engine`: those with a known answer that ask nothing of ohaosim's own features.
CONFORMANCE = tests/cases/accuracy/cylinder_on_slope.yaml \
	tests/cases/accuracy/damped_hinge.yaml \
	tests/cases/accuracy/rocking_block.yaml \
	tests/cases/accuracy/vibrating_plate.yaml \
	tests/cases/contacts/bullets.yaml \
	tests/cases/contacts/elastic_bounce.yaml \
	tests/cases/contacts/friction_heading.yaml \
	tests/cases/contacts/glancing_blow.yaml \
	tests/cases/contacts/heavy_on_light.yaml \
	tests/cases/contacts/incline_slide.yaml \
	tests/cases/contacts/incline_stick.yaml \
	tests/cases/contacts/newtons_cradle.yaml \
	tests/cases/contacts/partial_bounce.yaml \
	tests/cases/contacts/rolling.yaml \
	tests/cases/contacts/seams.yaml \
	tests/cases/contacts/slow_collision.yaml \
	tests/cases/contacts/static_then_sliding.yaml \
	tests/cases/forces/damped_spring.yaml \
	tests/cases/forces/figure_eight.yaml \
	tests/cases/forces/offset_spring.yaml \
	tests/cases/forces/projectile.yaml \
	tests/cases/forces/symmetric_top.yaml \
	tests/cases/forces/tumbling_box.yaml \
	tests/cases/forces/two_body_spring.yaml \
	tests/cases/joints/double_four_bar.yaml \
	tests/cases/joints/free_motor.yaml \
	tests/cases/joints/pendulum.yaml \
	tests/cases/joints/wrecking_ball.yaml
conformancedir = $(pkgdatadir)/conformance
conformance_DATA = $(CONFORMANCE)

.PHONY: conformance-list
conformance-list:
	@for file in $(CONFORMANCE); do echo "$(srcdir)/$$file"; done

.PHONY: install-library install-python uninstall-library uninstall-python
install-data-hook: install-library install-python
install-data-local:
	$(MKDIR_P) "$(DESTDIR)$(pkgdatadir)/scenes" "$(DESTDIR)$(pkgdatadir)/examples" "$(DESTDIR)$(docdir)/docs/images"
	$(INSTALL_DATA) $(srcdir)/scenes/*.yaml "$(DESTDIR)$(pkgdatadir)/scenes"
	$(INSTALL_DATA) $(srcdir)/examples/*.* "$(DESTDIR)$(pkgdatadir)/examples"
	$(MKDIR_P) "$(DESTDIR)$(pkgdatadir)/examples/engines"
	$(INSTALL_DATA) $(srcdir)/examples/engines/*.py "$(DESTDIR)$(pkgdatadir)/examples/engines"
	$(INSTALL_SCRIPT) $(srcdir)/examples/engines/run_*.py "$(DESTDIR)$(pkgdatadir)/examples/engines"
	$(INSTALL_DATA) $(srcdir)/docs/*.md "$(DESTDIR)$(docdir)/docs"
	$(INSTALL_DATA) $(srcdir)/docs/images/* "$(DESTDIR)$(docdir)/docs/images"

uninstall-local: uninstall-library uninstall-python
	cd $(srcdir) && for file in scenes/*.yaml examples/*.* examples/engines/*.py; do rm -f "$(DESTDIR)$(pkgdatadir)/$$file"; done
	cd $(srcdir) && for file in docs/*.md docs/images/*; do rm -f "$(DESTDIR)$(docdir)/$$file"; done

# Rewrites all that is generated from the key tables. A test fails while any of it is stale.
.PHONY: manual
manual: ohaosim
	./ohaosim schema > $(srcdir)/schemas/scene.schema.json
	$(PYTHON) $(srcdir)/build-aux/manual.py ./ohaosim $(srcdir)

include tests/tests.am
include bench/bench.am

.PHONY: lint-flags
lint-flags:
	@echo $(AM_CPPFLAGS) -I. -I$(srcdir)/tests -I$(srcdir)/src/lib '-DSOURCE_ROOT="."'
