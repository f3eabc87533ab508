// Package kernel has the few loops that profiles ask to be vectorized.
//
// The assembly, for AVX2, takes what fills whole vectors. It leaves the rest to the same
// loop in Go, which is also its oracle in the tests and all that other processors run.
package kernel

// Slack is how far past the end of a string a kernel may read or write, so that it can move whole vectors.
const Slack = 32

// wholeVectors returns how many of n values the assembly takes: it works eight at a time.
func wholeVectors(n int) int {
	if vectorized {
		return n &^ 7
	}
	return 0
}
