# SPDX-License-Identifier: GPL-2.0-only

obj-m := custom_pmu.o

backend-$(CONFIG_ARM64) := arm
backend-$(CONFIG_X86_64) := amd

cpmu-objects := main params selftest sysfs
cpmu-objects += $(addprefix pmu/, admit groups open orphans pmu report request settled visit)
cpmu-objects += $(addprefix engine/, bench counter cpu leases loss patrol region rotate sample slices window)
cpmu-objects += $(addprefix lease/, demand lease lender pool)
cpmu-objects += hw/$(backend-y)/backend kernel/context
cpmu-objects += $(addprefix core/, capacity frequency precedence residual sched slice spread)
cpmu-objects += $(addprefix events/$(backend-y)/, encode events)
cpmu-objects += $(if $(CONFIG_ARM64),events/arm/kinds)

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

# For compat.h. Vendors and stable kernels backport, so a version says too little.
# cpmu-probe,HEADER,PATTERN,FEATURE
cpmu-probe = $(shell grep -qs '$2' $(srctree)/$1 && echo -DCPMU_HAVE_$3)
cpmu-linux = $(call cpmu-probe,include/linux/$1,$2,$3)
cpmu-x86 = $(call cpmu-probe,arch/x86/include/asm/$1,$2,$3)

cpmu-features := $(call cpmu-linux,hrtimer.h,void hrtimer_setup.struct,HRTIMER_SETUP)
cpmu-features += $(call cpmu-linux,hrtimer_bases.h,hrtimer_callback_running,HRTIMER_BASES)
cpmu-features += $(call cpmu-linux,perf/arm_pmuv3.h,ARMV8_PMU_CYCLE_IDX,ARM_COUNTER_INDEX)
cpmu-features += $(call cpmu-linux,perf_event.h,^struct perf_event_pmu_context {,PMU_CONTEXT)
cpmu-features += $(call cpmu-linux,perf_event.h,^struct perf_time_ctx {,TIME_CONTEXT)
cpmu-features += $(call cpmu-linux,perf_event.h,__percpu.*pmu_disable_count,PMU_DISABLE_COUNT)
cpmu-features += $(call cpmu-linux,perf_event.h,group_generation;,GROUP_GENERATION)
cpmu-features += $(call cpmu-linux,perf_event.h,pending_disable_irq;,PENDING_DISABLE_IRQ)
cpmu-features += $(call cpmu-linux,sched/exec_state.h,dumpable;,EXEC_STATE)
cpmu-features += $(call cpmu-linux,syscore_ops.h,^struct syscore {,STRUCT_SYSCORE)
cpmu-features += $(call cpmu-linux,timer.h,int timer_delete.struct,TIMER_DELETE)
cpmu-features += $(call cpmu-x86,cpuid/api.h,cpuid_ebx,CPUID_API)
cpmu-features += $(call cpmu-x86,msr.h,native_wrmsrq,WRMSRQ)
ccflags-y += $(cpmu-features)
