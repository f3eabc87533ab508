package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"sync"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/flightd/flightd/fault"
	"github.com/flightd/flightd/query"
	"github.com/flightd/flightd/store/internal/backend"
	"github.com/flightd/flightd/store/internal/simdisk"
)

var racerRows = effort(16, 200)

// race appends the rows from first on, alone and in pairs, and compacts and deletes between them.
func race(s *Store, first int) error {
	var writers errgroup.Group
	writers.SetLimit(3)
	for n := first; n < first+racerRows; n += 4 {
		writers.Go(func() error {
			return errors.Join(putOnce(n)(s), failure(write(s, "d", WriteOptions{}, rowsOf(n+1, -n-1, n+2)...)), putOnce(n)(s),
				failure(write(s, "d", WriteOptions{}, row(n+3))), compactAll(s), failure(s.Delete(ctx, "d", fmt.Sprint("n = ", -n-1))))
		})
	}
	return writers.Wait()
}

func wantEveryRowOnce(t *testing.T, s *Store, racers int) {
	t.Helper()
	var want []string
	for n := range racers * racerRows {
		want = append(want, row(n))
	}
	got := must(readAll(s))
	if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		t.Fatalf("got %d rows, want %d: %v", len(got), len(want), got)
	}
	wantSound(t, s)
}

func TestRacingProcesses(t *testing.T) {
	if folder := os.Getenv("RACER_STORE"); folder != "" {
		check(t, race(openAt(t, folder), must(strconv.Atoi(os.Getenv("RACER_FIRST")))))
		return
	}
	folder := t.TempDir()
	var processes errgroup.Group
	for i := range 4 {
		racer := exec.Command(os.Args[0], "-test.run=^TestRacingProcesses$")
		racer.Env = append(os.Environ(), "RACER_STORE="+folder, fmt.Sprint("RACER_FIRST=", i*racerRows))
		processes.Go(func() error {
			if output, err := racer.CombinedOutput(); err != nil {
				return fmt.Errorf("%w: %s", err, output)
			}
			return nil
		})
	}
	check(t, processes.Wait())
	wantEveryRowOnce(t, openAt(t, folder), 4)
}

// With no retention, gc fails writes that are under way. Those acknowledged must still be there, once.
func TestRacingWithGC(t *testing.T) {
	disk := simdisk.New()
	put(openDisk(disk), -1)
	running, stop := context.WithCancel(ctx)
	var upkeep, writers sync.WaitGroup
	for _, do := range []func(*Store) error{collectAll, collectAll, compactAll, func(s *Store) error { return failure(readAll(s)) }} {
		upkeep.Go(func() {
			for s := openDisk(disk); running.Err() == nil; {
				if err := do(s); errors.Is(err, fault.Corrupt) {
					t.Error(err)
					return
				}
			}
		})
	}
	outcomes := make([]error, 300)
	for first := range 3 {
		writers.Go(func() {
			for s, n := openDisk(disk), first; n < len(outcomes); n += 3 {
				outcomes[n] = failure(write(s, "d", WriteOptions{}, slices.Repeat(rowsOf(n), 1+n%2)...))
			}
		})
	}
	writers.Wait()
	stop()
	upkeep.Wait()
	s, stored := openDisk(disk), map[string]int{}
	for _, row := range must(readAll(s)) {
		stored[row]++
	}
	for n, err := range outcomes {
		whole, absent := stored[row(n)] == 1+n%2, stored[row(n)] == 0
		if ok := err == nil && whole || err != nil && absent || errors.Is(err, backend.ErrUncertain) && whole; !ok {
			t.Errorf("row %d is there %d times after: %v", n, stored[row(n)], err)
		}
	}
	wantSound(t, s)
}

// stalling runs something else just before the next commit is created.
type stalling struct {
	backend.Backend
	meanwhile func()
}

func (b *stalling) PutIfAbsent(ctx context.Context, key string, data []byte) (string, error) {
	if meanwhile := b.meanwhile; meanwhile != nil {
		b.meanwhile = nil
		meanwhile()
	}
	return b.Backend.PutIfAbsent(ctx, key, data)
}

func stall(s *Store, meanwhile func()) *Store {
	s.backend = &stalling{s.backend, meanwhile}
	return s
}

func TestWriterStalledAcrossGC(t *testing.T) {
	onBothBackends(t, func(t *testing.T, connect func() *Store) {
		other, idle := connect(), connect()
		put(other, 1, 2)
		wantRows(t, idle, query.Request{}, 1, 2)

		// The number that it wants is taken, collected, and so free again.
		slow := stall(connect(), func() {
			put(other, 3, 4)
			put(other, 5, 6)
			check(t, collectAll(other))
		})
		wantError(t, putOnce(-1)(slow), fault.Unavailable, "gc has passed it")
		for _, s := range []*Store{slow, idle, connect()} {
			wantRows(t, s, query.Request{}, 1, 2, 3, 4, 5, 6)
		}

		// Its data file is collected.
		slow = stall(connect(), func() { check(t, collectAll(other)) })
		wantError(t, putOnce(-2, -3)(slow), fault.Conflict, "stored nothing")

		// The version that it restores is collected.
		old := put(other, 7, 8).Version
		must(write(other, "d", WriteOptions{Mode: Replace}, row(9)))
		slow = stall(connect(), func() { check(t, collectAll(other)) })
		wantError(t, failure(slow.Restore(ctx, "d", old)), fault.NotFound, "expired")
		wantRows(t, idle, query.Request{}, 9)
	})
}

func TestDeleteTestsRowsThatArriveMeanwhile(t *testing.T) {
	disk := simdisk.New()
	other := openDisk(disk)
	put(other, 1, 2)
	slow := stall(openDisk(disk), func() {
		put(other, 2, 3)
		check(t, compactAll(other))
	})
	if change := must(slow.Delete(ctx, "d", "n = 2")); change.Rows != 2 {
		t.Fatal(change)
	}
	wantRows(t, other, query.Request{}, 1, 3)
}
