# The fuzzer, built by clang beside the ordinary build. `make fuzz` passes the variables: see fuzz.am.
FLAGS = -std=c11 -O1 -gline-tables-only -ffp-contract=off -fno-omit-frame-pointer -Wno-psabi \
	-fsanitize=address,undefined -fno-sanitize-recover=all
NEEDED = $(filter-out src/io/plot/% src/io/export/%,$(filter %.c,$(SOURCES)))
OBJECTS = $(NEEDED:%.c=$(OUT)/%.o)

$(OUT)/fuzzer: $(OBJECTS)
	$(CLANG) $(FLAGS) -fsanitize=fuzzer -o $@.new $^ $(LIBRARIES) && mv $@.new $@

$(OUT)/%.o: $(ROOT)/%.c | $(OUT)/config.h
	@mkdir -p $(@D)
	$(CLANG) $(FLAGS) -fsanitize=fuzzer-no-link -include $(OUT)/config.h -I$(ROOT)/src \
		-I$(ROOT)/tests -include fuzz/small_limits.h -DARENA_RED_ZONES $(INCLUDES) -MMD -MP -c -o $@ $<

# One build of the kernels is enough here.
$(OUT)/config.h: config.h
	@mkdir -p $(@D)
	grep -v HAVE_AVX2_KERNELS $< > $@

-include $(OBJECTS:.o=.d)
