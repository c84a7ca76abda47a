# SPDX-License-Identifier: GPL-2.0-only
#
# `cpmu top` and `cpmu stat --function`. Their BPF objects are the same for every
# architecture, and the assembler copies them into cpmu.

CLANG ?= clang
LLVM_STRIP ?= llvm-strip

BPF_SOURCES := $(wildcard cpmu/*/*.bpf.c)
BPF_OBJECTS := $(BPF_SOURCES:%.c=$(O)/obj/%.o)

# <linux/types.h> needs <asm/types.h>, which Debian keeps by architecture.
BPF_CFLAGS = --target=bpf -mcpu=v3 -std=gnu11 -O2 -g -Wall -Wextra \
	-Wno-unused-parameter $(if $(WERROR),-Werror) \
	-fdebug-prefix-map=$(CURDIR)=. \
	-idirafter /usr/include/$(shell cc -print-multiarch)

CLI_SOURCES += $(filter-out $(BPF_SOURCES), \
	$(wildcard cpmu/bpf/*.c cpmu/function/*.c cpmu/top/*.c))
CLI_PACKAGES += libbpf libelf ncursesw
# These two have no file for pkg-config.
CLI_MORE_LIBS += -lZydis -liberty

# Stripping takes out DWARF, and leaves the BTF that libbpf needs.
$(O)/obj/%.bpf.o: %.bpf.c
	@mkdir -p $(@D)
	$(CLANG) $(BPF_CFLAGS) -MMD -MP -c -o $@ $<
	$(LLVM_STRIP) -g $@

$(O)/obj/cpmu/stat/meter.o: $(O)/obj/cpmu/function/function.bpf.o
$(O)/obj/cpmu/top/collector.o: $(O)/obj/cpmu/top/top.bpf.o
$(O)/obj/cpmu/stat/meter.o $(O)/obj/cpmu/top/collector.o: \
	CLI_CFLAGS += -Wa,-I$(O)/obj/cpmu

print-bpf-cflags:
	@: $(info $(BPF_CFLAGS))

-include $(BPF_OBJECTS:.o=.d)

.PHONY: print-bpf-cflags
