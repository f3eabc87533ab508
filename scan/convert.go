package scan

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/big"
	"slices"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/float16"

	"github.com/flightd/flightd/internal/scalar"
	"github.com/flightd/flightd/spread"
	"github.com/flightd/flightd/spread/column"
)

// A converter writes a value in the form of a type of fixed width, if nothing is lost.
type converter func(into []byte, v value) bool

func converterFor(t *target) converter {
	switch id := t.storage.ID(); {
	case id == arrow.BOOL:
		return toBool
	case arrow.IsSignedInteger(id):
		return toSigned
	case arrow.IsUnsignedInteger(id):
		return toUnsigned
	case arrow.IsFloating(id):
		return toFloat
	case arrow.IsDecimal(id):
		return toDecimal(t.storage.(arrow.DecimalType))
	case id == arrow.FIXED_SIZE_BINARY:
		return func(into []byte, v value) bool {
			data, ok := v.bytes()
			return ok && len(data) == len(into) && copy(into, data) == len(into)
		}
	case isInterval(t.storage):
		return func(into []byte, v value) bool {
			return v.kind == spread.Binary && bare(v.Type).ID() == id && copy(into, v.Binaries.At(v.place)) == len(into)
		}
	}
	return func(into []byte, v value) bool {
		if v.kind == spread.Int && (familyOf(t.storage) == timestamps || familyOf(t.storage) == durations) {
			return toSigned(into, v)
		}
		instant, ok := v.instant(t)
		count, exact, fits := instant.Floor(spread.Nanos(t.storage))
		return ok && exact && fits && (familyOf(t.storage) != dates || instant.Midnight()) && putSigned(into, count)
	}
}

func isInterval(t arrow.DataType) bool {
	id := t.ID()
	return id == arrow.INTERVAL_MONTHS || id == arrow.INTERVAL_DAY_TIME || id == arrow.INTERVAL_MONTH_DAY_NANO
}

// bytes returns a string or binary value.
func (v value) bytes() ([]byte, bool) {
	if v.kind == spread.String || v.kind == spread.Binary && !isInterval(bare(v.Type)) {
		return v.Text(v.kind).At(v.place), true
	}
	return nil, false
}

// numberBuffer is room for the digits of most numbers, so that reading one allocates nothing.
type numberBuffer struct{ text, digits [48]byte }

// number returns a number, or the one that a string spells.
func (v value) number(buffer *numberBuffer) (scalar.Number, bool) {
	text := buffer.text[:0]
	switch v.kind {
	case spread.Int:
		text = strconv.AppendInt(text, v.Ints[v.place], 10)
	case spread.Decimal:
		text = append(strconv.AppendInt(text, v.Mantissas[v.place], 10), "e-"...)
		text = strconv.AppendInt(text, int64(v.Scales[v.place]), 10)
	case spread.Number, spread.String:
		text = v.Text(v.kind).At(v.place)
	case spread.Float:
		f := v.Floats[v.place]
		if f == math.Trunc(f) || math.IsNaN(f) {
			return scalar.Exactly(f), true
		}
		text = strconv.AppendFloat(text, f, 'e', -1, floatBits(v.Type))
	}
	return scalar.ParseNumber(text, buffer.digits[:])
}

func floatBits(t arrow.DataType) int {
	if t != nil && bare(t).ID() != arrow.FLOAT64 {
		return 32
	}
	return 64
}

// instant returns a temporal value, or the one that a string spells, if it is of the target's sort.
func (v value) instant(t *target) (scalar.Instant, bool) {
	wanted := familyOf(t.storage)
	switch v.kind {
	case spread.Temporal:
		has := familyOf(bare(v.Type))
		return scalar.InstantOf(v.Times[v.place], spread.Nanos(v.Type)), has == wanted || onCalendar(has) && onCalendar(wanted)
	case spread.String:
		return t.parseInstant(v.Strings.At(v.place))
	}
	return scalar.Instant{}, false
}

func onCalendar(f family) bool { return f == dates || f == timestamps }

// parseInstant reads ISO 8601 text for a temporal target. Text with no offset is in the target's zone.
func (t *target) parseInstant(text []byte) (scalar.Instant, bool) {
	if familyOf(t.storage) == clocks {
		return scalar.ParseClock(text)
	}
	instant, ok := scalar.ParseInstant(text, t.zone)
	return instant, ok && onCalendar(familyOf(t.storage))
}

func toBool(into []byte, v value) bool {
	if v.kind != spread.String {
		return false
	}
	text := v.Strings.At(v.place)
	if bytes.EqualFold(text, []byte("true")) {
		into[0] = 1
	}
	return into[0] == 1 || bytes.EqualFold(text, []byte("false"))
}

func toSigned(into []byte, v value) bool {
	if v.kind == spread.Int {
		return putSigned(into, v.Ints[v.place])
	}
	if v.kind == spread.String {
		if integer, ok := scalar.ShortInteger(v.Strings.At(v.place)); ok {
			return putSigned(into, integer)
		}
	}
	n, ok := v.number(new(numberBuffer))
	integer, fits := n.Floor()
	return ok && n.Whole() && fits && putSigned(into, integer)
}

func putSigned(into []byte, v int64) bool {
	put(into, uint64(v))
	spare := 64 - 8*len(into)
	return v<<spare>>spare == v
}

