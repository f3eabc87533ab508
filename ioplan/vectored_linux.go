package ioplan

import (
	"cmp"
	"errors"
	"io"
	"os"

	"golang.org/x/sys/unix"
)

const maxVectors = 1024 // IOV_MAX

func readScattered(f *os.File, offset int64, into [][]byte) error {
	size := 0
	for _, buffer := range into {
		size += len(buffer)
	}
	// The kernel's work for each buffer outweighs a second copy of a few bytes.
	if size < 256*len(into) {
		return readStaged(f, offset, into)
	}
	conn, err := f.SyscallConn()
	if err != nil {
		return err
	}
	controlErr := conn.Control(func(fd uintptr) { err = preadvFull(int(fd), offset, into) })
	return cmp.Or(controlErr, err)
}

func preadvFull(fd int, offset int64, into [][]byte) error {
	for n := 0; ; {
		for len(into) > 0 && n >= len(into[0]) {
			n, into = n-len(into[0]), into[1:]
		}
		if len(into) == 0 {
			return nil
		}
		into[0] = into[0][n:]
		var err error
		switch n, err = unix.Preadv(fd, into[:min(len(into), maxVectors)], offset); {
		case errors.Is(err, unix.EINTR):
			n = 0
		case err != nil:
			return os.NewSyscallError("preadv", err)
		case n == 0:
			return io.ErrUnexpectedEOF
		}
		offset += int64(n)
	}
}
