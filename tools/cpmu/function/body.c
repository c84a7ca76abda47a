// SPDX-License-Identifier: GPL-2.0-only
/*
 * A probe on data, or inside an instruction, would corrupt the program. So we
 * follow the flow of control, and give up on code that can be read in two ways.
 */
#include "body.h"

#include <stdlib.h>
#include <string.h>

#include "../util.h"

#define MAX_BODY_SIZE (16 << 20)
#define LOCK_PREFIX 0xf0

enum byte_mark {
	UNSEEN,
	FIRST_BYTE,
	LATER_BYTE
};

struct path {
	uint64_t address;
	bool framed;
	struct registers registers;
};

struct paths {
	struct path *list;
	size_t count;
};

bool body_open(struct body *body, struct image *image, uint64_t address)
{
	uint64_t offset, size;

	*body = (struct body){ .image = image };
	if (!extent_find(image, address, &body->extent))
		return false;
	size = body->extent.end - body->extent.start;
	if (size > MAX_BODY_SIZE ||
	    !image_code_offset(image, body->extent.start, size, &offset))
		return false;
	body->code = image_bytes(image, offset, size);
	if (body->code)
		body->marks = zeroed(size, 1);
	return body->code;
}

void body_close(struct body *body)
{
	free(body->marks);
	free(body->steps);
}

bool body_holds(const struct body *body, const struct image *image,
		uint64_t address)
{
	return image == body->image && address >= body->extent.start &&
	       address < body->extent.end;
}

static bool decode(const struct body *body, struct path *path,
		   struct instruction *instruction)
{
	bool is_arm = body->image->header.e_machine == EM_AARCH64;

	return (is_arm ? decode_arm64 :
			 decode_amd64)(body->code + (path->address -
						     body->extent.start),
				       body->extent.end - path->address,
				       path->address, &path->registers,
				       instruction);
}

static bool mark(struct body *body, uint64_t at, unsigned int size)
{
	/* glibc jumps over the prefix when there is only one thread. */
	unsigned int own = body->code[at] == LOCK_PREFIX && size > 1 &&
					   body->marks[at + 1] == FIRST_BYTE ?
				   1 :
				   size;

	for (unsigned int i = 0; i < own; i++) {
		if (body->marks[at + i] != UNSEEN)
			return false;
		body->marks[at + i] = i ? LATER_BYTE : FIRST_BYTE;
	}
	return true;
}

static bool is_walked(const struct body *body, uint64_t at)
{
	return body->marks[at] == FIRST_BYTE ||
	       (body->marks[at] == LATER_BYTE &&
		body->marks[at - 1] == FIRST_BYTE &&
		body->code[at - 1] == LOCK_PREFIX);
}

static void add_path(struct paths *paths, const struct path *path,
		     uint64_t address)
{
	paths->list = resized(paths->list, paths->count + 1, sizeof(*path));
	paths->list[paths->count] = *path;
	paths->list[paths->count++].address = address;
}

static struct step *add_step(struct body *body, const struct step *step)
{
	size_t count = body->nr_steps++;

	if (!(count & (count - 1)))
		body->steps = resized(body->steps, 2 * count + 1,
				      sizeof(*step));
	body->steps[count] = *step;
	return &body->steps[count];
}

/* Whether the next instruction can run after this one. */
static bool take_step(struct body *body, struct paths *paths,
		      const struct path *path, const struct step *step)
{
	enum instruction_kind kind = step->instruction.kind;
	uint64_t target = step->instruction.target;

	switch (kind) {
	case INSTRUCTION_JUMP:
	case INSTRUCTION_BRANCH:
		if (body_holds(body, body->image, target))
			add_path(paths, path, target);
		return kind == INSTRUCTION_BRANCH;
	case INSTRUCTION_SWITCH:
	case INSTRUCTION_POINTER_JUMP:
		body->has_hidden_paths = true;
		body->jumps_framed |= step->framed;
		return false;
	case INSTRUCTION_CALL:
		body->has_hidden_paths = true;
		return true;
	default:
		return kind != INSTRUCTION_RETURN && kind != INSTRUCTION_TRAP;
	}
}

static bool walk_path(struct body *body, struct paths *paths, struct path path,
		      bool alive)
{
	while (!is_walked(body, path.address - body->extent.start)) {
		struct step step = { .address = path.address,
				     .framed = path.framed },
			    *added;
		const struct instruction *instruction = &step.instruction;

		body->fault = path.address;
		if (!decode(body, &path, &step.instruction) ||
		    !mark(body, path.address - body->extent.start,
			  instruction->size))
			return false;
		added = add_step(body, &step);
		if (instruction->stack)
			path.framed = instruction->stack > 0;
		if (!take_step(body, paths, &path, &step))
			break;
		/* A call with only padding after it does not return. */
		if (instruction->kind != INSTRUCTION_PADDING)
			alive = instruction->kind != INSTRUCTION_CALL;
		path.address += instruction->size;
		if (path.address == body->extent.end) {
			added->runs_off = alive;
			break;
		}
	}
	return true;
}

static bool walk_from(struct body *body, uint64_t address, bool framed,
		      bool alive)
{
	struct path first = { .address = address, .framed = framed };
	struct paths paths = {};
	bool sound = walk_path(body, &paths, first, alive);

	while (sound && paths.count) {
		paths.count--;
		sound = walk_path(body, &paths, paths.list[paths.count], true);
	}
	free(paths.list);
	return sound;
}

bool body_walk(struct body *body, uint64_t address, bool framed)
{
	const struct extent *extent = &body->extent;

	if (!walk_from(body, address, framed, true))
		return false;
	if (!body->has_hidden_paths || extent->loose)
		return true;
	/* No direct jump leads to the cases of a switch, or to a catch. */
	for (uint64_t at = extent->start; at < extent->end; at++) {
		if (body->marks[at - extent->start] == UNSEEN &&
		    !walk_from(body, at, body->jumps_framed, false))
			return false;
	}
	return true;
}

uint64_t body_probe_place(const struct body *body, uint64_t address)
{
	struct path path = { .address = address };
	struct instruction instruction;

	while (body_holds(body, body->image, path.address) &&
	       decode(body, &path, &instruction)) {
		if (!instruction.unprobeable &&
		    instruction.kind != INSTRUCTION_TRAP)
			return path.address;
		if (instruction.stack ||
		    (instruction.kind != INSTRUCTION_PLAIN &&
		     instruction.kind != INSTRUCTION_PADDING))
			break;
		path.address += instruction.size;
	}
	return 0;
}
