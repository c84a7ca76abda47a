# SPDX-License-Identifier: GPL-2.0-only
# Builds $(O)/PATH from PATH.c, for unit and guest tests. Run it at the top of
# the tree. Every program gets the sources in LINKED, and those in ARCHIVED that
# it needs. A "// with:" line in PATH.c adds sources and options.

FLAGS := -std=gnu11 -g -pthread -Wall -Wextra -Werror \
	-Wno-missing-field-initializers -Wno-unused-parameter \
	-D_GNU_SOURCE -I. -Iinclude/uapi -Itools/lib -Itests/guest \
	-Itests/guest/lib

with = $(shell sed -n 's|^// with: ||p' $1)
options = $(filter-out %.c,$(call with,$1))
objects = $(patsubst %.c,$(O)/%.o,$(wildcard $1))
with_objects = $(call objects,$(filter %.c,$(call with,$1)))
# The archive is in another directory for each version, so its time says nothing.
relink = $(if $(filter -l:libcpmu.a,$(call with,$1)),always)

.PHONY: always
MAKEFLAGS += --no-builtin-rules
.SECONDARY:
.SECONDEXPANSION:
.DELETE_ON_ERROR:

$(O)/%.o: %.c tests/programs.mk
	mkdir -p $(@D)
	$(CC) $(FLAGS) $(CPPFLAGS) $(CFLAGS) $(call options,$<) -MMD -MP -c -o $@ $<

$(O)/%.so: %.c tests/programs.mk
	mkdir -p $(@D)
	$(CC) $(FLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -fPIC -shared $(LDFLAGS) \
		-Wl,-soname,$(@F) -o $@ $< $(call options,$<)

$(O)/archived.a: $(call objects,$(ARCHIVED))
	rm -f $@
	$(AR) rcs $@ $^

$(O)/%: $(O)/%.o $$(call with_objects,$$*.c) $(call objects,$(LINKED)) \
		$(O)/archived.a $$(call relink,$$*.c) \
		| $(patsubst %.c,$(O)/%.so,$(wildcard $(SHARED)))
	$(CC) $(CFLAGS) -pthread $(LDFLAGS) -L$(@D) -o $@ $(filter-out always,$^) \
		$(call options,$*.c) $(LDLIBS)

DEPENDENCIES := $(shell find $(O) -name '*.d')
$(DEPENDENCIES): ;
include $(DEPENDENCIES)
