# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# Work for real programs. Each function writes its input into the working
# directory, and prints the command.

# Fills a table, indexes it and joins it with itself.
sqlite3_job() {
	cat >job.sql <<-'EOF'
		CREATE TABLE item(id INTEGER PRIMARY KEY, kind, name);
		WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 4000)
			INSERT INTO item SELECT i, i * 7919 % 1000, hex(i * i) FROM n;
		CREATE INDEX by_kind ON item(kind);
		SELECT a.kind, max(b.name) FROM item a JOIN item b USING (kind) GROUP BY 1;
	EOF
	echo sqlite3 -bail -init job.sql :memory: .quit
}

# Builds strings, and sorts them.
lua_job() {
	cat >job.lua <<-'EOF'
		local words = {}
		for i = 1, 10000 do
			words[i] = string.format("%x", i * 7919 % 100003):reverse()
		end
		table.sort(words)
		print(#table.concat(words))
	EOF
	echo lua5.4 job.lua
}

# Compiles a file ten times, with a process for each, as a build does.
tcc_job() {
	seq 200 | sed 's/.*/int f&(int *p, int n) { int s = &; while (n--) s += p[n] * s; return s; }/' >job.c
	# shellcheck disable=SC2016 # for the job's shell
	echo 'for n in $(seq 10); do tcc -c job.c -o job.o || exit; done' >job.sh
	echo sh job.sh
}
