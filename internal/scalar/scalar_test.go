package scalar

import (
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"
)

func TestDecimalsAgainstBigNumbers(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for i := range 100_000 {
		mantissa, scale := int64(r.Uint64())>>r.IntN(64), uint8(r.IntN(39)>>r.IntN(3))
		if i < 39 {
			mantissa, scale = math.MinInt64, uint8(i)
		}
		exact := new(big.Rat).SetFrac(big.NewInt(mantissa), new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil))
		if got, want := string(AppendDecimal(append(make([]byte, 0, 1+i%2*40), 'x'), mantissa, scale)), "x"+exact.FloatString(int(scale)); got != want {
			t.Fatalf("printed %s, want %s", got, want)
		}
		if want, _ := exact.Float64(); DecimalFloat(mantissa, scale) != want {
			t.Fatalf("%d at scale %d is %v, want %v", mantissa, scale, DecimalFloat(mantissa, scale), want)
		}
	}
}

func TestNumbersInOrder(t *testing.T) {
	texts := []string{"-Infinity", "-1e400", "-9223372036854775809", "-1.5", "-0", "1e-400", "0.10", "1", "1.0000000000000000001", "12e1", "Infinity", "NaN"}
	for i, a := range texts {
		for j, b := range texts {
			x, _ := ParseNumber([]byte(a), nil)
			y, _ := ParseNumber([]byte(b), nil)
			if got := Compare(x, y); got != max(-1, min(1, i-j)) {
				t.Errorf("Compare(%s, %s) = %d", a, b, got)
			}
		}
	}
}

func FuzzNumber(f *testing.F) {
	for _, seed := range []string{"0", "-0.50", "9223372036854775807", "-9223372036854775808.5", "12e3", ".5", "1.", "n/a", "1e"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		n, ok := ParseNumber([]byte(text), nil)
		if !ok || !n.Finite() || max(n.Exponent, -n.Exponent) > 400 || n.Sign == 0 {
			return
		}
		if _, err := strconv.ParseFloat(text, 64); err != nil && n.Exponent < 300 {
			t.Fatalf("took %q for a number", text)
		}
		exact, _ := new(big.Rat).SetString(text)
		want := new(big.Int).Div(exact.Num(), exact.Denom())
		if got, fits := n.Floor(); fits != want.IsInt64() || fits && got != want.Int64() || n.Whole() != exact.IsInt() {
			t.Fatalf("floor of %s is %d, %v", text, got, fits)
		}
	})
}

func FuzzInstant(f *testing.F) {
	for _, seed := range []string{"2026-03-04T05:06:07.5+01:30", "1969-12-31T23:59:59.999999999Z", "2024-02-29", "2023-02-29T00:00:00Z", "2026-03-04 05:06"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, ok := ParseInstant([]byte(text), nil)
		want, err := time.Parse(time.RFC3339Nano, text)
		if err == nil && (ok || want.Format(time.RFC3339Nano) == text && text[len(text)-1] == 'Z') && got != (Instant{want.Unix(), int64(want.Nanosecond())}) {
			t.Fatalf("%s is %v, want %v", text, got, want)
		}
		if _, err := time.Parse(time.DateOnly, text[:min(len(text), 10)]); ok && err != nil {
			t.Fatalf("took %q for a date", text)
		}
		if count, exact, fits := got.Floor(1000); ok && exact && fits && InstantOf(count, 1000) != got {
			t.Fatalf("%v is not %d microseconds", got, count)
		}
	})
}

func TestDecimalsInBulkAsOneByOne(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 5000 {
		var mantissas []int64
		var scales []uint8
		want, width := "", r.IntN(4)
		for i := range r.IntN(40) {
			mantissa, scale := (r.Int64N(2e8)-1e8)>>r.IntN(28), uint8(1+r.IntN(7))
			if r.IntN(30) == 0 {
				mantissa, scale = []int64{1e8, -1e8, math.MinInt64, 7}[r.IntN(4)], uint8(r.IntN(10))
			}
			mantissas, scales = append(mantissas, mantissa), append(scales, scale)
			if want += string(AppendDecimal(nil, mantissa, scale)); width > 0 && (i+1)%width == 0 {
				want += "],["
			} else {
				want += ","
			}
		}
		if got := string(AppendDecimals(make([]byte, 0, r.IntN(900)), mantissas, scales, width)); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	}
}

func TestHalf(t *testing.T) {
	for bits, want := range map[uint16]float64{
		0x0000: 0, 0x8000: math.Copysign(0, -1), 0x0001: 0x1p-24, 0x83ff: -1023 * 0x1p-24, 0x0400: 0x1p-14, 0x3e00: 1.5, 0xfc00: math.Inf(-1),
	} {
		if got := float64(Half(bits)); math.Float64bits(got) != math.Float64bits(want) {
			t.Errorf("%#04x: got %v, want %v", bits, got, want)
		}
	}
}
