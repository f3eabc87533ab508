package kernel

import "slices"

// Survey returns the least and greatest of one or more values, and how many differ from the one before.
func Survey(values []int64) (low, high int64, changes int) {
	n := wholeVectors(len(values) - 1)
	low, high = values[n], values[n]
	previous := low
	for _, v := range values[n:] {
		low, high = min(low, v), max(high, v)
		differs := uint64(v ^ previous)
		changes += int((differs | -differs) >> 63)
		previous = v
	}
	if n == 0 {
		return low, high, changes
	}
	var lows, highs, repeats [4]int64
	survey(values[:n], &lows, &highs, &repeats)
	changes += n - int(repeats[0]+repeats[1]+repeats[2]+repeats[3])
	return min(low, slices.Min(lows[:])), max(high, slices.Max(highs[:])), changes
}

// Extremes returns the least and the greatest of one or more values.
func Extremes(values []int64) (low, high int64) {
	low, high, _ = Survey(values)
	return low, high
}

// TakePlane fills plane with one byte of each value's distance from low.
func TakePlane(plane []byte, values []int64, low int64, shift int) {
	n := wholeVectors(len(values))
	if n > 0 {
		takePlane(plane[:n], values[:n], low, shift)
	}
	plane = plane[n:len(values)]
	for i, v := range values[n:] {
		plane[i] = byte((v - low) >> (shift & 63))
	}
}

// AddPlane adds to each value a byte of plane, shifted.
func AddPlane(values []int64, plane []byte, shift int) {
	n := wholeVectors(len(values))
	if n > 0 {
		addPlane(values[:n], plane[:n], shift)
	}
	values, plane = values[n:], plane[n:len(values)]
	for i := range values {
		values[i] += int64(plane[i]) << (shift & 63)
	}
}

// MaxLag is the furthest that [Undelta] looks back.
const MaxLag = 3

// Undelta adds to each value, from lag on, the one lag places before it. If zigzag is 1, it first undoes that.
func Undelta(values []int64, lag int, zigzag uint64) {
	n := wholeVectors(len(values) - lag)
	if n > 0 {
		var before [4]int64
		copy(before[len(before)-lag:], values)
		undelta(values[lag:][:n], &before, &lagMoves[lag], zigzag)
	}
	for i := lag + n; i < len(values); i++ {
		u := uint64(values[i])
		values[i] = values[i-lag] + (int64(u>>zigzag) ^ -int64(u&zigzag))
	}
}

// lagMoves has, by lag, where each 32-bit lane finds the value one and two lags before it
// in its own vector, if it does, and the last of its series in the vector before.
var lagMoves = func() (moves [MaxLag + 1][3][8]int32) {
	for lag := int32(1); lag <= MaxLag; lag++ {
		for lane := range int32(8) {
			moves[lag][0][lane], moves[lag][1][lane], moves[lag][2][lane] = lane-2*lag, lane-4*lag, 8-2*lag+lane%(2*lag)
		}
	}
	return moves
}()

// Narrow fills out with the low halves of values.
func Narrow(out []int32, values []int64) {
	n := wholeVectors(len(values))
	if n > 0 {
		narrow(out[:n], values[:n])
	}
	out = out[n:len(values)]
	for i, v := range values[n:] {
		out[i] = int32(v)
	}
}

// Below reports whether all values are at least 0 and less than limit.
func Below(values []int32, limit int) bool {
	var lanes [8]uint32
	n := wholeVectors(len(values))
	if n > 0 {
		highest(values[:n], &lanes)
	}
	most := slices.Max(lanes[:])
	for _, v := range values[n:] {
		most = max(most, uint32(v))
	}
	return len(values) == 0 || int32(most) >= 0 && int(most) < limit
}

// ExpandRuns fills out with each head, repeated to its length. It reports whether the lengths add up to out's.
func ExpandRuns(out, heads, lengths []int64) bool {
	if heads = heads[:len(lengths)]; vectorized {
		runs, filled := expandRuns(out, heads, lengths)
		out, heads, lengths = out[filled:], heads[runs:], lengths[runs:]
	}
	for i, length := range lengths {
		if uint64(length) > uint64(len(out)) {
			return false
		}
		Fill(out[:length], heads[i])
		out = out[length:]
	}
	return len(out) == 0
}

// Fill sets every value of s.
func Fill[T any](s []T, value T) {
	head := s[:min(len(s), 32)]
	for i := range head {
		head[i] = value
	}
	for done := len(head); done < len(s); done *= 2 {
		copy(s[done:], s[:done])
	}
}
