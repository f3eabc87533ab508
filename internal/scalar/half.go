package scalar

import (
	"math"

	"github.com/apache/arrow-go/v18/arrow/float16"
)

// Half widens a float of 16 bits. arrow-go's own conversion gets subnormal ones wrong.
func Half(bits uint16) float32 {
	const exponent, sign = 0x7c00, 0x8000
	if bits&exponent == 0 {
		return math.Float32frombits(math.Float32bits(float32(bits&^sign)/(1<<24)) | uint32(bits&sign)<<16)
	}
	return float16.FromBits(bits).Float32()
}
