package kernel

// The first byte of a tiered value is the value itself below NearLimit. From there on it says
// which 256 values it is among, and a second byte which one. FarMark has no second byte.
const (
	NearLimit = 192
	FarMark   = 255
)

// JoinTiers fills out with low plus each tiered value, and returns how many second bytes it took.
// There must be one for each first byte. What it gives for a FarMark is of no use.
func JoinTiers(out []int64, firsts, seconds []byte, low int64) (taken int) {
	n, seconds := wholeVectors(len(firsts)), seconds[:len(firsts)]
	if n > 0 {
		taken = joinTiers(out[:n], firsts, seconds, low, &ranks)
	}
	out = out[n:len(firsts)]
	for i, first := range firsts[n:] {
		if out[i] = low + int64(first); first >= NearLimit && first != FarMark {
			out[i] += int64(first-NearLimit)*255 + int64(seconds[taken])
			taken++
		}
	}
	return taken
}

// Relabel replaces each 0 by next, which then goes up by one, and any other label by one less.
func Relabel(labels []int64, next int64) {
	n := wholeVectors(len(labels))
	if n > 0 {
		next = relabel(labels[:n], next, &ranks)
	}
	for i, label := range labels[n:] {
		value, step := label-1, int64(0)
		if label == 0 {
			value, step = next, 1
		}
		labels[n+i] = value
		next += step
	}
}
