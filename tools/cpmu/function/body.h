/* SPDX-License-Identifier: GPL-2.0-only */
/* The instructions of one function, or of one of its parts. */
#ifndef CPMU_BODY_H
#define CPMU_BODY_H

#include "decode.h"
#include "extent.h"

struct step {
	uint64_t address;
	struct instruction instruction;
	bool framed; /* the function holds stack here, so no jump is a tail call */
	bool runs_off; /* into the code that follows the body */
};

struct body {
	struct image *image;
	struct extent extent;
	const uint8_t *code;
	uint8_t *marks; /* for each byte */
	struct step *steps; /* in the order in which they were found */
	size_t nr_steps;
	bool has_hidden_paths, jumps_framed;
	bool parts_sought, parts_known; /* the others of its function */
	uint64_t fault; /* where it could not be decoded */
};

/* The body around @address, with no steps yet. False if its end is not known. */
bool body_open(struct body *body, struct image *image, uint64_t address);
void body_close(struct body *body);

bool body_holds(const struct body *body, const struct image *image,
		uint64_t address);

/* Adds the steps that can follow @address. False if any bytes are in doubt. */
bool body_walk(struct body *body, uint64_t address, bool framed);

/* The first place from @address on that takes a probe, in its stead, or 0. */
uint64_t body_probe_place(const struct body *body, uint64_t address);

#endif /* CPMU_BODY_H */
