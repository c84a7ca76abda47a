// SPDX-License-Identifier: GPL-2.0-only
// Each call of run() makes 1,000 page faults, and as many follow outside it.
package main

import (
	"sync"
	"syscall"
	"time"
)

const noHugePages = 15

type job struct{ sum int }

func fault(pages int) {
	size := syscall.Getpagesize()
	memory, _ := syscall.Mmap(-1, 0, pages*size, syscall.PROT_WRITE,
		syscall.MAP_PRIVATE|syscall.MAP_ANON)
	syscall.Madvise(memory, noHugePages)
	for i := 0; i < pages; i++ {
		memory[i*size] = 1
	}
}

//go:noinline
func growStack(levels int) int {
	var room [200]int
	if levels > 0 {
		room[levels] = growStack(levels - 1)
	}
	return room[1]
}

//go:noinline
func (j *job) run(nap time.Duration) {
	fault(500)
	time.Sleep(nap)
	j.sum = growStack(10)
	fault(500)
}

//go:noinline
func fails() {
	panic("as it should")
}

func main() {
	var group sync.WaitGroup
	for i := 1; i <= 8; i++ {
		group.Add(1)
		go func(nap time.Duration) {
			defer func() { recover(); group.Done() }()
			new(job).run(nap)
			fault(1000)
			fails()
		}(time.Duration(i) * 3 * time.Millisecond)
	}
	group.Wait()
}
