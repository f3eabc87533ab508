package arena

import (
	"runtime"

	"golang.org/x/sys/unix"
)

// PreferHugePages asks the kernel to back the next so many bytes of the heap with huge pages.
// Where it does that only on request, page faults otherwise take a quarter of a load's time.
//
// The runtime has no setting for this. So a large object is allocated, advised and dropped, all
// without being touched, and later objects take its place.
func PreferHugePages(bytes int) {
	_ = unix.Madvise(make([]byte, bytes), unix.MADV_HUGEPAGE) // only advice
	runtime.GC()
}
