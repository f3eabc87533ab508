package main

import (
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"testing"
	"time"
)

func TestTheMemoryLimitFollowsWhatIsInUse(t *testing.T) {
	if os.Getenv("ALONE") == "" { // the limit is the process's, so the test needs one of its own
		alone := exec.Command(os.Args[0], "-test.run", t.Name())
		alone.Env = append(os.Environ(), "ALONE=1", "GORACE=atexit_sleep_ms=0")
		if output, err := alone.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		return
	}
	const floor = 128 << 20
	await := func(what string, reached func(limit int64) bool) {
		for deadline := time.Now().Add(time.Minute); !reached(debug.SetMemoryLimit(-1)); runtime.GC() {
			if time.Now().After(deadline) {
				t.Fatalf("the limit never %s", what)
			}
		}
	}
	followLiveHeap(floor)
	inUse := make([]byte, floor)
	await("rose", func(limit int64) bool { return limit > floor })
	runtime.KeepAlive(inUse)
	await("fell", func(limit int64) bool { return limit == floor })
}
