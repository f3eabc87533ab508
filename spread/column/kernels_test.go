package column

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestKernelsMatchTheirPortableTwins(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		bits := r.IntN(64)
		values := generated(r, 1+r.IntN(70), func(r *rand.Rand, _ int) int64 { return int64(r.Uint64()) >> bits })
		low, high, changes := survey(values)
		if l, h, c := surveyPortable(values); l != low || h != high || c != changes {
			t.Fatalf("survey of %v is %d, %d, %d", values, low, high, changes)
		}
		shift, got, want := 8*r.IntN(8), make([]byte, len(values)), make([]byte, len(values))
		takePlane(got, values, low, shift)
		planePortable(want, values, low, shift)
		sum := slices.Clone(values)
		addPlane(sum, got, shift)
		if addPlanePortable(values, want, shift); !slices.Equal(got, want) || !slices.Equal(sum, values) {
			t.Fatalf("planes at %d differ: %v and %v", shift, got, want)
		}
	}
}
