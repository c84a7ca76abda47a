/* SPDX-License-Identifier: GPL-2.0-only */
/* The subcommands. Each gets its own arguments, and returns the exit status. */
#ifndef CPMU_COMMANDS_H
#define CPMU_COMMANDS_H

int list_main(int argc, char **argv);
int stat_main(int argc, char **argv);
int compare_main(int argc, char **argv);
int top_main(int argc, char **argv);
int doctor_main(int argc, char **argv);

#endif /* CPMU_COMMANDS_H */
