package main

import (
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"runtime/pprof"
)

// tuneCollector stands in for GOGC and GOMEMLIMIT, unless the user has set them.
//
// Loads and scans keep a few reused buffers for each core. A heap of that size may
// triple between collections, but it stays under a limit, which rises only
// as far as the data in use needs.
func tuneCollector() {
	if os.Getenv("GOGC") == "" {
		// The runtime's first goal is 4 MiB times this, which spares short commands any collection.
		debug.SetGCPercent(3000)
		runtime.AddCleanup(new(*byte), func(percent int) { debug.SetGCPercent(percent) }, 200)
	}
	if os.Getenv("GOMEMLIMIT") == "" {
		followLiveHeap(160<<20 + int64(runtime.GOMAXPROCS(0))*96<<20)
	}
}

// followLiveHeap sets the memory limit, now and after each collection. A fixed one
// would have the collector run without pause once the data in use came near it.
func followLiveHeap(floor int64) {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	live := int64(sample[0].Value.Uint64())
	debug.SetMemoryLimit(max(floor, live+live/4+64<<20))
	runtime.AddCleanup(new(*byte), followLiveHeap, floor) // garbage, so the next collection finds it
}

// startProfile writes a CPU profile to the file that FLIGHTD_CPUPROFILE names, if any.
func startProfile() (stop func(), err error) {
	name := os.Getenv("FLIGHTD_CPUPROFILE")
	if name == "" {
		return func() {}, nil
	}
	f, err := os.Create(name)
	if err != nil {
		return nil, fmt.Errorf("FLIGHTD_CPUPROFILE: %w", err)
	}
	return func() {
		pprof.StopCPUProfile()
		if err := f.Close(); err != nil {
			notef("FLIGHTD_CPUPROFILE: %v", err)
		}
	}, pprof.StartCPUProfile(f)
}
