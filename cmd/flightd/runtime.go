package main

import (
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
)

// tuneCollector sets GOGC and GOMEMLIMIT, unless the user has.
func tuneCollector(percent int, limit int64) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(percent)
	}
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(limit)
	}
}

// commandMemory is the heap that a command aims to stay within. Loads and scans
// keep a few reused buffers for each core, so little is gained by collecting
// before then, and each collection takes time from a short run.
func commandMemory() int64 { return 224<<20 + int64(runtime.GOMAXPROCS(0))*96<<20 }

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
