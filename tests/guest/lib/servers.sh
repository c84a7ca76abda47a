# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# Real servers and their loads, on the loopback of a guest with "workloads".
# All run under SCHED_FIFO: under the fair scheduler, the requests that a server
# finds waiting, and so its work for each, differ by some percent between runs.
# This brings in agreement.sh.

# shellcheck source=tests/guest/lib/agreement.sh
. agreement.sh

REQUESTS=2000

is_listening() {
	grep -q ":$(printf %04X "$1") 00000000:0000 0A" /proc/net/tcp
}

port_is_free() {
	! is_listening "$1"
}

# start_server PORT COMMAND...: sets $SERVER to its process, until the case ends.
start_server() {
	local port="$1"

	shift
	ip link set lo up
	chrt -f 1 "$@" >server.log 2>&1 &
	SERVER=$!
	at_end "kill -9 $SERVER; wait_until port_is_free $port"
	wait_until is_listening "$port"
}

# start_redis PIPELINE [OPTION]...: also sets $LOAD, a command that takes a number of
# requests. It has one client: with more, it spins at the end and would starve the server.
start_redis() {
	LOAD="chrt -f 1 redis-benchmark -h 127.0.0.1 -t set -q -c 1 -P $1 -n"
	shift
	start_server 6379 redis-server --bind 127.0.0.1 --save '' "$@"
	# The first requests fault its pages in.
	$LOAD 200 >output
}

# start_memcached: the same, with four worker threads.
start_memcached() {
	start_server 11211 memcached -u root -l 127.0.0.1 -t 4
	LOAD="chrt -f 1 memcached-load"
	$LOAD 200 >output
}

# With no pipeline, redis-server is switched out for every request. Two runs are
# compared, so both must do the same work. They fit between two of its chores if those
# are a second apart. Linux 6.1 leaves the loopback's work to ksoftirqd for as long as
# that waits to run, so it must not wait.
# shellcheck disable=SC2086 # $LOAD is a command line
judge_copies_on_redis() {
	local stock

	chrt -f -p 2 "$(pidof ksoftirqd/0)"
	at_end "chrt -o -p 0 $(pidof ksoftirqd/0)"
	start_redis 1 --hz 1
	stock=$(count_stock_copies '' -p $SERVER -- $LOAD $REQUESTS)
	judge_copies redis-server "$stock" cpmu '' -p $SERVER -- $LOAD $REQUESTS
}

# shellcheck disable=SC2086 # $LOAD is a command line
judge_rotated_on_redis() {
	local run

	start_redis 1
	for run in 1 2 3; do
		judge_rotated "redis-server, run $run" cpmu '' -p $SERVER -- $LOAD $REQUESTS
	done
	judge_intervals redis-server
}
