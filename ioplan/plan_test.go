package ioplan

import (
	"math"
	"slices"
	"testing"
)

func TestPlan(t *testing.T) {
	const top = math.MaxInt64
	for name, c := range map[string]struct {
		wanted, held []byteRange
		policy       policy
		want         []byteRange
	}{
		"nothing":            {[]byteRange{{5, 5}}, nil, policy{9, 99}, nil},
		"touch and overlap":  {[]byteRange{{0, 4}, {1, 2}, {4, 8}, {6, 9}}, nil, policy{0, 99}, []byteRange{{0, 9}}},
		"gap is inclusive":   {[]byteRange{{0, 4}, {7, 8}, {12, 13}}, nil, policy{3, 99}, []byteRange{{0, 8}, {12, 13}}},
		"gap 0 is exact":     {[]byteRange{{0, 4}, {5, 8}}, nil, policy{0, 99}, []byteRange{{0, 4}, {5, 8}}},
		"cap":                {[]byteRange{{0, 4}, {4, 8}, {6, 9}}, nil, policy{9, 8}, []byteRange{{0, 8}, {8, 9}}},
		"lone range is kept": {[]byteRange{{0, 50}}, nil, policy{9, 8}, []byteRange{{0, 50}}},
		"barrier in a gap":   {[]byteRange{{0, 4}, {6, 8}, {9, 10}}, []byteRange{{4, 5}}, policy{9, 99}, []byteRange{{0, 4}, {6, 10}}},
		"barrier in a range": {[]byteRange{{0, 10}}, []byteRange{{2, 4}, {8, 20}}, policy{9, 99}, []byteRange{{0, 2}, {4, 8}}},
		"all held":           {[]byteRange{{2, 4}}, []byteRange{{0, 3}, {3, 9}}, policy{9, 99}, nil},
		"no overflow":        {[]byteRange{{0, 1}, {top - 3, top - 2}, {top - 1, top}}, nil, policy{top, 99}, []byteRange{{0, 1}, {top - 3, top}}},
	} {
		if got := planReads(nil, c.wanted, c.held, c.policy); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
