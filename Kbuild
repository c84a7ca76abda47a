# SPDX-License-Identifier: GPL-2.0-only

obj-m := custom_pmu.o

backend-$(CONFIG_ARM64) := arm
backend-$(CONFIG_X86_64) := amd

cpmu-common := counter cpu enrol event inventory lease main orphans params pmu quick \
	rotate sample selftest supply sysfs
cpmu-core := frequency gaps plan residual sched slice spread

custom_pmu-y := $(cpmu-common:%=driver/%.o) $(cpmu-core:%=driver/core/%.o)
custom_pmu-y += $(addprefix driver/$(backend-y)/, backend.o encode.o events.o)

custom_pmu-$(CPMU_TEST_HOOKS) += driver/hooks.o
ccflags-$(CPMU_TEST_HOOKS) += -DCPMU_TEST_HOOKS

# These run at every context switch: no stack frames, and no tracing stubs.
CFLAGS_driver/quick.o += -foptimize-sibling-calls
CFLAGS_REMOVE_driver/quick.o += $(CC_FLAGS_FTRACE)

cpmu-version := $(shell sed -n 's/^PACKAGE_VERSION=//p' $(src)/dkms.conf)
ccflags-y += -DCPMU_VERSION='$(cpmu-version)'
ccflags-y += -D'pr_fmt(fmt)=KBUILD_MODNAME ": " fmt'

# For compat.h: a change that stable kernels took has no version to test for.
cpmu-probe = $(shell grep -qs '$2' $(srctree)/include/linux/$1 && echo -D$3)
ccflags-y += $(call cpmu-probe,syscore_ops.h,^struct syscore {,CPMU_HAVE_STRUCT_SYSCORE)
ccflags-y += $(call cpmu-probe,perf_event.h,__percpu.*pmu_disable_count,CPMU_HAVE_PMU_DISABLE_COUNT)
