// SPDX-License-Identifier: MIT
#include "files.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void cpmu_read_file(const char *path, char *text, size_t size)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t length = fd < 0 ? 0 : read(fd, text, size - 1);

	if (fd >= 0)
		close(fd);
	text[length > 0 ? length : 0] = '\0';
}

void cpmu_read_line(const char *path, char *line, size_t size)
{
	cpmu_read_file(path, line, size);
	line[strcspn(line, "\n")] = '\0';
}

long cpmu_read_number(const char *path, long otherwise)
{
	char line[32], *end;
	long number;

	cpmu_read_line(path, line, sizeof(line));
	number = strtol(line, &end, 10);
	return end == line ? otherwise : number;
}
