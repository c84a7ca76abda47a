// SPDX-License-Identifier: GPL-2.0-only
/*
 * vmm CPUS MEGABYTES CONSOLE ARGUMENTS IMAGE INITRAMFS...
 *
 * Runs an arm64 kernel under KVM until it reboots. The machine has a GICv3, a
 * PMU and two serial ports: one writes to the file CONSOLE, and the other is
 * stdin and stdout. Under emulation, QEMU takes longer to start than the kernel
 * takes to boot.
 */
#ifdef __aarch64__
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <libfdt.h>
#include <linux/kvm.h>
#include <linux/serial_reg.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#define MEGABYTE (1UL << 20)
#define HUGE_PAGE (2 * MEGABYTE)
#define MAX_CPUS 16 /* one cluster, where a CPU's number is its MPIDR */

#define PORT_BASE 0x01000000
#define PORT_SIZE 0x1000
#define DISTRIBUTOR 0x08000000
#define REDISTRIBUTORS 0x09000000
#define RAM_BASE 0x40000000UL

/* Interrupts, as a device tree numbers them. Port n has shared interrupt n. */
#define SHARED 0
#define PRIVATE 1
#define LEVEL_HIGH 4
#define PMU_INTERRUPT 7
#define FIRST_PRIVATE 16
#define FIRST_SHARED 32

/* Of the header in Documentation/arch/arm64/booting.rst */
#define IMAGE_SIZE_OFFSET 16

/* A 16550A that sends in no time. */
struct port {
	FILE *output;
	uint8_t registers[8], input;
	bool has_input, has_sent, interrupting;
};

static struct port ports[2];
static pthread_mutex_t ports_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t ports_changed = PTHREAD_COND_INITIALIZER;

static int kvm, vm, nr_cpus, cpus[MAX_CPUS];
static char *ram;
static size_t ram_size;

#define must(call) must_succeed(#call, call)

static long must_succeed(const char *what, long result)
{
	if (result < 0)
		err(EXIT_FAILURE, "%s", what);
	return result;
}

static void *map(size_t size, int flags, int fd)
{
	void *start = mmap(NULL, size, PROT_READ | PROT_WRITE, flags, fd, 0);

	if (start == MAP_FAILED)
		err(EXIT_FAILURE, "mmap");
	return start;
}

static size_t huge_align(size_t value)
{
	return (value + HUGE_PAGE - 1) & -HUGE_PAGE;
}

static int interrupt_cause(const struct port *port)
{
	if (port->has_input && port->registers[UART_IER] & UART_IER_RDI)
		return UART_IIR_RDI;
	if (port->has_sent && port->registers[UART_IER] & UART_IER_THRI)
		return UART_IIR_THRI;
	return UART_IIR_NO_INT;
}

static void update_interrupt(struct port *port)
{
	struct kvm_irq_level line = {
		.irq = KVM_ARM_IRQ_TYPE_SPI << KVM_ARM_IRQ_TYPE_SHIFT |
		       (FIRST_SHARED + (port - ports)),
		.level = interrupt_cause(port) != UART_IIR_NO_INT,
	};

	if (line.level != port->interrupting)
		must(ioctl(vm, KVM_IRQ_LINE, &line));
	port->interrupting = line.level;
}

static uint8_t port_read(struct port *port, int number)
{
	int cause = interrupt_cause(port);

	switch (number) {
	case UART_RX:
		port->has_input = false;
		return port->input;
	case UART_IIR:
		if (cause == UART_IIR_THRI)
			port->has_sent = false;
		return cause;
	case UART_LSR:
		return UART_LSR_THRE | UART_LSR_TEMT |
		       (port->has_input ? UART_LSR_DR : 0);
	case UART_MSR:
		return UART_MSR_DCD | UART_MSR_DSR | UART_MSR_CTS;
	default:
		return port->registers[number];
	}
}

static void port_write(struct port *port, int number, uint8_t value)
{
	if (number <= UART_DLM && port->registers[UART_LCR] & UART_LCR_DLAB)
		return;
	port->registers[number] = value;
	if (number == UART_TX)
		putc(value, port->output);
	/* The driver writes this one whenever it has no more to send. */
	if (number == UART_IER)
		fflush(port->output);
	if (number == UART_TX || number == UART_IER)
		port->has_sent = true;
}

