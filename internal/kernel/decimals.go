package kernel

// Decimals prints as many first decimals as the assembly can, each with a comma after it, and returns
// how many and their size. That is four at a time, of up to eight digits and seven after the point,
// while out has room. Each time that left counts down to 0, it ends a JSON array and starts the
// next, and counts again from width.
func Decimals(out []byte, mantissas []int64, scales []uint8, left *int, width int) (count, size int) {
	const room = 16 // that each is given
	if n := min(len(mantissas), len(scales), len(out)/room) &^ 3; vectorized && n > 0 {
		return decimals(out, mantissas[:n], scales, left, width, &layouts)
	}
	return 0, 0
}

// layouts has, by sign, scale and leading zeros, how to shuffle eight digits and "-.," into
// a decimal's text. The last byte is the text's length.
var layouts = func() (table [2][8][8][16]uint8) {
	const minus, point, comma = 8, 9, 10
	digits := []uint8{0, 1, 2, 3, 4, 5, 6, 7}
	for i := range 2 * 8 * 8 {
		sign, scale, zeros := i/64, i/8%8, i%8
		layout := &table[sign][scale][zeros]
		text := append(layout[:0], minus)[:sign]
		text = append(append(text, digits[min(zeros, 7-scale):8-scale]...), point)
		layout[15] = uint8(len(append(append(text, digits[8-scale:]...), comma)))
	}
	return table
}()
