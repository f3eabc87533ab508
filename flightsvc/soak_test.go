package flightsvc

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	runtimemetrics "runtime/metrics"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/flightd/flightd/flightsvc/client"
	"github.com/flightd/flightd/ingest"
	"github.com/flightd/flightd/query"
	"github.com/flightd/flightd/store"
)

// soaker is a client that owns a dataset, and knows what that must hold.
type soaker struct {
	*client.Client
	random       *rand.Rand
	dataset, own string
	shared       []string // the lines of the dataset that all read
}

func (s *soaker) step(ctx context.Context) error {
	switch s.random.IntN(8) {
	case 0, 1:
		return s.write(ctx, true)
	case 2:
		return s.write(ctx, false)
	case 3:
		r, err := s.Read(ctx, query.Request{Dataset: "shared"})
		if err == nil {
			r.Next()
			r.Release()
		}
		return err
	case 4:
		return s.expect(ctx, query.Request{Dataset: "shared", Compression: []string{"", "lz4"}[s.random.IntN(2)]}, strings.Join(s.shared, ""))
	case 5:
		id := s.random.IntN(len(s.shared))
		return s.expect(ctx, query.Request{Dataset: "shared", Where: fmt.Sprint("id = ", id)}, s.shared[id])
	}
	return s.expect(ctx, query.Request{Dataset: s.dataset}, s.own)
}

func (s *soaker) write(ctx context.Context, commit bool) error {
	var rows string
	for range 1 + s.random.IntN(20) {
		rows += fmt.Sprintf(`{"n":%d,"k%d":"%x"}`+"\n", s.random.Int64(), s.random.IntN(5), s.random.Uint64())
	}
	kept, mode := s.own, store.Append
	if len(kept) > 20_000 {
		kept, mode = "", store.Replace
	}
	upload, err := s.Load(ctx, s.dataset, store.WriteOptions{Mode: mode}, ingest.Options{Format: "json"})
	if err != nil {
		return err
	}
	defer upload.Close()
	if err := upload.Read(ingest.File{}, strings.NewReader(rows)); err != nil || !commit {
		return err
	}
	s.own = kept + rows
	_, _, err = upload.Commit()
	return err
}

func (s *soaker) expect(ctx context.Context, request query.Request, want string) error {
	request.Lines = true
	r, err := s.Read(ctx, request)
	if err != nil {
		return err
	}
	got, err := joinLines(r)
	if err == nil && got != want {
		err = fmt.Errorf("%+v gave wrong rows:\n%.300s\nwant\n%.300s", request, got, want)
	}
	return err
}

// TestSoak has 64 clients read, write and abandon streams. TestMain checks for leaked goroutines.
func TestSoak(t *testing.T) {
	const clients, memory, rounds = 64, 256 << 20, 4
	length := 2 * time.Second
	if os.Getenv("FLIGHTD_LONG") != "" {
		length = 10 * time.Minute
	}
	descriptors := func() int { open, _ := os.ReadDir("/dev/fd"); return len(open) }
	f := start(t, Options{Memory: memory, Logger: quiet}, stallAfter(time.Minute))
	shared := bulkyRows(2000)
	f.load("shared", shared)
	openAtFirst := descriptors()
	var soakers []*soaker
	for i := range clients {
		soakers = append(soakers, &soaker{Client: f.dial(client.Options{}), random: rand.New(rand.NewPCG(1, uint64(i))),
			dataset: fmt.Sprint("own-", i), shared: slices.Collect(strings.Lines(shared))})
		must(0, soakers[i].write(t.Context(), true))
	}
	var steps atomic.Int64
	var heaps []uint64
	var peak uint64
	for range rounds {
		group, ctx := errgroup.WithContext(t.Context())
		end := time.Now().Add(length / rounds)
		for _, s := range soakers {
			group.Go(func() (err error) {
				for ; err == nil && time.Now().Before(end); steps.Add(1) {
					err = s.step(ctx)
				}
				return err
			})
		}
		for ; time.Now().Before(end) && ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
			peak = max(peak, liveHeap())
		}
		if err := group.Wait(); err != nil {
			t.Fatal(err)
		}
		await(t, "all calls have ended and repaid", func() bool { return f.gate.count() == 0 && f.gate.memory.Used() == 0 })
		must(f.store.Compact(t.Context(), ""))
		must(f.store.GC(t.Context(), 0))
		runtime.GC()
		runtime.GC() // the second empties the pools
		heaps = append(heaps, liveHeap())
	}
	t.Logf("%d steps; MiB of live heap: %d at most, %v after each round", steps.Load(), peak, heaps)
	const clientMiB = 8 // the clients share the heap, and each may hold a whole result and its copies
	if peak > memory>>20+clients*clientMiB || heaps[rounds-1] > heaps[0]+64 {
		t.Error("memory grew, or went beyond the budget")
	}
	for _, s := range soakers {
		must(0, s.expect(t.Context(), query.Request{Dataset: s.dataset}, s.own))
		s.Close()
	}
	f.stop()
	await(t, "all files are closed", func() bool { return descriptors() <= openAtFirst })
}

// liveHeap returns the MiB that the last collection found in use.
func liveHeap() uint64 {
	sample := []runtimemetrics.Sample{{Name: "/gc/heap/live:bytes"}}
	runtimemetrics.Read(sample)
	return sample[0].Value.Uint64() >> 20
}
