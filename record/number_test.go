package record

import (
	"math"
	"math/big"
	"testing"
)

func TestFloats(t *testing.T) {
	for want, v := range map[string]float64{
		"0.0": 0, "-0.0": math.Copysign(0, -1), "100.0": 100, "0.0001": 1e-4, "1e-05": 1e-5, "1e+16": 1e16, "5e-324": 5e-324,
		"0.30000000000000004": 0.30000000000000004, "NaN": math.NaN(), "Infinity": math.Inf(1), "-Infinity": math.Inf(-1),
	} {
		if got := AppendFloat(nil, v, 64); string(got) != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestDecimalScales(t *testing.T) {
	for scale, want := range map[int32]string{-2: "-12e2", 0: "-12", 2: "-0.12", 4: "-0.0012", 1 << 30: "-12e-1073741824"} {
		if got := (Decimal{big.NewInt(-12), scale}).String(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
