package column

import (
	"slices"

	"golang.org/x/sys/cpu"
)

// vectorized returns how many of n values the assembly takes: it works eight at a time.
func vectorized(n int) int {
	if cpu.X86.HasAVX2 {
		return n &^ 7
	}
	return 0
}

func survey(values []int64) (low, high int64, changes int) {
	n := vectorized(len(values) - 1)
	low, high, changes = surveyPortable(values[n:])
	if n == 0 {
		return low, high, changes
	}
	var lows, highs, repeats [4]int64
	surveyAVX2(values[:n], &lows, &highs, &repeats)
	changes += n - int(repeats[0]+repeats[1]+repeats[2]+repeats[3])
	return min(low, slices.Min(lows[:])), max(high, slices.Max(highs[:])), changes
}

func takePlane(plane []byte, values []int64, low int64, shift int) {
	n := vectorized(len(values))
	if planePortable(plane[n:], values[n:], low, shift); n > 0 {
		planeAVX2(plane[:n], values[:n], low, shift)
	}
}

func addPlane(values []int64, plane []byte, shift int) {
	n := vectorized(len(values))
	if addPlanePortable(values[n:], plane[n:], shift); n > 0 {
		addPlaneAVX2(values[:n], plane[:n], shift)
	}
}

// surveyAVX2 gives, by lane, the extremes and how many values equal the next. It reads one past the end.
//
//go:noescape
func surveyAVX2(values []int64, lows, highs, repeats *[4]int64)

//go:noescape
func planeAVX2(plane []byte, values []int64, low int64, shift int)

//go:noescape
func addPlaneAVX2(values []int64, plane []byte, shift int)
