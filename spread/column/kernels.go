package column

// Extremes returns the least and the greatest of one or more values.
func Extremes(values []int64) (low, high int64) {
	low, high, _ = survey(values)
	return low, high
}

// surveyPortable returns the least and greatest of one or more values, and how many differ from the one before.
func surveyPortable(values []int64) (low, high int64, changes int) {
	low, high = values[0], values[0]
	previous := low
	for _, v := range values {
		low, high = min(low, v), max(high, v)
		differs := uint64(v ^ previous)
		changes += int((differs | -differs) >> 63)
		previous = v
	}
	return low, high, changes
}

// planePortable fills plane with one byte of each value's distance from low.
func planePortable(plane []byte, values []int64, low int64, shift int) {
	plane = plane[:len(values)]
	for i, v := range values {
		plane[i] = byte((v - low) >> (shift & 63))
	}
}

// addPlanePortable adds to each value a byte of plane, shifted.
func addPlanePortable(values []int64, plane []byte, shift int) {
	plane = plane[:len(values)]
	for i := range values {
		values[i] += int64(plane[i]) << (shift & 63)
	}
}
