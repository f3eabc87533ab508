package backend

import "golang.org/x/sys/unix"

func (f osFile) WriteBack() {
	// Any failure to write comes back from Sync.
	_ = unix.SyncFileRange(int(f.Fd()), 0, 0, unix.SYNC_FILE_RANGE_WRITE)
}
