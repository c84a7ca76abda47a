/* SPDX-License-Identifier: GPL-2.0-only */
/* Writing names that others chose, so that they stay text. */
#ifndef CPMU_TEXT_H
#define CPMU_TEXT_H

#include <json-c/json.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* A copy, to be freed, with control characters and broken UTF-8 as \xNN. */
char *text_printable(const char *text);

/* As fprintf(), but the result is made printable. */
void text_put(FILE *out, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* The columns that printable text takes on a terminal. */
int text_width(const char *text);

/* 1234567 as "1,234,567". Returns a pointer into @buffer. */
#define TEXT_NUMBER_SIZE 32
const char *text_grouped(uint64_t number, char buffer[TEXT_NUMBER_SIZE]);

/* Likewise 1234.5 as "1,234.50", and small numbers to three digits that matter. */
const char *text_real(double number, char buffer[TEXT_NUMBER_SIZE]);

/* Writes one CSV field, quoted if need be, and never as a formula. */
void text_put_csv(FILE *out, const char *text, const char *separator);

/* A JSON string in valid UTF-8, or null for NULL. */
json_object *text_json(const char *text);

/* Sets a member of @object, which takes over @value. NULL is null. */
void text_json_set(json_object *object, const char *key, json_object *value);

/* Adds a new, empty object to @array, and returns it. */
json_object *text_json_item(json_object *array);

/* Writes @object on one line, and frees it. */
void text_put_json(FILE *out, json_object *object);

/* Whether @out is a terminal on which the user wants colour. */
bool text_use_colour(FILE *out);

#endif /* CPMU_TEXT_H */
