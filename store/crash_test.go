package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/flightd/flightd/fault"
	"github.com/flightd/flightd/query"
	"github.com/flightd/flightd/store/internal/backend"
	"github.com/flightd/flightd/store/internal/simdisk"
)

// action is a command that may be repeated, and the rows that it leaves.
type action struct {
	do   func(*Store) error
	rows []int
}

func putOnce(numbers ...int) func(*Store) error {
	return func(s *Store) error {
		return failure(write(s, "d", WriteOptions{ID: fmt.Sprint(numbers)}, rowsOf(numbers...)...))
	}
}

func compactAll(s *Store) error { return failure(s.Compact(ctx, "")) }
func collectAll(s *Store) error { return failure(s.GC(ctx, 0)) }

var script = []action{
	{putOnce(1), []int{1}},
	{putOnce(2, 3), []int{1, 2, 3}},
	{putOnce(4), []int{1, 2, 3, 4}},
	{compactAll, []int{1, 2, 3, 4}},
	{putOnce(5), []int{1, 2, 3, 4, 5}},
	{collectAll, []int{1, 2, 3, 4, 5}},
	{func(s *Store) error { return failure(s.Delete(ctx, "d", "n = 2")) }, []int{1, 3, 4, 5}},
	{putOnce(6), []int{1, 3, 4, 5, 6}},
	{collectAll, []int{1, 3, 4, 5, 6}},
}

// play runs the script from an action on, until one fails. It keeps done at the number acknowledged.
func play(s *Store, done *atomic.Int64) error {
	defer s.Close()
	for _, a := range script[done.Load():] {
		if err := a.do(s); err != nil {
			return err
		}
		done.Add(1)
	}
	return nil
}

// audit checks that a disk has the acknowledged actions, and the next whole or not at all.
func audit(disk *simdisk.Disk, done int) error {
	s := openDisk(disk)
	defer s.Close()
	rows, err := readAll(s)
	if err != nil {
		return err
	}
	var acknowledged []string
	if done > 0 {
		acknowledged = rowsOf(script[done-1].rows...)
	}
	if !slices.Equal(rows, acknowledged) && !slices.Equal(rows, rowsOf(script[min(done, len(script)-1)].rows...)) {
		return fmt.Errorf("after %d actions the rows are %v", done, rows)
	}
	if _, err := s.History(ctx, "d"); err != nil && len(rows) > 0 {
		return err
	}
	if v, err := s.Verify(ctx); err != nil || len(v.Problems) > 0 {
		return fmt.Errorf("after %d actions verify gives %v, %w", done, v.Problems, err)
	}
	return nil
}

// image is what a crash left, and how many actions had been acknowledged.
type image struct {
	disk *simdisk.Disk
	done int
}

// crashEverywhere plays the rest of the script, and returns what a crash before each
// step that changes the disk may leave. (A crash before a read leaves the same as one after it.)
func crashEverywhere(start image, chance *rand.Rand) (images []image, err error) {
	var mu sync.Mutex
	var done atomic.Int64
	done.Store(int64(start.done))
	crash := func() {
		mu.Lock()
		defer mu.Unlock()
		images = append(images, image{start.disk.Crash(nil), int(done.Load())}, image{start.disk.Crash(chance), int(done.Load())})
	}
	start.disk.Before = func(step simdisk.Step) error {
		if !slices.Contains([]string{"read", "stat", "readdir", "open"}, step.Op) {
			crash()
		}
		return nil
	}
	err = play(openDisk(start.disk), &done)
	crash()
	return images, err
}

func auditAll(images []image, err error) error {
	for i := 0; i < len(images) && err == nil; i++ {
		err = audit(images[i].disk, images[i].done)
	}
	return err
}

func TestCrashAtEveryStep(t *testing.T) {
	t.Parallel()
	chance := rand.New(rand.NewPCG(1, 0))
	images := must(crashEverywhere(image{simdisk.New(), 0}, chance))
	check(t, auditAll(images, nil))
	for i := 0; i < len(images); i += effort(7, 1) {
		// Recovery is the repeat of what was cut short. It must finish, and survive a crash too.
		again := must(crashEverywhere(images[i], chance))
		if i%effort(100, 1) != 0 {
			again = again[len(again)-2:]
		}
		check(t, auditAll(again, nil))
	}
}

