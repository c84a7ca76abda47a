// SPDX-License-Identifier: GPL-2.0-only
/* What the machine, its kernel and their settings say about counting. */
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/klog.h>
#include <sys/param.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "../../../driver/events/amd/encode.h"
#include "doctor.h"

#define SECURE_BOOT \
	"/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"
#define UBUNTU_KEY "/var/lib/shim-signed/mok/MOK.der"
#define DKMS_KEY "/var/lib/dkms/mok.pub"

#define SYSLOG_READ_ALL 3
#define SYSLOG_SIZE 10

#define MODULE_ADDS \
	"it would add a 95% interval to each rotated count, notice setuid programs and new threads that go uncounted, and sample each thread evenly for perf record"

/* These return interned text, and "" for none. */
static const char *kept(char *text)
{
	const char *copy = interned(text ? trimmed(text) : "");

	free(text);
	return copy;
}

/* The last part of the first path that matches. */
static const char *first_match(const char *pattern)
{
	const char *name = "";
	glob_t found;

	if (!glob(pattern, GLOB_BRACE, NULL, &found))
		name = interned(basename(found.gl_pathv[0]));
	globfree(&found);
	return name;
}

/* Returns whether the module is for this CPU. */
static bool examine_cpu(struct doctor *doctor)
{
	const char *vendor = cpu_info("vendor_id");
	unsigned int family = strtoul(cpu_info("cpu family"), NULL, 10);
	unsigned int model = strtoul(cpu_info("model"), NULL, 10);
	bool zen = (!strcmp(vendor, "AuthenticAMD") ||
		    !strcmp(vendor, "HygonGenuine")) &&
		   cpmu_amd_generation(family, model);

	if (*cpu_info("CPU implementer")) {
		doctor_find(
			doctor, "cpu", VERDICT_OK,
			"Arm, implementer %s, part %s, variant %s, revision %s",
			cpu_info("CPU implementer"), cpu_info("CPU part"),
			cpu_info("CPU variant"), cpu_info("CPU revision"));
		return doctor->pmu.provider != CPMU_BY_KERNEL ||
		       !doctor->pmu.generic;
	}
	doctor_find(doctor, "cpu", VERDICT_OK, "%s, family 0x%x, model 0x%x%s",
		    cpu_info("model name"), family, model,
		    zen ? "" : ": generic names and raw codes only");
	return zen;
}

/* Its name, or "" if there is no sign of one. */
static const char *hypervisor(void)
{
	const char *xen = kept(read_text("/sys/hypervisor/type"));
	const char *vendor = kept(read_text("/sys/class/dmi/id/sys_vendor"));
	const char *board = kept(read_text("/proc/device-tree/compatible"));

	if (*xen)
		return xen;
	if (strstr(cpu_info("flags"), " hypervisor") || !strcmp(vendor, "QEMU"))
		return *vendor ? vendor : "unknown";
	return strcmp(board, "linux,dummy-virt") ? "" : "QEMU or KVM";
}

static void examine_hypervisor(struct doctor *doctor)
{
	const char *name = hypervisor();
	const char *pmu =
		first_match("/sys/bus/event_source/devices/{cpu,cpu_*,armv*}");

	if (*name)
		doctor_find(doctor, "hypervisor", VERDICT_OK,
			    "a virtual machine (%s)", name);
	else
		doctor_find(doctor, "hypervisor", VERDICT_OK, "none seen");

	if (*pmu) {
		doctor_find(doctor, "kernel-pmu", VERDICT_OK,
			    "the kernel's driver '%s' has counters", pmu);
		return;
	}
	doctor_find(doctor, "kernel-pmu",
		    doctor->machine ? VERDICT_ADVICE : VERDICT_PROBLEM,
		    "the kernel sees no hardware counters");
	doctor_fix(doctor,
		   *name ? DOCTOR_PASS_THROUGH :
			   "see why: sudo dmesg | grep -i -e perf -e pmu");
}

static void examine_kernel(struct doctor *doctor, const struct utsname *system)
{
	bool recent = strverscmp(system->release, "6.1") >= 0;

	doctor_find(
		doctor, "kernel", recent ? VERDICT_OK : VERDICT_ADVICE,
		"%s on %s%s", system->release, system->machine,
		recent ?
			"" :
			": older than 6.1, so untested, and too old for the module");
	if (!recent)
		doctor_fix(doctor, "boot Linux 6.1 or later");
}

/* The module's last words in the kernel's log, if we may read it, or "". */
static const char *last_logged(void)
{
	static const char prefix[] = "custom_pmu: ";
	int size = klogctl(SYSLOG_SIZE, NULL, 0);
	char *log = zeroed(size > 0 ? size + 1 : 1, 1), *rest = log;
	const char *last = "";

	if (size > 0)
		klogctl(SYSLOG_READ_ALL, log, size);
	while (rest) {
		const char *said = strstr(strsep(&rest, "\n"), prefix);

		if (said && !strstr(said, "taint"))
			last = said + strlen(prefix);
	}
	last = interned(last);
	free(log);
	return last;
}

static void examine_loaded_module(struct doctor *doctor)
{
	const struct cpmu_machine_info *machine = doctor->machine;
	const char *version = kept(read_text("/sys/module/custom_pmu/version"));
	bool same = !strcmp(version, CPMU_VERSION);

	doctor_find(
		doctor, "module", same ? VERDICT_OK : VERDICT_ADVICE,
		"version %s%s, for %s %s: %u counters of %u bits, branches: %s",
		version, same ? "" : " (cpmu is " CPMU_VERSION ")",
		machine->backend, machine->model, machine->counters,
		machine->counter_width, machine->branches);
	if (!same)
		doctor_fix(doctor, DOCTOR_RELOAD);
}

