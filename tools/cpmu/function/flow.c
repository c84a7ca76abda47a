// SPDX-License-Identifier: GPL-2.0-only
/*
 * A function that ends in a tail call returns where its callee does. So jumps are
 * followed into other functions, and through the loader's tables into libraries.
 */
#include "flow.h"

#include <inttypes.h>
#include <stdlib.h>

#include "../util.h"
#include "symbol.h"

/* Each is a probe, which takes a descriptor or two and a while to remove. */
#define MAX_POINTS 1024
#define MAX_BODIES 1024

struct place {
	struct image *image;
	uint64_t address;
	bool framed;
	bool has_cases; /* a table may lead anywhere in its body */
};

struct places {
	struct place *list;
	size_t count;
};

struct tracer {
	struct flow *flow;
	struct objects *objects;
	struct places entries; /* more than one for an IFUNC */
	struct places pending;
};

static void add_place(struct places *places, struct place place)
{
	places->list = resized(places->list, places->count + 1, sizeof(place));
	places->list[places->count++] = place;
}

static void fail(struct tracer *tracer, const char *what,
		 const struct image *image, uint64_t address)
{
	if (!tracer->flow->problem)
		tracer->flow->problem = formatted("%s at %#" PRIx64 " in %s",
						  what, address, image->name);
}

static void add_point(struct tracer *tracer, const struct body *body,
		      uint64_t address, enum role role)
{
	struct flow *flow = tracer->flow;
	uint64_t place = body_probe_place(body, address);

	if (!place) {
		fail(tracer, "the kernel cannot probe the instruction",
		     body->image, address);
		return;
	}
	flow->points = resized(flow->points, flow->nr_points + 1,
			       sizeof(*flow->points));
	flow->points[flow->nr_points++] = (struct point){ body->image, place,
							  role };
}

static bool starts_function(const struct image *image, uint64_t address)
{
	struct extent extent;
	uint64_t offset;

	return image_code_offset(image, address, 1, &offset) &&
	       extent_find(image, address, &extent) && extent.start == address;
}

/* The function whose address an instruction takes, or 0. */
static uint64_t function_taken(const struct image *image,
			       const struct instruction *instruction)
{
	uint64_t address = instruction->constant;
	struct image_slot slot;
	struct symbol symbol;

	if (instruction->slot &&
	    image_read_slot(image, instruction->slot, &slot)) {
		address = slot.address;
		if (slot.import &&
		    !symbol_find(&symbol, image, slot.import, SYMBOL_LINKED))
			address = symbol.address;
	}
	return address && starts_function(image, address) ? address : 0;
}

/*
 * The resolver's choice depends on the process, so all that it can choose are
 * probed, and the one in use is hit. One that asks the loader may pick the vDSO.
 */
static bool add_implementations(struct places *places, struct image *image,
				uint64_t resolver)
{
	size_t before = places->count;
	struct body body;
	bool known = body_open(&body, image, resolver) &&
		     body_walk(&body, resolver, false);

	for (size_t i = 0; known && i < body.nr_steps; i++) {
		const struct instruction *step = &body.steps[i].instruction;
		uint64_t address = function_taken(image, step);

		known = step->kind != INSTRUCTION_CALL || step->target;
		if (address)
			add_place(places, (struct place){ .image = image,
							  .address = address });
	}
	body_close(&body);
	if (!known)
		places->count = before;
	return places->count > before;
}

static bool add_function(struct places *places, struct image *image,
			 uint64_t address, bool is_ifunc)
{
	if (is_ifunc)
		return add_implementations(places, image, address);
	add_place(places, (struct place){ .image = image, .address = address });
	return true;
}

/* Any file that exports the name may be the one that the loader picks. */
static bool add_import(struct tracer *tracer, struct places *places,
		       const char *name)
{
	struct image *image;
	struct symbol symbol;
	bool known = true;

	for (size_t i = 0; (image = objects_get(tracer->objects, i)); i++) {
		if (!symbol_find(&symbol, image, name, SYMBOL_LINKED))
			known &= add_function(places, image, symbol.address,
					      symbol.is_ifunc);
	}
	return known && places->count;
}

static bool add_slot(struct tracer *tracer, struct places *places,
		     struct image *image, uint64_t address)
{
	struct image_slot slot;

	if (!address || !image_read_slot(image, address, &slot))
		return false;
	if (slot.import)
		return add_import(tracer, places, slot.import);
	return add_function(places, image, slot.address, slot.is_resolver);
}

/* The entry whose probe a jump to @target runs into, or NULL. */
static const struct place *entry_at(const struct tracer *tracer,
				    const struct place *target)
{
	for (size_t i = 0; i < tracer->entries.count; i++) {
		const struct place *entry = &tracer->entries.list[i];

		if (entry->image == target->image &&
		    target->address >= entry->address &&
		    target->address <= tracer->flow->points[i].address)
			return entry;
	}
	return NULL;
}

static bool is_own(const struct tracer *tracer, const struct body *body)
{
	for (size_t i = 0; i < tracer->entries.count; i++) {
		const struct place *entry = &tracer->entries.list[i];

		if (body_holds(body, entry->image, entry->address))
			return true;
	}
	return false;
}

/* At the entry, a jump looks like a new call after a longjmp(). So it is probed. */
static void follow(struct tracer *tracer, const struct body *body,
		   const struct step *step, struct place target)
{
	const struct instruction *instruction = &step->instruction;
	uint64_t next = step->address + instruction->size;

	if (!entry_at(tracer, &target)) {
		if (!body_holds(body, target.image, target.address))
			add_place(&tracer->pending, target);
		return;
	}
	add_point(tracer, body, step->address,
		  is_own(tracer, body) ? ROLE_LOOP : ROLE_REENTER);
	if (instruction->kind == INSTRUCTION_BRANCH &&
	    body_probe_place(body, next))
		add_point(tracer, body, next, ROLE_NOT_TAKEN);
}

