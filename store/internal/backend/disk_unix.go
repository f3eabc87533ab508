//go:build !windows

package backend

import (
	"errors"
	"os"
	"syscall"
)

const syncDirFlags = os.O_RDONLY

func isFull(err error) bool { return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) }