static void examine_absent_module(struct doctor *doctor,
				  const struct utsname *system)
{
	char *modules = read_text("/lib/modules/%s/modules.dep",
				  system->release);
	bool installed = modules && strstr(modules, "/custom_pmu.ko");
	const char *said = last_logged();

	doctor_find(doctor, "module", VERDICT_ADVICE, "not loaded%s%s%s; %s",
		    installed ? "" : ", and not installed for this kernel",
		    *said ? "; it last logged: " : "", said, MODULE_ADDS);
	doctor_fix(
		doctor, "%ssudo modprobe custom_pmu",
		installed ?
			"" :
			"install custom-pmu-dkms (or: sudo make install), then: ");
	free(modules);
}

static void examine_dkms(struct doctor *doctor, const struct utsname *system)
{
	char *built = formatted("/var/lib/dkms/custom_pmu/kernel-%s-*",
				system->release);

	if (*first_match(built)) {
		doctor_find(doctor, "dkms", VERDICT_OK,
			    "has built the module for this kernel");
	} else if (!access("/var/lib/dkms/custom_pmu", F_OK)) {
		doctor_find(
			doctor, "dkms", VERDICT_ADVICE,
			"has the module, but has not built it for this kernel");
		doctor_fix(
			doctor,
			"sudo apt install linux-headers-%s && sudo dkms autoinstall",
			system->release);
	} else {
		doctor_find(
			doctor, "dkms", VERDICT_ADVICE,
			"does not have the module, so a new kernel will lack it");
		doctor_fix(doctor,
			   "install custom-pmu-dkms (or: sudo make install)");
	}
	free(built);
}

static bool secure_boot_is_on(void)
{
	FILE *file = fopen(SECURE_BOOT, "re");
	/* The value follows four bytes of attributes. */
	bool on = file && !fseek(file, 4, SEEK_SET) && fgetc(file) == 1;

	if (file)
		fclose(file);
	return on;
}

static void examine_secure_boot(struct doctor *doctor)
{
	bool on = secure_boot_is_on();
	const char *enforced =
		kept(read_text("/sys/module/module/parameters/sig_enforce"));
	const char *state = on ? "on" : "off, but signatures are enforced";

	if (!on && *enforced != 'Y') {
		doctor_find(doctor, "secure-boot", VERDICT_OK, "off");
	} else if (doctor->machine) {
		doctor_find(doctor, "secure-boot", VERDICT_OK,
			    "%s; the module was accepted", state);
	} else {
		doctor_find(
			doctor, "secure-boot", VERDICT_ADVICE,
			"%s: the kernel rejects the module until DKMS's key is enrolled",
			state);
		doctor_fix(
			doctor,
			"sudo mokutil --import %s; reboot, choose 'Enroll MOK' and give the same password",
			access(UBUNTU_KEY, F_OK) ? DKMS_KEY : UBUNTU_KEY);
	}
}

/* It @suits this CPU, or not. */
static void examine_module(struct doctor *doctor, const struct utsname *system,
			   bool suits)
{
	if (!suits || doctor->pmu.provider == CPMU_BY_SOFTWARE) {
		doctor_find(doctor, "module", VERDICT_SKIPPED,
			    "it would add nothing here: it needs %s",
			    suits ? "counters" : "AMD Zen or Arm PMUv3");
		return;
	}
	if (doctor->machine)
		examine_loaded_module(doctor);
	else if (doctor->pmu.provider == CPMU_BY_KERNEL)
		examine_absent_module(doctor, system);
	examine_dkms(doctor, system);
	examine_secure_boot(doctor);
}

static void examine_paranoia(struct doctor *doctor)
{
	static const char *const allowed[] = {
		"count on whole CPUs",
		"count in their own processes, but not on whole CPUs",
		"count only the user mode of their own processes",
		"count nothing",
	};
	const char *text =
		kept(read_text("/proc/sys/kernel/perf_event_paranoid"));
	long level = strtol(text, NULL, 10);
	bool limits_us = level > 1 && geteuid();

	if (!*text) {
		doctor_find(doctor, "paranoid", VERDICT_PROBLEM,
			    "the kernel has no perf events");
		doctor_fix(doctor, "boot a kernel with CONFIG_PERF_EVENTS");
		return;
	}
	doctor_find(doctor, "paranoid", limits_us ? VERDICT_ADVICE : VERDICT_OK,
		    "kernel.perf_event_paranoid is %ld: ordinary users may %s",
		    level, allowed[MAX(0, MIN(level, 3))]);
	if (limits_us)
		doctor_fix(doctor, "sudo sysctl kernel.perf_event_paranoid=1");
}

static void examine_watchdog(struct doctor *doctor)
{
	bool on = *kept(read_text("/proc/sys/kernel/nmi_watchdog")) == '1';

	doctor_find(doctor, "watchdog", VERDICT_OK, "the NMI watchdog is %s",
		    on ? "on" : "off");
}

void doctor_examine_system(struct doctor *doctor)
{
	struct utsname system;
	bool suits;

	uname(&system);
	suits = examine_cpu(doctor);
	examine_hypervisor(doctor);
	examine_kernel(doctor, &system);
	examine_module(doctor, &system, suits);
	examine_paranoia(doctor);
	examine_watchdog(doctor);
}