func toUnsigned(into []byte, v value) bool {
	var magnitude uint64
	var ok bool
	if v.kind == spread.Int {
		magnitude, ok = uint64(v.Ints[v.place]), v.Ints[v.place] >= 0
	} else if n, isNumber := v.number(new(numberBuffer)); isNumber && n.Whole() && n.Sign >= 0 {
		magnitude, ok = n.Magnitude()
	}
	put(into, magnitude)
	return ok && magnitude>>(8*len(into)) == 0
}

// put writes the low bytes of v.
func put(into []byte, v uint64) {
	switch len(into) {
	case 1:
		into[0] = byte(v)
	case 2:
		binary.LittleEndian.PutUint16(into, uint16(v))
	case 4:
		binary.LittleEndian.PutUint32(into, uint32(v))
	default:
		binary.LittleEndian.PutUint64(into, v)
	}
}

// toFloat takes a fraction to the nearest float, and an integer only if the float is exact.
func toFloat(into []byte, v value) bool {
	bits := max(8*len(into), 32)
	f, integer, ok := v.float(bits)
	rounded := f
	switch len(into) {
	case 2:
		half := nearestHalf(f)
		put(into, uint64(half.Uint16()))
		rounded = float64(scalar.Half(half.Uint16()))
	case 4:
		put(into, uint64(math.Float32bits(float32(f))))
		rounded = float64(float32(f))
	default:
		put(into, math.Float64bits(f))
	}
	return ok && math.IsInf(rounded, 0) == math.IsInf(f, 0) && (!integer || rounded == f)
}

// float returns a number as a float that rounds rightly to so many bits, and whether it is an integer, which it holds exactly.
func (v value) float(bits int) (f float64, integer, ok bool) {
	var text []byte
	switch v.kind {
	case spread.Int:
		return float64(v.Ints[v.place]), true, spread.ExactInDouble(v.Ints[v.place])
	case spread.Float:
		return v.Floats[v.place], false, true
	case spread.Decimal:
		// Rounding twice goes wrong only from the very middle between two narrow floats.
		if f = scalar.DecimalFloat(v.Mantissas[v.place], v.Scales[v.place]); bits == 64 || math.Float64bits(f)<<35 != 1<<63 {
			return f, false, true
		}
		text = scalar.AppendDecimal(nil, v.Mantissas[v.place], v.Scales[v.place])
	case spread.Number, spread.String:
		text = v.Text(v.kind).At(v.place)
	}
	var buffer numberBuffer
	n, ok := scalar.ParseNumber(text, buffer.digits[:])
	f, err := strconv.ParseFloat(string(text), bits)
	return f, !n.Fraction, ok && err == nil && (n.Fraction || n.Exponent < 8 || scalar.Compare(n, scalar.Exactly(f)) == 0)
}

// nearestHalf rounds to a float of 16 bits, which the library's own conversion only cuts off.
func nearestHalf(f float64) float16.Num {
	const sign, fractionBits, infinity = 0x8000, 10, 0x7c00
	bits := uint16(math.Float64bits(f)>>48) & sign
	if math.IsNaN(f) {
		return float16.FromBits(bits | infinity | 1<<(fractionBits-1))
	}
	_, exponent := math.Frexp(max(min(math.Abs(f), 1<<17), 0x1p-14))
	steps := math.RoundToEven(math.Ldexp(min(math.Abs(f), 1<<17), fractionBits+1-exponent))
	return float16.FromBits(bits | uint16(min((exponent+13)<<fractionBits+int(steps), infinity)))
}

func toDecimal(t arrow.DecimalType) converter {
	scale := int(t.GetScale())
	return func(into []byte, v value) bool {
		precision := int(t.GetPrecision())
		if v.Type != nil && arrow.TypeEqual(bare(v.Type), t) {
			precision = math.MaxInt // it came as this type, even if with more digits than that declares
		}
		if small, ok := v.scaled(scale); ok {
			putWide(into, small)
			return precision >= len(column.Pow10) || max(small, -small) < column.Pow10[precision]
		}
		n, ok := v.number(new(numberBuffer))
		if n = n.Shift(scale); !ok || !n.Whole() || n.Exponent > precision {
			return false
		}
		if small, fits := n.Floor(); fits {
			putWide(into, small)
			return true
		}
		twosComplement := n.Big()
		twosComplement.Mod(twosComplement, new(big.Int).Lsh(big.NewInt(1), uint(8*len(into))))
		slices.Reverse(twosComplement.FillBytes(into))
		return true
	}
}

// scaled returns an Int or a Decimal times ten to the scale, if that is plainly an int64.
func (v value) scaled(scale int) (int64, bool) {
	var mantissa int64
	switch v.kind {
	case spread.Int:
		mantissa = v.Ints[v.place]
	case spread.Decimal:
		mantissa, scale = v.Mantissas[v.place], scale-int(v.Scales[v.place])
	default:
		return 0, false
	}
	if scale < 0 || scale >= len(column.Pow10) || max(mantissa, ^mantissa) >= column.Pow10[len(column.Pow10)-1-scale] {
		return 0, false
	}
	return mantissa * column.Pow10[scale], true
}

// putWide writes v in any width, with its sign.
func putWide(into []byte, v int64) {
	put(into[:min(len(into), 8)], uint64(v))
	for word := range slices.Chunk(into[min(len(into), 8):], 8) {
		put(word, uint64(v>>63))
	}
}
