package column

import "math/bits"

// grid appends values that lie on or near a grid as their steps along it, and what is left
// over. Whole seconds in nanoseconds lie on one; decimals that have been through a float lie near one.
func (e *Encoder) grid(values []int64, width int, allowed transforms) bool {
	step := gridStep(values, width)
	if step == 0 {
		return false
	}
	steps, leftOver := e.borrow(len(values)), e.borrow(len(values))
	for i, v := range values {
		steps[i], leftOver[i] = nearest(v, step)
	}
	e.begin(grid)
	e.Out = AppendInt(e.Out, step)
	e.ints(steps, allowed)
	e.ints(leftOver, allowed)
	e.giveBack(steps, leftOver)
	return true
}

// nearest returns the multiple of step that is nearest to v, and how far v is past it.
func nearest(v, step int64) (steps, leftOver int64) {
	steps = v / step
	steps += (v - steps*step) / (step/2 + 1)
	return steps, v - steps*step
}

// gridStep returns the step that saves the most bits on a sample of differences, or 0.
func gridStep(values []int64, width int) (best int64) {
	const lag, samples, minSaved = 2, 32, 4
	var differences [samples]int64
	var common uint64
	for i := range differences {
		at := lag + i*(len(values)-lag)/samples
		differences[i] = values[at] - values[at-lag]
		common = gcd(uint64(max(values[at], -values[at])), common)
	}
	most := minSaved * samples
	try := func(step int64) {
		saved := 0
		for _, d := range differences {
			steps, leftOver := nearest(d, step)
			saved += bits.Len64(zigzag(d)) - bits.Len64(zigzag(steps)) - bits.Len64(zigzag(leftOver))
		}
		if saved > most {
			best, most = step, saved
		}
	}
	if int64(common) > 1 {
		try(int64(common))
	}
	for _, step := range Pow10[3:max(3, min(width*3/10, len(Pow10)))] {
		try(step)
	}
	return best
}

func gcd(a, b uint64) uint64 {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

func (d *Decoder) grid(c *Cursor, out []int64) {
	step := c.Int64()
	d.ints(c, out)
	leftOver := d.next(c, len(out))
	for i, v := range leftOver {
		out[i] = out[i]*step + v
	}
	d.giveBack(leftOver)
}
