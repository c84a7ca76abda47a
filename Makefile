# SPDX-License-Identifier: GPL-2.0-only
#
#   make              build the tools, and the module for the running kernel
#   make install      install both, the module through DKMS; "uninstall" undoes it
#   make deb          build Debian packages in build/deb/
#   make demo         measure a program in an emulated machine
#   make test         lint, unit tests, and a fast cut of the guest tests
#   make test-all     the same, on every kernel and CPU model
#   make lint, unit   those parts alone
#   make bench        the benchmarks
#   make stress       the stress tests, on debug kernels
#
# The targets from "demo" on install the packages in tests/setup/packages.

PREFIX ?= /usr/local
INCLUDEDIR ?= $(PREFIX)/include
KDIR ?= /lib/modules/$(shell uname -r)/build
export DESTDIR PREFIX

HAVE_HEADERS := $(wildcard $(KDIR)/Makefile)
NO_HEADERS := no kernel headers in $(KDIR): install them, or set KDIR
UAPI_HEADER := $(DESTDIR)$(INCLUDEDIR)/custom_pmu.h
LDCONFIG := $(if $(DESTDIR),:,[ "$$(id -u)" != 0 ] || ldconfig)

all: tools $(if $(HAVE_HEADERS),module)
	$(if $(HAVE_HEADERS),,@echo "The module was not built: $(NO_HEADERS)." >&2)

tools:
	$(MAKE) -C tools

module:
	$(if $(HAVE_HEADERS),,$(error $(NO_HEADERS)))
	$(MAKE) -C $(KDIR) M=$(CURDIR) modules

install: install-tools install-module
uninstall: uninstall-tools uninstall-module

install-tools:
	$(MAKE) -C tools install
	install -D -m 644 include/uapi/custom_pmu.h "$(UAPI_HEADER)"
	@$(LDCONFIG)

uninstall-tools:
	$(MAKE) -C tools uninstall
	$(RM) "$(UAPI_HEADER)"
	@$(LDCONFIG)

install-module uninstall-module:
	packaging/module $(@:-module=)

deb:
	packaging/build-deb build/deb

setup:
	@tests/setup/install

demo:
	@tests/vm/demo

test: setup
	@tests/run

test-all: setup
	@tests/run --all

lint: setup
	@tests/lint

unit: setup
	@tests/unit/run

bench: setup
	@status=0; for run in tests/bench/*/run; do $$run || status=1; done; \
		exit $$status

stress: setup
	@tests/stress/run

clean:
	$(if $(HAVE_HEADERS),$(MAKE) -C $(KDIR) M=$(CURDIR) clean)
	$(RM) -r build

.PHONY: all tools module install uninstall install-tools uninstall-tools \
	install-module uninstall-module deb setup demo test test-all lint unit \
	bench stress clean
