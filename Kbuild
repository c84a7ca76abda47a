# SPDX-License-Identifier: GPL-2.0-only

obj-m := custom_pmu.o

backend-$(CONFIG_ARM64) := arm
backend-$(CONFIG_X86_64) := amd

cpmu-objects := main params selftest sysfs
cpmu-objects += $(addprefix pmu/, groups open orphans pmu report request settled visit)
cpmu-objects += $(addprefix engine/, counter cpu leases region rotate sample window)
cpmu-objects += $(addprefix lease/, demand lease lender pool)
cpmu-objects += hw/$(backend-y)/backend kernel/context
cpmu-objects += $(addprefix core/, capacity frequency residual sched slice spread)
cpmu-objects += $(addprefix events/$(backend-y)/, encode events)

custom_pmu-y := $(cpmu-objects:%=driver/%.o)
custom_pmu-$(CPMU_TEST_HOOKS) += driver/pmu/debugfs.o
ccflags-$(CPMU_TEST_HOOKS) += -DCPMU_TEST_HOOKS

# These run at every context switch: tail calls, and no tracing stubs.
cpmu-hot := pmu/pmu pmu/settled engine/window
$(foreach name,$(cpmu-hot),$(eval CFLAGS_driver/$(name).o += -foptimize-sibling-calls))
$(foreach name,$(cpmu-hot),$(eval CFLAGS_REMOVE_driver/$(name).o += $(CC_FLAGS_FTRACE)))

cpmu-version := $(shell sed -n 's/^PACKAGE_VERSION=//p' $(src)/dkms.conf)
ccflags-y += -DCPMU_VERSION='$(cpmu-version)'
ccflags-y += -D'pr_fmt(fmt)=KBUILD_MODNAME ": " fmt'

# For compat.h: a change that stable kernels took has no version to test for.
cpmu-probe = $(shell grep -qs '$2' $(srctree)/include/linux/$1 && echo -D$3)
ccflags-y += $(call cpmu-probe,syscore_ops.h,^struct syscore {,CPMU_HAVE_STRUCT_SYSCORE)
ccflags-y += $(call cpmu-probe,perf_event.h,__percpu.*pmu_disable_count,CPMU_HAVE_PMU_DISABLE_COUNT)
ccflags-y += $(call cpmu-probe,perf_event.h,group_generation;,CPMU_HAVE_GROUP_GENERATION)
