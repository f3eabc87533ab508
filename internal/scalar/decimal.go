package scalar

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"strconv"
)

var exactPowers = [...]float64{
	1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22,
}

// DecimalFloat returns the float nearest to mantissa over ten to the scale.
func DecimalFloat(mantissa int64, scale uint8) float64 {
	if uint64(mantissa+1<<53) <= 1<<54 && int(scale) < len(exactPowers) {
		return float64(mantissa) / exactPowers[scale] // both are exact, so it rounds once
	}
	return longDecimalFloat(mantissa, scale)
}

// longDecimalFloat divides by five to the scale in 128 bits, and by two to the scale in the exponent.
func longDecimalFloat(mantissa int64, scale uint8) float64 {
	if int(scale) >= len(powersOfFive) || mantissa == 0 {
		var text [64]byte
		f, _ := strconv.ParseFloat(string(AppendDecimal(text[:0], mantissa, scale)), 64)
		return f
	}
	dividend, divisor := uint64(max(mantissa, -mantissa)), powersOfFive[scale]
	up, down := bits.LeadingZeros64(dividend), bits.LeadingZeros64(divisor)
	dividend <<= up
	quotient, remainder := bits.Div64(dividend>>2, dividend<<62, divisor<<down)
	if remainder != 0 {
		quotient |= 1 // far below the 53 bits kept, this only breaks a tie
	}
	power := math.Float64frombits(uint64(1023+down-up-62-int(scale)) << 52)
	return math.Copysign(float64(int64(quotient))*power, float64(mantissa))
}

var powersOfFive = func() (powers [28]uint64) {
	powers[0] = 1
	for i := range powers[1:] {
		powers[i+1] = 5 * powers[i]
	}
	return powers
}()

// AppendDecimal appends mantissa over ten to the scale, with scale digits after the point, if any.
func AppendDecimal(dst []byte, mantissa int64, scale uint8) []byte {
	magnitude := uint64(max(mantissa, -mantissa))
	if magnitude >= 1e8 || scale > 7 {
		return appendLongDecimal(dst, mantissa, int(scale))
	}
	at := len(dst)
	dst = slices.Grow(dst, 24)[:at+24]
	dst[at] = '-'
	at += int(uint64(mantissa) >> 63)
	digits := eightDigits(magnitude)
	count := max(8-bits.TrailingZeros64(digits)/8, int(scale)+1)
	digits |= zeros
	binary.LittleEndian.PutUint64(dst[at:], digits>>((64-8*count)&63))
	if scale == 0 {
		return dst[:at+count]
	}
	point := at + count - int(scale)
	dst[point] = '.'
	binary.LittleEndian.PutUint64(dst[point+1:], digits>>((64-8*scale)&63))
	return dst[:at+count+1]
}

func appendLongDecimal(dst []byte, mantissa int64, scale int) []byte {
	const width = 40 // of the digits, zeros included; room follows for moves of a fixed size
	var digits [2 * width]byte
	magnitude := uint64(max(mantissa, -mantissa))
	groups := [5]uint64{2: eightDigits(magnitude / 1e16), eightDigits(magnitude / 1e8 % 1e8), eightDigits(magnitude % 1e8)}
	first := width - scale - 1
	for i, group := range groups {
		binary.LittleEndian.PutUint64(digits[8*i:], group|zeros)
		if group != 0 {
			first = min(first, 8*i+bits.TrailingZeros64(group)/8)
		}
	}
	at := len(dst)
	dst = slices.Grow(dst, 2*width+2)[:at+2*width+2]
	dst[at] = '-'
	at += int(uint64(mantissa) >> 63)
	*(*[width]byte)(dst[at:]) = [width]byte(digits[first:])
	if at += width - scale - first; scale == 0 {
		return dst[:at]
	}
	dst[at] = '.'
	*(*[width]byte)(dst[at+1:]) = [width]byte(digits[width-scale:])
	return dst[:at+1+scale]
}

const zeros = 0x3030303030303030

// eightDigits spreads a number below 1e8 over the bytes of a word, its first digit lowest.
// It halves the lanes three times, and divides all lanes at once by multiplying.
func eightDigits(v uint64) uint64 {
	high := v / 10000
	v = high | (v-high*10000)<<32
	high = (v * 10486) >> 20 & 0x0000007f0000007f
	v = high | (v-high*100)<<16
	high = (v * 103) >> 10 & 0x000f000f000f000f
	return high | (v-high*10)<<8
}
