// SPDX-License-Identifier: GPL-2.0-only
// throws [FIFO]: half of the calls of parse() throw. It first waits for FIFO.
#include <cstdio>

namespace app
{
__attribute__((noipa)) int parse(int number)
{
	if (number % 2)
		throw number;
	return 0;
}

template <typename T> __attribute__((noipa)) int attempt(T number)
{
	try {
		return parse(number);
	} catch (int) {
		return 1;
	}
}
}

int main(int argc, char **argv)
{
	int caught = 0;

	setlinebuf(stdout);
	if (argc > 1) {
		puts("ready");
		fgetc(fopen(argv[1], "r"));
	}
	for (int i = 0; i < 10; i++)
		caught += app::attempt(i);
	if (argc > 1)
		puts("done");
	return caught != 5;
}
