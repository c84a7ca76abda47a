// SPDX-License-Identifier: GPL-2.0-only
/*
 * memcached-load REQUESTS: stores values in the guest's memcached, over eight
 * connections that each have a request under way. Debian's memcaslap would do,
 * but never ends under SCHED_FIFO on one CPU.
 */
#include <netinet/in.h>

#include "lib/guest.h"

#define CLIENTS 8
#define PORT 11211
#define KEYS 100

static int connect_to_server(void)
{
	const struct sockaddr_in server = {
		.sin_family = AF_INET,
		.sin_port = htons(PORT),
		.sin_addr.s_addr = htonl(INADDR_LOOPBACK),
	};
	int fd = (int)must(socket(AF_INET, SOCK_STREAM, 0));

	must(connect(fd, (const struct sockaddr *)&server, sizeof(server)));
	return fd;
}

static void send_request(int fd, long number)
{
	char text[64];
	int length = snprintf(text, sizeof(text),
			      "set key%ld 0 0 5\r\nvalue\r\n", number % KEYS);

	must(write(fd, text, length));
}

static void take_reply(int fd)
{
	char text[64] = "";

	must(read(fd, text, sizeof(text) - 1));
	check_str(text, "STORED\r\n");
}

int main(int argc, char **argv)
{
	long requests = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
	int fds[CLIENTS];

	if (requests <= 0)
		fail("usage: memcached-load REQUESTS");
	for (int i = 0; i < CLIENTS; i++)
		fds[i] = connect_to_server();

	for (long n = 0; n < requests + CLIENTS; n++) {
		if (n >= CLIENTS)
			take_reply(fds[n % CLIENTS]);
		if (n < requests)
			send_request(fds[n % CLIENTS], n);
	}
	return 0;
}
