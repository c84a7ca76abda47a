# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# Real programs, for a guest with "workloads". Call prepare_programs once. Then
# "run_NAME MS" makes an input that takes about MS milliseconds on an arm64 CPU
# with bursts=on, and passes the command to one of the caller's two functions:
#
#   measure COMMAND...              for the command itself
#   measure_server PID COMMAND...   for a server, while the command loads it

# shellcheck disable=SC2034 # for the caller
PROGRAMS='gzip gunzip sort sha256sum grep sed awk jq find tar loop script pipeline
	sleeper forks lua sqlite tcc redis_benchmark redis_server memcached'

# amount MS START PER_MS: the work that fills MS after START ms of start-up.
amount() {
	echo $(($1 > $2 ? ($1 - $2) * $3 : 1))
}

# repeated FILE: copy it to stdout for ever.
repeated() {
	while cat "$1"; do :; done 2>/dev/null
}

# log_lines N: write the file "input".
log_lines() {
	repeated log | head -n "$1" >input
}

# binary_bytes N: the same.
binary_bytes() {
	repeated /usr/bin/bash | head -c "$1" >input
}

wait_for_port() {
	until grep -q ":$(printf %04X "$1") 00000000:0000 0A" /proc/net/tcp; do
		sleep 0.01
	done
}

prepare_programs() {
	lua5.4 - >log <<-'END'
		math.randomseed(1)
		local r, verbs = math.random, {"GET", "GET", "POST", "PUT"}
		for i = 1, 10000 do
			print(("10.0.%d.%d user%d %s /item/%x %d %d"):format(r(9), r(250),
				r(r(500)), verbs[r(4)], r(1 << 20),
				r(10) > 1 and 200 or 404, r(r(90000))))
		end
	END
	ip link set lo up
	chrt -f 1 redis-server --bind 127.0.0.1 --save '' >/dev/null &
	REDIS=$!
	chrt -f 1 memcached -u root -l 127.0.0.1 -t 4 &
	MEMCACHED=$!
	wait_for_port 6379
	wait_for_port 11211
}

stop_servers() {
	kill -9 "$REDIS" "$MEMCACHED"
}

run_gzip() {
	binary_bytes "$(amount "$1" 4 3700)"
	measure gzip -c input
}

run_gunzip() {
	binary_bytes 100000
	gzip -1f input
	local copies=$(($(amount "$1" 1 23) / 100))
	repeated input.gz | head -c $((copies * $(wc -c <input.gz))) >many.gz
	measure gzip -dc many.gz
}

run_sort() {
	log_lines "$(amount "$1" 1 200)"
	measure sort -k 6,6n input
}

run_sha256sum() {
	binary_bytes "$(amount "$1" 2 19000)"
	measure sha256sum input
}

run_grep() {
	log_lines "$(amount "$1" 2 75)"
	measure grep -E 'user[0-9]*7 (PUT|POST) .* 404' input
}

run_sed() {
	log_lines "$(amount "$1" 2 81)"
	measure sed 's/user\([0-9]*\)/<\1>/' input
}

run_awk() {
	log_lines "$(amount "$1" 4 137)"
	# shellcheck disable=SC2016 # awk's
	measure awk '{ sum[$2] += $6 } END { for (u in sum) print u, sum[u] }' input
}

run_jq() {
	log_lines "$(amount "$1" 224 26)"
	measure jq -Rn '[inputs | split(" ")] | group_by(.[1]) | map(length)' input
}

run_find() {
	# shellcheck disable=SC2046 # one word for each time
	measure find $(yes /usr | head -n "$(($(amount "$1" 2 240) / 1000 + 1))") -name 'u*' -size +1
}

run_tar() {
	# shellcheck disable=SC2046 # one word for each time
	measure tar -cf archive -C /usr $(yes share/terminfo | head -n "$(($(amount "$1" 2 388) / 1000 + 1))")
}

run_loop() {
	measure dash -c "i=0; while [ \$i -lt $(amount "$1" 1 68) ]; do i=\$((i + 1)); done"
}

run_script() {
	log_lines "$(amount "$1" 8 3)"
	cat >script <<-'END'
		declare -A bytes
		while read -r _ user verb path status size; do
			case $status in
			404) echo "$verb $(basename "$path")" ;;
			*) ((bytes[$user] += size)) ;;
			esac
		done <input
		printf '%s\n' "${!bytes[@]}" | sort | tail -n 3
	END
	measure bash script
}

run_pipeline() {
	log_lines "$(amount "$1" 14 115)"
	measure dash -c "cut -d ' ' -f 2,3 input | tr a-z A-Z | sort | uniq -c | sort -rn | head"
}

# It wakes every 3 ms, and works for longer at each fifth time.
run_sleeper() {
	measure bash -c "for ((i = 0; i < $(($(amount "$1" 0 228) / 1000)); i++)); do
		read -rt 0.003 <>/dev/ptmx
		for ((j = i % 5 ? 3 : 60; j; j--)); do read -r _ </proc/uptime; done
	done"
}

run_forks() {
	measure dash -c "for i in $(seq -s ' ' "$(($(amount "$1" 0 470) / 1000))"); do
		/usr/bin/true &
	done; wait"
}

run_lua() {
	measure lua5.4 -e "local t, n = {}, $(amount "$1" 2 105)
		for i = 1, n do t[i] = tostring(i * 7919 % 10007) .. 'x' end
		table.sort(t)
		print(#table.concat(t):gsub('1+', '%0%0'))"
}

run_sqlite() {
	measure sqlite3 :memory: "create table t(a, b);
		with recursive n(i) as (select 1 union all select i + 1 from n
			where i < $(amount "$1" 6 82))
		insert into t select i * 7919 % 10007, hex(i * i) from n;
		create index by_b on t(b);
		select a % 10, count(*), max(b) from t group by 1"
}

run_tcc() {
	seq "$(amount "$1" 3 24)" | sed 's/.*/struct s& { int a; char b[&]; };\
int f&(struct s& *p, int n) { while (n-- > &) p->a += p->b[n] ? n * 3 : 1; return p->a; }/' >input.c
	measure tcc -c input.c
}

# Under SCHED_FIFO, a second client would spin at the end and starve the server.
REDIS_LOAD='chrt -f 1 redis-benchmark -h 127.0.0.1 -t set,get -r 10000 -q -c 1 -n'

# shellcheck disable=SC2086 # a command line
run_redis_benchmark() {
	measure $REDIS_LOAD "$(amount "$1" 12 5)"
}

# shellcheck disable=SC2086 # a command line
run_redis_server() {
	measure_server "$REDIS" $REDIS_LOAD "$(amount "$1" 0 5)"
}

run_memcached() {
	measure_server "$MEMCACHED" chrt -f 1 memcached-load "$(amount "$1" 1 20)"
}
