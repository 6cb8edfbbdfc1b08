// Inlined calls, a method and a closure, for the tables that outlive stripping.
package main

import "os"

type tally struct{ total uint64 }

func mix(value uint64) uint64 {
	return value*2654435761 ^ value>>7 // mark: mix
}

func (t *tally) add(value uint64) {
	t.total += mix(value) // mark: add
}

//go:noinline
func count(t *tally, rounds uint64) {
	for i := uint64(0); i < rounds; i++ {
		t.add(i) // mark: count
	}
}

func main() {
	var t tally
	defer func() { os.Exit(int(t.total & 1 >> 1)) }()
	count(&t, 100000000*uint64(len(os.Args)))
}