// outcomeOfFailure fails one step of the script and carries on, in the same process if
// it can. A killed process loses nothing unsynced, but the power cuts that follow do.
func outcomeOfFailure(skip func(simdisk.Step) bool, target int64, injected error, killed bool) (reached bool, _ error) {
	disk := simdisk.New()
	var steps, done atomic.Int64
	disk.SkipSync = skip
	disk.Before = func(simdisk.Step) error {
		if step := steps.Add(1); step == target || killed && step > target {
			return injected
		}
		return nil
	}
	s := openDisk(disk)
	err := play(s, &done)
	if disk.Before = nil; steps.Load() < target {
		return false, err
	}
	if err != nil && !killed && (!errors.Is(err, injected) || fault.KindOf(err) == fault.Internal) {
		return true, fmt.Errorf("the error hides its cause, or has no kind: %w", err)
	}
	if err := audit(disk.Crash(nil), int(done.Load())); err != nil || int(done.Load()) == len(script) {
		return true, err
	}
	if killed || strings.Contains(err.Error(), "restart flightd") {
		s = openDisk(disk)
	}
	if err := script[done.Load()].do(s); err != nil {
		return true, err
	}
	chance := rand.New(rand.NewPCG(uint64(target), 0))
	if err := auditAll([]image{{disk.Crash(nil), int(done.Add(1))}, {disk.Crash(chance), int(done.Load())}}, nil); err != nil {
		return true, err
	}
	if err := play(s, &done); err != nil {
		return true, err
	}
	return true, audit(disk.Crash(nil), len(script))
}

func failEverywhere(skip func(simdisk.Step) bool, injected error, killed bool) error {
	for step := int64(1); ; step++ {
		if reached, err := outcomeOfFailure(skip, step, injected, killed); err != nil {
			return fmt.Errorf("step %d: %w", step, err)
		} else if !reached {
			return nil
		}
	}
}

func TestFailureAtEveryStep(t *testing.T) {
	t.Parallel()
	// Any failed write is a short one, so the kinds differ only in how they are explained.
	for _, injected := range []error{syscall.ENOSPC, syscall.EIO, io.ErrShortWrite}[:effort(1, 3)] {
		t.Run(injected.Error(), func(t *testing.T) {
			t.Parallel()
			check(t, failEverywhere(nil, injected, false))
		})
	}
	t.Run("killed", func(t *testing.T) {
		t.Parallel()
		check(t, failEverywhere(nil, syscall.EIO, true))
	})
}

// syncSite names the code that asked for a sync: the calls in the back end, and the one in the store that led there.
func syncSite() (site string) {
	callers := make([]uintptr, 32)
	frames := runtime.CallersFrames(callers[:runtime.Callers(2, callers)])
	for frame, more := frames.Next(); more; frame, more = frames.Next() {
		name := filepath.Ext(frame.Function)
		if strings.Contains(frame.Function, "/backend.") {
			if name == ".makeDurable" {
				return site + name
			}
			site += name
		} else if site != "" && name != ".syncLog" {
			return site + " for " + name
		}
	}
	return site
}

func TestEverySyncIsNeeded(t *testing.T) {
	t.Parallel()
	var sites sync.Map
	note := func(simdisk.Step) bool { sites.Store(syncSite(), true); return false }
	disk := simdisk.New()
	disk.SkipSync = note
	check(t, play(openDisk(disk), new(atomic.Int64)))
	check(t, script[len(script)-2].do(openDisk(disk))) // a repeat has a sync of its own

	count := 0
	for site := range sites.Range {
		count++
		skip := func(simdisk.Step) bool { return syncSite() == site }
		disk := simdisk.New()
		disk.SkipSync = skip
		err := auditAll(crashEverywhere(image{disk, 0}, rand.New(rand.NewPCG(2, 0))))
		if err == nil {
			err = failEverywhere(skip, syscall.EIO, true)
		}
		if t.Logf("without %s: %.120v", site, err); err == nil {
			t.Errorf("no test fails without the sync in %s", site)
		}
	}
	if count < 9 {
		t.Errorf("found only %d syncs", count)
	}
}

func TestFullDiskSaysWhatToDo(t *testing.T) {
	disk := simdisk.New()
	disk.Before = func(step simdisk.Step) error {
		if step.Op == "write" {
			return syscall.ENOSPC
		}
		return nil
	}
	wantError(t, putOnce(1, 2)(openDisk(disk)), fault.Exhausted, "free some space")
	if files := disk.Files(); len(files) > 0 {
		t.Fatal("left behind:", files)
	}
	if v := must(openDisk(disk).Verify(ctx)); v.Datasets != 0 {
		t.Fatal("verify counts a dataset that was never made:", v)
	}
}

func TestGCFreesADiskThatPutsHaveFilled(t *testing.T) {
	disk := simdisk.New()
	s := openDisk(disk)
	for n := range 20 {
		must(write(s, "d", WriteOptions{Mode: Replace}, row(n)))
	}
	s.backend = fullBackend{s.backend, disk, len(disk.Files())}
	wantError(t, failure(write(s, "d", WriteOptions{}, row(20))), fault.Exhausted, "full")
	must(s.GC(ctx, 0))
	put(s, 20)
	wantRows(t, openDisk(disk), query.Request{}, 19, 20)
	wantSound(t, s)
}

// fullBackend has room for only so many files.
type fullBackend struct {
	backend.Backend
	disk  *simdisk.Disk
	files int
}

func (b fullBackend) PutIfAbsent(ctx context.Context, key string, data []byte) (string, error) {
	if len(b.disk.Files()) >= b.files {
		return "", fault.Exhausted.Errorf("the disk is full")
	}
	return b.Backend.PutIfAbsent(ctx, key, data)
}
