package column

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/flightd/flightd/internal/arena"
)

var sizes = []int{1, 2, 15, 17, 300, 5000, pageValues + 77}

func someSpans(r *rand.Rand, count int) []Span {
	var spans []Span
	for at := r.IntN(count); at < count; {
		end := min(at+1+r.IntN(1<<r.IntN(12)), count)
		spans, at = Extend(spans, at, end), end+r.IntN(count)
	}
	return spans
}

func within[T any](values []T, spans []Span) (kept []T) {
	for _, s := range spans {
		kept = append(kept, values[s.Lo:s.Hi]...)
	}
	return kept
}

// roundTrip checks that generated columns of every size come back, whole and in part,
// and that the largest used the encoding that suits it.
func roundTrip[T comparable](t *testing.T, want Encoding, generate func(*rand.Rand, int) T,
	encode func(*Encoder, []T), decode func(*Decoder, *Cursor, int, []Span) []T,
) {
	t.Helper()
	var e Encoder
	for _, count := range sizes {
		r := rand.New(rand.NewPCG(1, uint64(count)))
		values := make([]T, count)
		for i := range values {
			values[i] = generate(r, i)
		}
		e.Out, e.Used = nil, 0
		encode(&e, values)
		for _, spans := range [][]Span{{{0, count}}, someSpans(r, count)} {
			c := Cursor{Rest: e.Out}
			got := decode(&Decoder{Allowance: 1 << 26}, &c, count, spans)
			if err := c.End(); err != nil || !slices.Equal(got, within(values, spans)) {
				t.Fatalf("%d values as %v, spans %v: wrong values, error %v", count, e.Used, spans, err)
			}
		}
	}
	if e.Used&(1<<want) == 0 {
		t.Errorf("used %v, want %s among them", e.Used, encodingNames[want])
	}
}

var intCases = map[string]struct {
	want     Encoding
	generate func(r *rand.Rand, i int) int64
}{
	"constant": {constant, func(*rand.Rand, int) int64 { return -7 }},
	"flags":    {planes, func(r *rand.Rand, _ int) int64 { return r.Int64N(2) }},
	"two bits": {planes, func(r *rand.Rand, _ int) int64 { return r.Int64N(4) - 9 }},
	"skewed":   {huffman, func(r *rand.Rand, _ int) int64 { return int64(r.NormFloat64() * 9) }},
	"periodic": {zstandard, func(_ *rand.Rand, i int) int64 { return int64(i % 97 * (i % 97) % 200) }},
	"any":      {planes, func(r *rand.Rand, _ int) int64 { return int64(r.Uint64()) }},
	"extremes": {planes, func(r *rand.Rand, _ int) int64 { return []int64{math.MinInt64, math.MaxInt64, 0, -1}[r.IntN(4)] }},
	"rising":   {delta, func(r *rand.Rand, i int) int64 { return 1e15 + int64(i)*100 + r.Int64N(100) }},
	"pairs":    {delta, func(r *rand.Rand, i int) int64 { return int64(i%2)*1e9 - int64(i) + r.Int64N(9) }},
	"curve":    {delta, func(r *rand.Rand, i int) int64 { return int64(i*i*31) + r.Int64N(3) }},
	"runs":     {runs, func(_ *rand.Rand, i int) int64 { return int64(i / 100 * 7919 % 1000) }},
	"few":      {dictionary, func(r *rand.Rand, _ int) int64 { return int64(math.Pow(float64(r.IntN(40)), 7)) }},
	"tiered":   {tiers, func(r *rand.Rand, _ int) int64 { return r.Int64N(1<<r.IntN(17)) - 5 }},
	"seconds":  {grid, func(r *rand.Rand, _ int) int64 { return (17e8 + r.Int64N(1e6)) * 1e9 }},
	"outliers": {tiers, func(r *rand.Rand, i int) int64 { return r.Int64N(200) << (40 - 40*min(i%1000, 1)) }},
}

