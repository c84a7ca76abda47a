# SPDX-License-Identifier: GPL-2.0-only

obj-m := custom_pmu.o

backend-$(CONFIG_ARM64) := arm
backend-$(CONFIG_X86_64) := amd

cpmu-objects := main params selftest sysfs
cpmu-objects += $(addprefix pmu/, groups open orphans pmu quick)
cpmu-objects += $(addprefix engine/, counter cpu rotate sample)
cpmu-objects += $(addprefix lease/, demand lease pool)
cpmu-objects += hw/$(backend-y)/backend
cpmu-objects += $(addprefix core/, capacity frequency gaps residual sched slice spread)
cpmu-objects += $(addprefix events/$(backend-y)/, encode events)

custom_pmu-y := $(cpmu-objects:%=driver/%.o)
custom_pmu-$(CPMU_TEST_HOOKS) += driver/pmu/debugfs.o
ccflags-$(CPMU_TEST_HOOKS) += -DCPMU_TEST_HOOKS

# These run at every context switch: no stack frames, and no tracing stubs.
CFLAGS_driver/pmu/quick.o += -foptimize-sibling-calls
CFLAGS_REMOVE_driver/pmu/quick.o += $(CC_FLAGS_FTRACE)

cpmu-version := $(shell sed -n 's/^PACKAGE_VERSION=//p' $(src)/dkms.conf)
ccflags-y += -DCPMU_VERSION='$(cpmu-version)'
ccflags-y += -D'pr_fmt(fmt)=KBUILD_MODNAME ": " fmt'

# For compat.h: a change that stable kernels took has no version to test for.
cpmu-probe = $(shell grep -qs '$2' $(srctree)/include/linux/$1 && echo -D$3)
ccflags-y += $(call cpmu-probe,syscore_ops.h,^struct syscore {,CPMU_HAVE_STRUCT_SYSCORE)
ccflags-y += $(call cpmu-probe,perf_event.h,__percpu.*pmu_disable_count,CPMU_HAVE_PMU_DISABLE_COUNT)
