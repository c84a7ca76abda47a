# SPDX-License-Identifier: GPL-2.0-only
#
# Builds cpmu and libcpmu in $(O). To cross-compile, set CC and PKG_CONFIG.

O ?= ../build/tools
PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
MANDIR ?= $(PREFIX)/share/man
COMPLETIONDIR ?= $(PREFIX)/share/bash-completion/completions

PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g

VERSION := $(shell sed -n 's/^PACKAGE_VERSION="\(.*\)"$$/\1/p' ../dkms.conf)
SONAME := libcpmu.so.1

BASE_CFLAGS := -std=gnu11 -D_GNU_SOURCE -DCPMU_VERSION='"$(VERSION)"' \
	-Wall -Wextra -Wshadow -Wformat=2 -Wmissing-prototypes \
	-Wstrict-prototypes -fno-math-errno $(if $(WERROR),-Werror)

LIB_SOURCES := $(wildcard lib/*.c)
LIB_OBJECTS := $(LIB_SOURCES:%.c=$(O)/obj/%.o) \
	$(O)/obj/driver/events/amd/encode.o $(O)/obj/driver/events/arm/kinds.o

CLI_SOURCES := $(wildcard cpmu/*.c cpmu/doctor/*.c cpmu/report/*.c cpmu/stat/*.c)
CLI_PACKAGES := json-c smartcols
CLI_OBJECTS = $(CLI_SOURCES:%.c=$(O)/obj/%.o)
CLI_CFLAGS = $(patsubst -I%,-isystem %, \
	$(shell $(PKG_CONFIG) --cflags $(CLI_PACKAGES)))
CLI_LIBS = $(shell $(PKG_CONFIG) --libs $(CLI_PACKAGES)) $(CLI_MORE_LIBS) \
	-lm -pthread

all: $(O)/cpmu $(O)/libcpmu.a $(O)/$(SONAME)

# A fragment may add to CLI_SOURCES, CLI_PACKAGES, CLI_CFLAGS and CLI_MORE_LIBS.
-include $(wildcard cpmu/*/*.mk)

COMPILE = $(CC) $(BASE_CFLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(O)/obj/lib/%.o: lib/%.c
	@mkdir -p $(@D)
	$(COMPILE) -fPIC

$(O)/obj/driver/%.o: ../driver/%.c
	@mkdir -p $(@D)
	$(COMPILE) -fPIC

$(O)/obj/%.o: %.c ../dkms.conf
	@mkdir -p $(@D)
	$(COMPILE) $(CLI_CFLAGS)

$(O)/libcpmu.a: $(LIB_OBJECTS)
	$(RM) $@
	$(AR) rcs $@ $^

# A signal or the end of a thread may call it after dlclose(), so it stays loaded.
$(O)/$(SONAME): $(LIB_OBJECTS) lib/libcpmu.map
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -o $@ $(LIB_OBJECTS) -lm -Wl,-z,nodelete \
		-Wl,-soname,$(SONAME),--version-script,lib/libcpmu.map,-z,defs

$(O)/cpmu: $(CLI_OBJECTS) $(O)/libcpmu.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(CLI_LIBS)

# $(call fill_in,TEMPLATE,PATH)
define fill_in
	install -d "$(DESTDIR)$(dir $2)"
	sed -e 's|@PREFIX@|$(PREFIX)|; s|@LIBDIR@|$(LIBDIR)|' \
	    -e 's|@INCLUDEDIR@|$(INCLUDEDIR)|; s|@VERSION@|$(VERSION)|' \
	    $1 >"$(DESTDIR)$2"
	chmod 644 "$(DESTDIR)$2"
endef

install: all
	install -D -t "$(DESTDIR)$(BINDIR)" $(O)/cpmu
	install -D -m 644 -t "$(DESTDIR)$(LIBDIR)" $(O)/libcpmu.a $(O)/$(SONAME)
	ln -sf $(SONAME) "$(DESTDIR)$(LIBDIR)/libcpmu.so"
	install -D -m 644 -t "$(DESTDIR)$(INCLUDEDIR)" lib/cpmu.h
	install -D -m 644 cpmu/cpmu.bash "$(DESTDIR)$(COMPLETIONDIR)/cpmu"
	$(call fill_in,lib/libcpmu.pc.in,$(LIBDIR)/pkgconfig/libcpmu.pc)
	$(call fill_in,cpmu/cpmu.1,$(MANDIR)/man1/cpmu.1)
	$(call fill_in,lib/libcpmu.3,$(MANDIR)/man3/libcpmu.3)

uninstall:
	$(RM) "$(DESTDIR)$(BINDIR)/cpmu" "$(DESTDIR)$(INCLUDEDIR)/cpmu.h" \
		$(foreach file,libcpmu.a libcpmu.so $(SONAME) \
			pkgconfig/libcpmu.pc,"$(DESTDIR)$(LIBDIR)/$(file)") \
		"$(DESTDIR)$(COMPLETIONDIR)/cpmu" \
		"$(DESTDIR)$(MANDIR)/man1/cpmu.1" \
		"$(DESTDIR)$(MANDIR)/man3/libcpmu.3"

clean:
	$(RM) -r $(O)/obj $(O)/cpmu $(O)/libcpmu.a $(O)/$(SONAME)

# For the linters and the unit tests
print-cflags:
	@: $(info $(BASE_CFLAGS) $(CLI_CFLAGS))

-include $(LIB_OBJECTS:.o=.d) $(CLI_OBJECTS:.o=.d)

.PHONY: all install uninstall clean print-cflags
.DELETE_ON_ERROR:
