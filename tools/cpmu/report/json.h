/* SPDX-License-Identifier: GPL-2.0-only */
/* The plain values of a report in JSON. */
#ifndef CPMU_REPORT_JSON_H
#define CPMU_REPORT_JSON_H

#include "../text.h"
#include "../util.h"

static inline json_object *whole(uint64_t number)
{
	return checked(json_object_new_uint64(number));
}

/* Ten digits are more than any ratio of counts deserves. */
static inline json_object *real(double number)
{
	char text[32];

	snprintf(text, sizeof(text), "%.10g", number);
	return checked(json_object_new_double_s(number, text));
}

static inline json_object *truth(bool value)
{
	return checked(json_object_new_boolean(value));
}

static inline json_object *pair(json_object *low, json_object *high)
{
	json_object *array = checked(json_object_new_array());

	json_object_array_add(array, low);
	json_object_array_add(array, high);
	return array;
}

#endif /* CPMU_REPORT_JSON_H */