func TestInts(t *testing.T) {
	for name, c := range intCases {
		t.Run(name, func(t *testing.T) { roundTrip(t, c.want, c.generate, EncodeInts, DecodeInts[int64]) })
	}
}

func TestCodes(t *testing.T) {
	var next int32
	roundTrip(t, fresh, func(r *rand.Rand, i int) int32 {
		if i == 0 {
			next = 0
		}
		if next == 0 || r.IntN(2) == 0 {
			next++
			return next - 1
		}
		return r.Int32N(next)
	}, EncodeCodes, DecodeInts[int32])
}

type decimal struct {
	mantissa int64
	scale    uint8
}

func encodeDecimals(e *Encoder, values []decimal) {
	var mantissas []int64
	var scales []uint8
	for _, v := range values {
		mantissas, scales = append(mantissas, v.mantissa), append(scales, v.scale)
	}
	EncodeDecimals(e, mantissas, scales)
}

func decodeDecimals(d *Decoder, c *Cursor, count int, spans []Span) (values []decimal) {
	mantissas, scales := DecodeDecimals(d, c, count, spans, 38)
	for i := range scales {
		values = append(values, decimal{mantissas[i], scales[i]})
	}
	return values
}

func TestDecimals(t *testing.T) {
	for name, generate := range map[string]func(*rand.Rand, int) decimal{
		"prices": func(r *rand.Rand, _ int) decimal { return decimal{r.Int64N(1e4), 2} },
		"trimmed": func(r *rand.Rand, _ int) decimal {
			d := decimal{r.Int64N(2e7) - 1e7, 6}
			for d.mantissa%10 == 0 && d.scale > 1 {
				d = decimal{d.mantissa / 10, d.scale - 1}
			}
			return d
		},
		"any": func(r *rand.Rand, _ int) decimal {
			return decimal{int64(r.Uint64()) >> r.IntN(64), uint8(1 + r.IntN(38))}
		},
	} {
		t.Run(name, func(t *testing.T) { roundTrip(t, scaled, generate, encodeDecimals, decodeDecimals) })
	}
	noise := func(r *rand.Rand, _ int) decimal { return decimal{r.Int64N(1e17), uint8(15 + r.IntN(3))} }
	t.Run("noise", func(t *testing.T) { roundTrip(t, planes, noise, encodeDecimals, decodeDecimals) })
}

func TestFloats(t *testing.T) {
	odd := []float64{math.NaN(), math.Inf(-1), math.Copysign(0, -1), 5e-324, 1e300}
	for name, generate := range map[string]func(*rand.Rand) float64{
		"cents":  func(r *rand.Rand) float64 { return float64(r.IntN(1e5)) / 100 },
		"random": func(r *rand.Rand) float64 { return r.NormFloat64() },
		"odd":    func(r *rand.Rand) float64 { return append(odd, 1.5, 2.25)[r.IntN(7)] },
	} {
		t.Run(name, func(t *testing.T) {
			roundTrip(t, scaled, func(r *rand.Rand, _ int) int64 { return int64(math.Float64bits(generate(r))) },
				func(e *Encoder, bits []int64) { EncodeFloats(e, arena.Cast[float64](bits)) }, DecodeFloats)
		})
	}
}

func encodeStrings(e *Encoder, values []string) {
	var text Text
	for _, v := range values {
		text.Append([]byte(v))
	}
	EncodeText(e, e.Dictionary(&text, nil), nil)
}

func decodeStrings(d *Decoder, c *Cursor, count int, spans []Span) (values []string) {
	text := DecodeText(d, c, count, spans, nil)
	for i := 0; i < text.Len() && c.Err == nil; i++ {
		values = append(values, string(text.At(i)))
	}
	return values
}