static void access_port(struct kvm_run *run)
{
	uint64_t offset = run->mmio.phys_addr - PORT_BASE;
	int number = offset % PORT_SIZE;
	struct port *port;

	if (offset / PORT_SIZE > 1 || number > UART_SCR)
		errx(EXIT_FAILURE, "no device at %#llx", run->mmio.phys_addr);
	port = &ports[offset / PORT_SIZE];

	pthread_mutex_lock(&ports_lock);
	if (run->mmio.is_write)
		port_write(port, number, run->mmio.data[0]);
	else
		run->mmio.data[0] = port_read(port, number);
	update_interrupt(port);
	if (number == UART_RX || number == UART_IER)
		pthread_cond_signal(&ports_changed);
	pthread_mutex_unlock(&ports_lock);
}

static void feed(struct port *port)
{
	uint8_t byte;

	while (read(STDIN_FILENO, &byte, 1) == 1) {
		pthread_mutex_lock(&ports_lock);
		while (port->has_input ||
		       !(port->registers[UART_IER] & UART_IER_RDI))
			pthread_cond_wait(&ports_changed, &ports_lock);
		port->input = byte;
		port->has_input = true;
		update_interrupt(port);
		pthread_mutex_unlock(&ports_lock);
	}
}

static void *run_cpu(void *argument)
{
	int cpu = *(int *)argument;
	struct kvm_run *run = map(must(ioctl(kvm, KVM_GET_VCPU_MMAP_SIZE, 0)),
				  MAP_SHARED, cpu);

	for (;;) {
		if (ioctl(cpu, KVM_RUN, 0)) {
			if (errno != EINTR)
				err(EXIT_FAILURE, "KVM_RUN");
		} else if (run->exit_reason == KVM_EXIT_MMIO) {
			access_port(run);
		} else if (run->exit_reason == KVM_EXIT_SYSTEM_EVENT) {
			exit(EXIT_SUCCESS);
		} else {
			errx(EXIT_FAILURE, "exit reason %u", run->exit_reason);
		}
	}
}

static void set_attribute(int fd, int group, int number, const void *value)
{
	struct kvm_device_attr attribute = {
		.group = group,
		.attr = number,
		.addr = (uintptr_t)value,
	};

	if (ioctl(fd, KVM_SET_DEVICE_ATTR, &attribute))
		err(EXIT_FAILURE, "attribute %d of group %d", number, group);
}

static void set_register(int cpu, uint64_t name, uint64_t value)
{
	struct kvm_one_reg one = {
		.id = KVM_REG_ARM64 | KVM_REG_SIZE_U64 | KVM_REG_ARM_CORE |
		      name,
		.addr = (uintptr_t)&value,
	};

	must(ioctl(cpu, KVM_SET_ONE_REG, &one));
}

