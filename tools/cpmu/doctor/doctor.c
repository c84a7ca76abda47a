// SPDX-License-Identifier: GPL-2.0-only
/* `cpmu doctor`: its options and its report. */
#include "doctor.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "../commands.h"
#include "../table.h"
#include "../text.h"

static const char usage[] =
	"Usage: cpmu doctor [--json]\n"
	"Describe this machine and check its counts. The status is 0 if counting works.\n"
	"\n"
	"  -j, --json   as JSON, to attach to a bug report\n";

static const struct option long_options[] = {
	{ "help", no_argument, NULL, 'h' },
	{ "json", no_argument, NULL, 'j' },
	{}
};

static const struct {
	const char *name, *colour;
} verdicts[] = {
	[VERDICT_OK] = { "ok", NULL },
	[VERDICT_ADVICE] = { "advice", COLOUR_DOUBT },
	[VERDICT_PROBLEM] = { "problem", COLOUR_BAD },
	[VERDICT_SKIPPED] = { "skipped", NULL },
};

void doctor_find(struct doctor *doctor, const char *topic, enum verdict verdict,
		 const char *format, ...)
{
	struct finding finding = { .topic = topic, .verdict = verdict };
	va_list arguments;

	va_start(arguments, format);
	finding.text = vformatted(format, arguments);
	va_end(arguments);
	doctor->findings = resized(doctor->findings, doctor->nr_findings + 1,
				   sizeof(finding));
	doctor->findings[doctor->nr_findings++] = finding;
}

void doctor_fix(struct doctor *doctor, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	doctor->findings[doctor->nr_findings - 1].fix = vformatted(format,
								   arguments);
	va_end(arguments);
}

/* The library's messages end in their remedies. */
void doctor_find_failure(struct doctor *doctor, const char *topic,
			 const struct cpmu_error *error)
{
	doctor_find(doctor, topic, VERDICT_PROBLEM, "%s", error->text);
	if (error->code == CPMU_ERROR_PERMISSION)
		doctor_fix(doctor, "sudo cpmu doctor");
	else if (strstr(error->text, CPMU_STARVES))
		doctor_fix(doctor, DOCTOR_PASS_THROUGH);
	else if (error->code == CPMU_ERROR_NO_COUNTER)
		doctor_fix(
			doctor,
			"see who uses them: sudo ls -l /proc/*/fd | grep perf_event");
	else
		doctor_fix(doctor, DOCTOR_REPORT_IT);
}

static void print_table(const struct doctor *doctor, bool works)
{
	static const struct table_column columns[3];
	struct libscols_table *table = table_new(columns, ARRAY_SIZE(columns));

	for (size_t i = 0; i < doctor->nr_findings; i++) {
		const struct finding *finding = &doctor->findings[i];

		table_add(table,
			  (const char *[]){ verdicts[finding->verdict].name,
					    finding->topic, finding->text },
			  verdicts[finding->verdict].colour);
		if (finding->fix)
			table_add(table,
				  (const char *[]){ NULL,
						    "  fix:", finding->fix },
				  NULL);
	}
	table_print(table, stdout);
	if (doctor->software_works)
		puts("\nCounting works for software events only.");
	else
		puts(works ? "\nCounting works." : "\nCounting does not work.");
}

static void print_json(const struct doctor *doctor, bool works)
{
	json_object *root = checked(json_object_new_object());
	json_object *checks = checked(json_object_new_array());

	for (size_t i = 0; i < doctor->nr_findings; i++) {
		const struct finding *finding = &doctor->findings[i];
		json_object *check = text_json_item(checks);

		text_json_set(check, "name", text_json(finding->topic));
		text_json_set(check, "status",
			      text_json(verdicts[finding->verdict].name));
		text_json_set(check, "text", text_json(finding->text));
		text_json_set(check, "fix", text_json(finding->fix));
	}
	text_json_set(root, "schema", json_object_new_int(1));
	text_json_set(root, "version", text_json(CPMU_VERSION));
	text_json_set(root, "counting_works", json_object_new_boolean(works));
	text_json_set(root, "checks", checks);
	text_put_json(stdout, root);
}

static void examine(struct doctor *doctor)
{
	struct cpmu_error error;
	int ret = cpmu_machine_load(&doctor->pmu, &error);

	if (!ret && doctor->pmu.provider == CPMU_BY_MODULE)
		doctor->machine = cpmu_describe(NULL);
	doctor_examine_system(doctor);
	if (ret) {
		doctor_find(doctor, "pmu", VERDICT_PROBLEM, "%s", error.text);
		doctor_fix(doctor, DOCTOR_RELOAD);
	} else if (doctor->pmu.provider == CPMU_BY_SOFTWARE) {
		doctor_examine_software(doctor);
	} else {
		doctor_find(doctor, "pmu", VERDICT_OK, "cpmu counts with %s",
			    doctor->pmu.pmu);
		doctor_examine_cores(doctor);
	}
}

int doctor_main(int argc, char **argv)
{
	struct doctor doctor = {};
	bool json = false, works = true;
	int option;

	while ((option = getopt_long(argc, argv, "hj", long_options, NULL)) !=
	       -1) {
		if (option == '?')
			die_of_usage("doctor");
		if (option == 'h')
			return fputs(usage, stdout) < 0;
		json = true;
	}
	if (optind < argc)
		die("doctor takes no argument, but got '%s'", argv[optind]);

	examine(&doctor);

	for (size_t i = 0; i < doctor.nr_findings; i++)
		works &= doctor.findings[i].verdict != VERDICT_PROBLEM;
	(json ? print_json : print_table)(&doctor, works);

	for (size_t i = 0; i < doctor.nr_findings; i++) {
		free(doctor.findings[i].text);
		free(doctor.findings[i].fix);
	}
	free(doctor.findings);
	cpmu_free_description(doctor.machine);
	return !works;
}
