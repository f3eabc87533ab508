//go:build !amd64

package column

func survey(values []int64) (low, high int64, changes int) { return surveyPortable(values) }

func takePlane(plane []byte, values []int64, low int64, shift int) {
	planePortable(plane, values, low, shift)
}

func addPlane(values []int64, plane []byte, shift int) { addPlanePortable(values, plane, shift) }