/* Aligned, so that KVM can map huge pages and takes few faults. */
static void create_memory(void)
{
	struct kvm_userspace_memory_region region = {
		.guest_phys_addr = RAM_BASE,
		.memory_size = ram_size,
	};

	ram = map(ram_size + HUGE_PAGE,
		  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
	ram += huge_align((uintptr_t)ram) - (uintptr_t)ram;
	region.userspace_addr = (uintptr_t)ram;
	must(ioctl(vm, KVM_SET_USER_MEMORY_REGION, &region));
}

/* KVM wants the CPUs first, then the GIC, then the PMUs. */
static void create_cpus(void)
{
	struct kvm_create_device gic = { .type = KVM_DEV_TYPE_ARM_VGIC_V3 };
	struct kvm_vcpu_init init;

	must(ioctl(vm, KVM_ARM_PREFERRED_TARGET, &init));
	init.features[0] = 1 << KVM_ARM_VCPU_PSCI_0_2 |
			   1 << KVM_ARM_VCPU_PMU_V3;
	for (int i = 0; i < nr_cpus; i++) {
		cpus[i] = must(ioctl(vm, KVM_CREATE_VCPU, i));
		must(ioctl(cpus[i], KVM_ARM_VCPU_INIT, &init));
		init.features[0] |= 1 << KVM_ARM_VCPU_POWER_OFF;
	}

	must(ioctl(vm, KVM_CREATE_DEVICE, &gic));
	set_attribute(gic.fd, KVM_DEV_ARM_VGIC_GRP_ADDR,
		      KVM_VGIC_V3_ADDR_TYPE_DIST, &(uint64_t){ DISTRIBUTOR });
	set_attribute(gic.fd, KVM_DEV_ARM_VGIC_GRP_ADDR,
		      KVM_VGIC_V3_ADDR_TYPE_REDIST,
		      &(uint64_t){ REDISTRIBUTORS });
	set_attribute(gic.fd, KVM_DEV_ARM_VGIC_GRP_NR_IRQS, 0,
		      &(uint32_t){ 2 * FIRST_SHARED });
	set_attribute(gic.fd, KVM_DEV_ARM_VGIC_GRP_CTRL,
		      KVM_DEV_ARM_VGIC_CTRL_INIT, NULL);

	for (int i = 0; i < nr_cpus; i++) {
		set_attribute(cpus[i], KVM_ARM_VCPU_PMU_V3_CTRL,
			      KVM_ARM_VCPU_PMU_V3_IRQ,
			      &(int){ FIRST_PRIVATE + PMU_INTERRUPT });
		set_attribute(cpus[i], KVM_ARM_VCPU_PMU_V3_CTRL,
			      KVM_ARM_VCPU_PMU_V3_INIT, NULL);
	}
}

/* Returns the offset after the file. */
static size_t load(const char *path, size_t offset)
{
	int fd = must_succeed(path, open(path, O_RDONLY));
	ssize_t size;

	do {
		if (offset >= ram_size)
			errx(EXIT_FAILURE, "too little memory for %s", path);
		size = read(fd, ram + offset, ram_size - offset);
		offset += must_succeed(path, size);
	} while (size);
	close(fd);
	return offset;
}

#define cells(tree, name, ...)                             \
	add_cells(tree, name, (uint32_t[]){ __VA_ARGS__ }, \
		  sizeof((uint32_t[]){ __VA_ARGS__ }))

static void add_cells(void *tree, const char *name, uint32_t *values, int size)
{
	for (size_t i = 0; i < size / sizeof(*values); i++)
		values[i] = cpu_to_fdt32(values[i]);
	fdt_property(tree, name, values, size);
}

static void begin_node(void *tree, const char *name, const char *compatible)
{
	fdt_begin_node(tree, name);
	fdt_property_string(tree, "compatible", compatible);
}

static void describe_cpus(void *tree)
{
	char name[32];

	fdt_begin_node(tree, "cpus");
	cells(tree, "#address-cells", 1);
	cells(tree, "#size-cells", 0);
	for (int i = 0; i < nr_cpus; i++) {
		snprintf(name, sizeof(name), "cpu@%x", i);
		begin_node(tree, name, "arm,armv8");
		fdt_property_string(tree, "device_type", "cpu");
		fdt_property_string(tree, "enable-method", "psci");
		cells(tree, "reg", i);
		fdt_end_node(tree);
	}
	fdt_end_node(tree);

	begin_node(tree, "psci", "arm,psci-0.2");
	fdt_property_string(tree, "method", "hvc");
	fdt_end_node(tree);
}

static void describe_devices(void *tree, uint32_t gic)
{
	char name[32];

	begin_node(tree, "interrupt-controller", "arm,gic-v3");
	fdt_property(tree, "interrupt-controller", "", 0);
	cells(tree, "#interrupt-cells", 3);
	cells(tree, "phandle", gic);
	cells(tree, "reg", 0, DISTRIBUTOR, 0, 0x10000, 0, REDISTRIBUTORS, 0,
	      nr_cpus * 0x20000);
	fdt_end_node(tree);

	begin_node(tree, "timer", "arm,armv8-timer");
	fdt_property(tree, "always-on", "", 0);
	cells(tree, "interrupts", PRIVATE, 13, LEVEL_HIGH, PRIVATE, 14,
	      LEVEL_HIGH, PRIVATE, 11, LEVEL_HIGH, PRIVATE, 10, LEVEL_HIGH);
	fdt_end_node(tree);

	begin_node(tree, "pmu", "arm,armv8-pmuv3");
	cells(tree, "interrupts", PRIVATE, PMU_INTERRUPT, LEVEL_HIGH);
	fdt_end_node(tree);

	for (int i = 0; i < 2; i++) {
		uint32_t base = PORT_BASE + i * PORT_SIZE;

		snprintf(name, sizeof(name), "serial@%x", base);
		begin_node(tree, name, "ns16550a");
		cells(tree, "reg", 0, base, 0, PORT_SIZE);
		cells(tree, "interrupts", SHARED, i, LEVEL_HIGH);
		cells(tree, "clock-frequency", 1843200);
		fdt_end_node(tree);
	}
}

static void describe(void *tree, const char *arguments, size_t initramfs,
		     size_t end)
{
	/* The kernel would wait for entropy. A fixed seed lets runs repeat. */
	static const char seed[64] = "seed";
	const uint32_t gic = 1;

	fdt_create(tree, HUGE_PAGE);
	fdt_finish_reservemap(tree);
	begin_node(tree, "", "linux,dummy-virt");
	cells(tree, "#address-cells", 2);
	cells(tree, "#size-cells", 2);
	cells(tree, "interrupt-parent", gic);

	fdt_begin_node(tree, "chosen");
	fdt_property_string(tree, "bootargs", arguments);
	fdt_property(tree, "rng-seed", seed, sizeof(seed));
	fdt_property_u64(tree, "linux,initrd-start", RAM_BASE + initramfs);
	fdt_property_u64(tree, "linux,initrd-end", RAM_BASE + end);
	fdt_end_node(tree);

	fdt_begin_node(tree, "memory");
	fdt_property_string(tree, "device_type", "memory");
	cells(tree, "reg", 0, RAM_BASE, ram_size >> 32, ram_size);
	fdt_end_node(tree);

	describe_cpus(tree);
	describe_devices(tree, gic);
	fdt_end_node(tree);
	if (fdt_finish(tree))
		errx(EXIT_FAILURE, "cannot make the device tree");
}

/* Memory holds the kernel, the device tree and the initramfs, in that order. */
static void load_kernel(const char *arguments, char **files)
{
	size_t tree, initramfs, end;

	load(*files++, 0);
	tree = huge_align(*(uint64_t *)(ram + IMAGE_SIZE_OFFSET));
	initramfs = end = tree + HUGE_PAGE;
	while (*files)
		end = load(*files++, end);
	describe(ram + tree, arguments, initramfs, end);

	set_register(cpus[0], KVM_REG_ARM_CORE_REG(regs.pc), RAM_BASE);
	set_register(cpus[0], KVM_REG_ARM_CORE_REG(regs.regs[0]),
		     RAM_BASE + tree);
}

int main(int argc, char **argv)
{
	pthread_t thread;

	if (argc < 7)
		errx(2,
		     "usage: vmm CPUS MEGABYTES CONSOLE ARGUMENTS IMAGE INITRAMFS...");
	ports[0].output = fopen(argv[3], "w");
	if (!ports[0].output)
		err(EXIT_FAILURE, "%s", argv[3]);
	ports[1].output = stdout;
	nr_cpus = atoi(argv[1]);
	if (nr_cpus < 1 || nr_cpus > MAX_CPUS)
		errx(2, "a KVM guest has 1 to %d CPUs", MAX_CPUS);
	ram_size = strtoul(argv[2], NULL, 10) * MEGABYTE;

	kvm = must(open("/dev/kvm", O_RDWR));
	vm = must(ioctl(kvm, KVM_CREATE_VM, 0));
	create_memory();
	create_cpus();
	load_kernel(argv[4], argv + 5);

	for (int i = 0; i < nr_cpus; i++)
		if (pthread_create(&thread, NULL, run_cpu, &cpus[i]))
			errx(EXIT_FAILURE, "cannot start a thread");
	feed(&ports[1]);
	pthread_exit(NULL);
}
#endif
