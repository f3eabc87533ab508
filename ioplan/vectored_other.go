//go:build !linux

package ioplan

import "os"

func readScattered(f *os.File, offset int64, into [][]byte) error {
	return readStaged(f, offset, into)
}
