// SPDX-License-Identifier: GPL-2.0-only
// with: -s -rdynamic
/* stripped [WORD]: calls a switch, and with a word also its unlikely case. */

int choose(int kind, int number);

static volatile int sink;

__attribute__((cold, noipa)) static int rare(int number)
{
	return number + sink;
}

/* On amd64, GCC moves the last case to a part that only the table leads to. */
__attribute__((noipa)) int choose(int kind, int number)
{
	switch (kind) {
	case 0:
		return number + 1;
	case 1:
		return number * sink;
	case 2:
		return number - sink;
	case 3:
		return number ^ sink;
	case 4:
		return number / 7;
	case 5:
		return rare(number);
	default:
		__builtin_unreachable();
	}
}

int main(int argc, char **argv)
{
	for (int i = 0; i < 30; i++)
		choose(i % (argc > 1 ? 6 : 5), i);
	return 0;
}