var textCases = map[string]struct {
	want     Encoding
	generate func(r *rand.Rand, i int) string
}{
	"empty":  {constant, func(*rand.Rand, int) string { return "" }},
	"labels": {dictionary, func(r *rand.Rand, _ int) string { return []string{"", "red", "green"}[r.IntN(3)] }},
	"hex":    {huffman, func(r *rand.Rand, _ int) string { return fmt.Sprintf("%016x", r.Uint64()) }},
	"urls":   {prefixed, func(r *rand.Rand, _ int) string { return fmt.Sprintf("https://example.com/%x", r.Uint64()) }},
	"times": {template, func(r *rand.Rand, i int) string {
		return time.Unix(17e8+int64(i), r.Int64N(1e9)).UTC().Format(time.RFC3339Nano)
	}},
}

func TestText(t *testing.T) {
	for name, c := range textCases {
		t.Run(name, func(t *testing.T) { roundTrip(t, c.want, c.generate, encodeStrings, decodeStrings) })
	}
}

func TestOneValueCostsOnePage(t *testing.T) {
	var e Encoder
	EncodeInts(&e, make([]int64, 4*pageValues))
	d := Decoder{Allowance: 1}
	DecodeInts[int64](&d, &Cursor{Rest: e.Out}, 4*pageValues, []Span{{pageValues, pageValues + 1}})
	if d.PagesRead != 1 || d.PagesSkipped != 3 {
		t.Errorf("read %d pages and skipped %d", d.PagesRead, d.PagesSkipped)
	}
}

func TestFilter(t *testing.T) {
	var text Text
	for i := range 5000 {
		text.Append(fmt.Append(nil, "in", i))
	}
	filter, passed := AppendFilter(nil, &text), 0
	for i := range text.Len() {
		if !MayContain(filter, text.At(i)) {
			t.Fatalf("%s is missing", text.At(i))
		}
		if MayContain(filter, fmt.Append(nil, "out", i)) {
			passed++
		}
	}
	if passed > text.Len()/12 {
		t.Errorf("%d of %d absent strings passed", passed, text.Len())
	}
}

// FuzzDecode checks that any bytes give an error or as many values as were asked for.
func FuzzDecode(f *testing.F) {
	const count = 300
	seed := func(kind uint8, encode func(*Encoder, *rand.Rand)) {
		var e Encoder
		encode(&e, rand.New(rand.NewPCG(1, 2)))
		f.Add(kind, e.Out, uint16(count), uint16(0))
	}
	for _, c := range intCases {
		seed(0, func(e *Encoder, r *rand.Rand) { EncodeInts(e, generated(r, count, c.generate)) })
	}
	for _, c := range textCases {
		seed(1, func(e *Encoder, r *rand.Rand) { encodeStrings(e, generated(r, count, c.generate)) })
	}
	seed(2, func(e *Encoder, r *rand.Rand) {
		encodeDecimals(e, generated(r, count, func(r *rand.Rand, _ int) decimal { return decimal{r.Int64N(99), uint8(1 + r.IntN(3))} }))
	})
	seed(3, func(e *Encoder, r *rand.Rand) {
		EncodeFloats(e, generated(r, count, func(r *rand.Rand, i int) float64 { return 1 / float64(i%9) }))
	})
	f.Fuzz(func(t *testing.T, kind uint8, data []byte, count, first uint16) {
		d, c, n := &Decoder{Allowance: 1 << 20}, &Cursor{Rest: data}, int(count)
		spans, got := Extend(nil, min(int(first), n), n), 0
		switch kind % 4 {
		case 0:
			got = len(DecodeInts[int64](d, c, n, spans))
		case 1:
			got = len(decodeStrings(d, c, n, spans))
		case 2:
			got = len(decodeDecimals(d, c, n, spans))
		default:
			got = len(DecodeFloats(d, c, n, spans))
		}
		if c.Err == nil && len(spans) > 0 && got != Total(spans) {
			t.Fatalf("got %d values of %d", got, Total(spans))
		}
	})
}

func generated[T any](r *rand.Rand, count int, generate func(*rand.Rand, int) T) []T {
	values := make([]T, count)
	for i := range values {
		values[i] = generate(r, i)
	}
	return values
}
