package shred

import (
	"math"
	"math/bits"

	"github.com/flightd/flightd/spread"
	"github.com/flightd/flightd/spread/column"
)

// number appends the number at start to n, and returns its end.
func (s *Shredder) number(n *spread.Node, start int) int {
	text, i := s.text, start
	var sign int64 // all ones if negative
	if i < len(text) && text[i] == '-' {
		sign = -1
		i++
	}
	first := i
	value, i := digits(text, i, 0)
	count, scale := i-first, 0
	switch {
	case count == 0:
		return s.word(n, start)
	case count > 1 && text[first] == '0':
		return s.fail(first, "a number starts with a needless zero")
	}
	if i < len(text) && text[i] == '.' {
		point := i + 1
		if value, i = digits(text, point, value); i == point {
			return s.expected("a digit", i)
		}
		scale = i - point
	}
	if i < len(text) && text[i]|0x20 == 'e' {
		return s.exponent(n, start, i+1)
	}
	if count+scale > 18 && !fits(text[first:i], value, scale) || value == 0 && sign != 0 {
		return s.spelled(n, start, i)
	}
	if scale == 0 {
		n.Ints = append(column.Room(n.Ints, 1), (int64(value)^sign)-sign)
		n.Mark(spread.Int)
	} else {
		n.Mantissas = append(column.Room(n.Mantissas, 1), (int64(value)^sign)-sign)
		n.Scales = append(column.Room(n.Scales, 1), uint8(scale))
		n.Mark(spread.Decimal)
	}
	return i
}

// fits reports whether value, which may have wrapped, is the digits of a long number and an int64.
func fits(number []byte, value uint64, scale int) bool {
	significant := 0
	for _, c := range number {
		if c > '0' || c == '0' && significant > 0 {
			significant++
		}
	}
	return significant <= 19 && value <= math.MaxInt64 && scale <= spread.MaxScale
}

// digits appends the digits at i to value, which may wrap, and returns their end.
func digits(text []byte, i int, value uint64) (uint64, int) {
	for len(text)-i >= 8 {
		word := load(text, i) ^ ones*'0'
		count := bits.TrailingZeros64(((word+ones*0x76)|word)&(ones*0x80)) / 8
		// Add up neighbours, then pairs of those, then the two halves.
		word <<= 64 - 8*count
		word = (word * (10<<8 + 1)) >> 8 & 0x00ff00ff00ff00ff
		word = (word * (100<<16 + 1)) >> 16 & 0x0000ffff0000ffff
		value, i = value*uint64(column.Pow10[count])+(word*(10000<<32+1))>>32, i+count
		if count < 8 {
			return value, i
		}
	}
	for ; i < len(text) && text[i]-'0' <= 9; i++ {
		value = value*10 + uint64(text[i]-'0')
	}
	return value, i
}

func (s *Shredder) exponent(n *spread.Node, start, i int) int {
	if i < len(s.text) && (s.text[i] == '+' || s.text[i] == '-') {
		i++
	}
	if _, end := digits(s.text, i, 0); end > i {
		return s.spelled(n, start, end)
	}
	return s.expected("a digit", i)
}

// spelled appends a number as its text.
func (s *Shredder) spelled(n *spread.Node, start, end int) int {
	n.Numbers.Append(s.text[start:end])
	n.Mark(spread.Number)
	return end
}
