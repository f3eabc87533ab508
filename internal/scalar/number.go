// Package scalar reads, converts and prints single numbers and times, exactly.
package scalar

import (
	"bytes"
	"cmp"
	"math"
	"math/big"
	"math/bits"
	"strconv"
)

// Number is a number of any size: 0.Digits times ten to Exponent.
type Number struct {
	Sign     int    // -1, 0 or 1
	Digits   []byte // without leading or trailing zeros
	Exponent int
	Fraction bool // whether it was spelled with a point or an exponent, or as a word
}

// The exponents that stand for what is no finite number, so that NaN sorts above all.
const (
	maxExponent = 1 << 50
	infinite    = maxExponent << 2
	notANumber  = maxExponent << 3
)

// ParseNumber reads a decimal number, NaN or Infinity. Digits are appended to buffer.
func ParseNumber(text, buffer []byte) (n Number, ok bool) {
	n.Sign = 1
	if len(text) > 0 && (text[0] == '-' || text[0] == '+') {
		if text[0] == '-' {
			n.Sign = -1
		}
		text = text[1:]
	}
	switch string(text) {
	case "NaN":
		return Number{Sign: 1, Exponent: notANumber, Fraction: true}, true
	case "Infinity":
		return Number{Sign: n.Sign, Exponent: infinite, Fraction: true}, true
	}
	whole, text := CutDigits(text)
	var fraction []byte
	if len(text) > 0 && text[0] == '.' {
		fraction, text = CutDigits(text[1:])
		n.Fraction = true
	}
	if len(text) > 0 {
		exponent, err := strconv.ParseInt(string(text[1:]), 10, 64)
		if text[0]|0x20 != 'e' || err != nil && exponent == 0 {
			return n, false
		}
		n.Exponent, n.Fraction = int(min(max(exponent, -maxExponent), maxExponent)), true
	}
	digits := append(append(buffer[:0], whole...), fraction...)
	significant := bytes.TrimLeft(digits, "0")
	n.Exponent += len(significant) - len(fraction)
	if n.Digits = bytes.TrimRight(significant, "0"); len(n.Digits) == 0 {
		n.Sign, n.Exponent = 0, 0
	}
	return n, len(digits) > 0
}

// ShortInteger reads 1 to 18 digits, as most numbers in strings are, far quicker than [ParseNumber].
func ShortInteger(text []byte) (integer int64, ok bool) {
	for _, c := range text {
		if c-'0' > 9 {
			return 0, false
		}
		integer = 10*integer + int64(c-'0')
	}
	return integer, len(text) > 0 && len(text) <= 18
}

// CutDigits splits text after its leading digits.
func CutDigits(text []byte) (digits, rest []byte) {
	i := 0
	for i < len(text) && text[i]-'0' <= 9 {
		i++
	}
	return text[:i], text[i:]
}

// Finite reports whether n is neither NaN nor infinite.
func (n Number) Finite() bool { return n.Exponent < infinite }

// Compare orders numbers by value, with NaN above all.
func Compare(a, b Number) int {
	if a.Sign != b.Sign {
		return cmp.Compare(a.Sign, b.Sign)
	}
	return a.Sign * cmp.Or(cmp.Compare(a.Exponent, b.Exponent), bytes.Compare(a.Digits, b.Digits))
}

// Shift returns n times ten to the power of places.
func (n Number) Shift(places int) Number {
	if n.Sign != 0 && n.Finite() {
		n.Exponent += places
	}
	return n
}

// Whole reports whether n is an integer.
func (n Number) Whole() bool { return n.Finite() && n.Exponent >= len(n.Digits) }

// Magnitude returns the absolute value of n without its fraction, if that fits.
func (n Number) Magnitude() (uint64, bool) {
	if n.Exponent > 20 {
		return 0, false
	}
	var value uint64
	for i := range n.Exponent {
		var digit uint64
		if i < len(n.Digits) {
			digit = uint64(n.Digits[i] - '0')
		}
		high, low := bits.Mul64(value, 10)
		sum, carry := bits.Add64(low, digit, 0)
		if value = sum; high|carry != 0 {
			return 0, false
		}
	}
	return value, true
}

// Floor returns the greatest int64 that is not above n, if n is within their range.
func (n Number) Floor() (int64, bool) {
	magnitude, ok := n.Magnitude()
	if n.Sign >= 0 {
		return int64(magnitude), ok && magnitude <= math.MaxInt64
	}
	if n.Whole() {
		return -int64(magnitude), ok && magnitude <= 1<<63
	}
	return ^int64(magnitude), ok && magnitude < 1<<63
}

// Big returns a whole number of moderate size.
func (n Number) Big() *big.Int {
	value, _ := new(big.Int).SetString("0"+string(n.Digits)+string(bytes.Repeat([]byte("0"), n.Exponent-len(n.Digits))), 10)
	return value.Mul(value, big.NewInt(int64(n.Sign)))
}

// Exactly returns the value of a float, with all of its digits.
func Exactly(f float64) Number {
	var text []byte
	switch {
	case math.IsNaN(f):
		return Number{Sign: 1, Exponent: notANumber, Fraction: true}
	case math.IsInf(f, 0):
		return Number{Sign: int(math.Copysign(1, f)), Exponent: infinite, Fraction: true}
	case f == math.Trunc(f):
		text = strconv.AppendFloat(nil, f, 'f', 0, 64)
	default:
		text = strconv.AppendFloat(nil, f, 'e', 767, 64)
	}
	n, _ := ParseNumber(text, nil)
	return n
}
