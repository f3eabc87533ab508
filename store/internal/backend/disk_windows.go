package backend

import (
	"errors"
	"os"

	"golang.org/x/sys/windows"
)

// Windows flushes only what is open for writing, and opens a folder only with backup semantics.
const syncDirFlags = os.O_WRONLY | windows.O_FILE_FLAG_BACKUP_SEMANTICS

func isFull(err error) bool {
	return errors.Is(err, windows.ERROR_DISK_FULL) || errors.Is(err, windows.ERROR_HANDLE_DISK_FULL)
}
