package ioplan

import (
	"math"
	"slices"
	"testing"
)

func TestPlan(t *testing.T) {
	const top = math.MaxInt64
	for name, c := range map[string]struct {
		wanted, held []Range
		policy       Policy
		want         []Range
	}{
		"nothing":            {[]Range{{5, 5}}, nil, Policy{9, 99}, nil},
		"touch and overlap":  {[]Range{{0, 4}, {1, 2}, {4, 8}, {6, 9}}, nil, Policy{0, 99}, []Range{{0, 9}}},
		"gap is inclusive":   {[]Range{{0, 4}, {7, 8}, {12, 13}}, nil, Policy{3, 99}, []Range{{0, 8}, {12, 13}}},
		"gap 0 is exact":     {[]Range{{0, 4}, {5, 8}}, nil, Policy{0, 99}, []Range{{0, 4}, {5, 8}}},
		"cap":                {[]Range{{0, 4}, {4, 8}, {6, 9}}, nil, Policy{9, 8}, []Range{{0, 8}, {8, 9}}},
		"lone range is kept": {[]Range{{0, 50}}, nil, Policy{9, 8}, []Range{{0, 50}}},
		"barrier in a gap":   {[]Range{{0, 4}, {6, 8}, {9, 10}}, []Range{{4, 5}}, Policy{9, 99}, []Range{{0, 4}, {6, 10}}},
		"barrier in a range": {[]Range{{0, 10}}, []Range{{2, 4}, {8, 20}}, Policy{9, 99}, []Range{{0, 2}, {4, 8}}},
		"all held":           {[]Range{{2, 4}}, []Range{{0, 3}, {3, 9}}, Policy{9, 99}, nil},
		"no overflow":        {[]Range{{0, 1}, {top - 3, top - 2}, {top - 1, top}}, nil, Policy{top, 99}, []Range{{0, 1}, {top - 3, top}}},
	} {
		if got := Plan(nil, c.wanted, c.held, c.policy); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
