package scalar

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"strconv"

	"github.com/flightd/flightd/internal/kernel"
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
	quotient |= min(remainder, 1) // far below the 53 bits kept, this only breaks a tie
	signedPower := math.Float64frombits(uint64(mantissa)&(1<<63) | uint64(1023+down-up-62-int(scale))<<52)
	return float64(int64(quotient)) * signedPower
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
	if at := len(dst); scale == 0 && uint64(mantissa) < 1e8 && cap(dst)-at >= 8 { // most integers
		digits := eightDigits(uint64(mantissa))
		zeroBits := bits.TrailingZeros64(digits|1<<56) &^ 7
		binary.LittleEndian.PutUint64(dst[at:at+8], (digits|zeros)>>zeroBits)
		return dst[:at+8-zeroBits/8]
	}
	const room = 32 // for a short number, and for the words that are written past its end
	magnitude, at := uint64(max(mantissa, -mantissa)), len(dst)
	if magnitude >= 1e8 || scale-1 > 6 || cap(dst)-at < room {
		return appendLongDecimal(dst, mantissa, int(scale))
	}
	out := (*[room]byte)(dst[at : at+room])
	out[0] = '-'
	sign, digits, wholeBits := uint(uint64(mantissa)>>63), eightDigits(magnitude), uint(64-8*scale)&63
	zeroBits := uint(bits.TrailingZeros64(digits|1<<((wholeBits-8)&63))) & 56
	digits |= zeros
	binary.LittleEndian.PutUint64(out[sign:], digits>>zeroBits)
	point := (sign + (wholeBits-zeroBits)/8) & 15
	binary.LittleEndian.PutUint64(out[point:], digits>>wholeBits<<8|'.')
	return dst[:at+int(point)+1+int(scale)]
}

// AppendDecimals is [AppendDecimal] for several numbers, with a comma after each. If width
// is not 0, each width-th number ends a JSON array and starts the next.
func AppendDecimals(dst []byte, mantissas []int64, scales []uint8, width int) []byte {
	for i, left := 0, width; i < len(mantissas); {
		count, size := kernel.Decimals(dst[len(dst):cap(dst)], mantissas[i:], scales[i:], &left, width)
		i, dst = i+count, dst[:len(dst)+size]
		for end := min(i+8, len(mantissas)); i < end; i++ {
			dst = AppendDecimal(dst, mantissas[i], scales[i])
			if left--; left == 0 {
				dst, left = append(dst, "],["...), width
			} else {
				dst = append(dst, ',')
			}
		}
	}
	return dst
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
func eightDigits(v uint64) uint64 {
	high := uint32(v) / 10000
	return uint64(fourDigits[high&0x3fff]) | uint64(fourDigits[(uint32(v)-high*10000)&0x3fff])<<32
}

// fourDigits is longer than it need be, so that a masked index needs no check.
var fourDigits = func() (table [1 << 14]uint32) {
	for v := range uint32(10000) {
		table[v] = v/1000 | v/100%10<<8 | v/10%10<<16 | v%10<<24
	}
	return table
}()
