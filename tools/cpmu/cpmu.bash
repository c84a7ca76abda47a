# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# bash completion for cpmu(1)

# Completes the last item of a list such as "cycles,{instr" from the words in $1.
_cpmu_items() {
	local item=${cur##*[,{]}

	mapfile -t COMPREPLY < <(compgen -P "${cur%"$item"}" -W "$1" -- "$item")
}

_cpmu_names() {
	_cpmu_items "$("${words[0]}" list --names "$@" 2>/dev/null) $extra"
}

_cpmu_cgroups() {
	local item=${cur##*,}

	mapfile -t COMPREPLY < <(cd /sys/fs/cgroup 2>/dev/null &&
		compgen -P "${cur%"$item"}" -d -- "$item")
}

# Prints the place of the command that "cpmu stat" is to run, if it has begun.
_cpmu_command_offset() {
	local help i

	help=$("${words[0]}" stat --help)
	for ((i = 2; i <= cword; i++)); do
		case ${words[i]} in
		--) ((i < cword)) && echo $((i + 1)) && return ;;
		-*) [[ $help =~ \ "${words[i]}"(,\ --[a-z-]+)?\ [A-Z[] ]] && ((i++)) ;;
		*) echo "$i" && return ;;
		esac
	done
}

_cpmu() {
	local cur prev words cword offset extra=

	_init_completion || return
	if ((cword == 1)); then
		_cpmu_items "$("$1" --help | awk '/^  [a-z]/ { print $1 }') --help --version"
		return
	fi
	if [[ ${words[1]} == stat ]]; then
		offset=$(_cpmu_command_offset)
		if [[ $offset ]]; then
			_command_offset "$offset"
			return
		fi
	fi

	case $prev in
	-e | --event) _cpmu_names generic software vendor alias pmu ;;
	--pmu) _cpmu_items 'custom_pmu kernel' ;;
	-M | --metrics) extra='all topdown' _cpmu_names metric group ;;
	--function) _filedir && compopt -o nospace ;; # the FILE of FILE:NAME
	-p | --pid | -t | --tid) _pids ;;
	-g | --group) _cpmu_items 'process thread cgroup' ;;
	-s | --sort) extra='pid tid name cpu ipc' _cpmu_names generic ;;
	--more-is-better) _cpmu_names generic software metric ;;
	--fail-above | --max-runs | --max-time | --tolerance | --warmup) ;;
	-o | --output | --metrics-file | --save | --baseline) _filedir ;;
	-G | --cgroup | --for-each-cgroup) _cpmu_cgroups ;;
	--control) _cpmu_items 'fd: fifo:' && compopt -o nospace ;;
	--pre | --post) mapfile -t COMPREPLY < <(compgen -c -- "$cur") ;;
	-D | --delay | --timeout | --interval-count | --log-fd) ;;
	*)
		if [[ $cur == -* ]]; then
			_cpmu_items "$("$1" "${words[1]}" --help 2>/dev/null |
				grep -o -- '--[a-z][a-z-]*') --help"
		elif [[ ${words[1]} == compare ]]; then
			mapfile -t COMPREPLY < <(compgen -c -- "$cur")
		elif [[ ${words[1]} == list ]]; then
			_cpmu_names
		fi
		;;
	esac
} && complete -F _cpmu cpmu