/* A library may go without probes, so the way there is an escape too. */
static void follow_pointer(struct tracer *tracer, const struct body *body,
			   const struct step *step)
{
	struct places targets = {};
	bool escapes = !add_slot(tracer, &targets, body->image,
				 step->instruction.slot);

	for (size_t i = 0; i < targets.count; i++) {
		escapes |= targets.list[i].image != body->image;
		follow(tracer, body, step, targets.list[i]);
	}
	if (escapes)
		add_point(tracer, body, step->address, ROLE_ESCAPE);
	free(targets.list);
}

struct part_search {
	struct places *pending;
	struct place place;
};

static void add_part(uint64_t address, void *context)
{
	struct part_search *search = context;

	search->place.address = address;
	add_place(search->pending, search->place);
}

/* GCC moves unlikely cases to a cold part, to which no direct jump need lead. */
static void follow_table(struct tracer *tracer, struct body *body,
			 const struct step *step)
{
	struct part_search search = {
		&tracer->pending,
		{ body->image, 0, step->framed, true },
	};

	if (body->extent.loose || body->image->is_go || step->instruction.slot)
		return;
	if (!body->parts_sought)
		body->parts_known = symbol_each_part(body->image,
						     body->extent.start,
						     add_part, &search);
	body->parts_sought = true;
	/* An escape has a mark of its own. */
	if (step->framed || step->instruction.kind == INSTRUCTION_SWITCH)
		tracer->flow->may_lack_parts |= !body->parts_known;
}

static void examine(struct tracer *tracer, struct body *body,
		    const struct step *step)
{
	struct place target = { .image = body->image,
				.address = step->instruction.target,
				.framed = step->framed };

	switch (step->instruction.kind) {
	case INSTRUCTION_RETURN:
		add_point(tracer, body, step->address, ROLE_RETURN);
		break;
	case INSTRUCTION_JUMP:
	case INSTRUCTION_BRANCH:
		follow(tracer, body, step, target);
		break;
	case INSTRUCTION_SWITCH:
		follow_table(tracer, body, step);
		break;
	case INSTRUCTION_POINTER_JUMP:
		follow_table(tracer, body, step);
		if (!step->framed)
			follow_pointer(tracer, body, step);
		break;
	default:
		break;
	}
	target.address = body->extent.end;
	if (step->runs_off && !step->framed &&
	    starts_function(body->image, target.address))
		follow(tracer, body, step, target);
}

/* The result lasts until the next call. NULL if its end is not known. */
static struct body *find_body(struct tracer *tracer, const struct place *place)
{
	struct flow *flow = tracer->flow;
	struct body body;

	for (size_t i = 0; i < flow->nr_bodies; i++) {
		if (body_holds(&flow->bodies[i], place->image, place->address))
			return &flow->bodies[i];
	}
	objects_find_debug(tracer->objects, place->image);
	if (!body_open(&body, place->image, place->address)) {
		fail(tracer, "no symbol or unwinding table bounds the code",
		     place->image, place->address);
		return NULL;
	}
	flow->bodies = resized(flow->bodies, flow->nr_bodies + 1, sizeof(body));
	flow->bodies[flow->nr_bodies] = body;
	return &flow->bodies[flow->nr_bodies++];
}

static void explore(struct tracer *tracer, struct place place)
{
	struct body *body = find_body(tracer, &place);
	size_t next = body ? body->nr_steps : 0;

	if (!body)
		return;
	if (place.has_cases) {
		body->has_hidden_paths = true;
		body->jumps_framed |= place.framed;
	}
	if (!body_walk(body, place.address, place.framed)) {
		fail(tracer, "code cannot be told from data", body->image,
		     body->fault);
		return;
	}
	for (; next < body->nr_steps; next++)
		examine(tracer, body, &body->steps[next]);
}

/* The first points are those of the entries, in their order. */
static void add_entries(struct tracer *tracer)
{
	for (size_t i = 0; i < tracer->entries.count; i++) {
		const struct place *entry = &tracer->entries.list[i];
		const struct body *body = find_body(tracer, entry);

		if (body)
			add_point(tracer, body, entry->address, ROLE_ENTRY);
		add_place(&tracer->pending, *entry);
	}
}

bool flow_trace(struct flow *flow, struct objects *objects, struct image *image,
		uint64_t address, bool is_ifunc)
{
	struct tracer tracer = { .flow = flow, .objects = objects };

	*flow = (struct flow){};
	if (!add_function(&tracer.entries, image, address, is_ifunc))
		fail(&tracer,
		     "it is an IFUNC, whose implementations (perhaps in the vDSO) cannot be told from its resolver",
		     image, address);
	add_entries(&tracer);
	while (tracer.pending.count && !flow->problem) {
		explore(&tracer, tracer.pending.list[--tracer.pending.count]);
		if (!flow->problem && (flow->nr_points > MAX_POINTS ||
				       flow->nr_bodies > MAX_BODIES))
			flow->problem = formatted(
				"with its tail calls, it has over %d returns or parts",
				MAX_POINTS);
	}
	free(tracer.entries.list);
	free(tracer.pending.list);
	return !flow->problem;
}

void flow_free(struct flow *flow)
{
	for (size_t i = 0; i < flow->nr_bodies; i++)
		body_close(&flow->bodies[i]);
	free(flow->bodies);
	free(flow->points);
	free(flow->problem);
}

bool flow_reaches(const struct flow *flow, const struct image *image,
		  uint64_t address)
{
	for (size_t i = 0; i < flow->nr_bodies; i++) {
		if (body_holds(&flow->bodies[i], image, address))
			return true;
	}
	return false;
}
