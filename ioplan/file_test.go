package ioplan

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/flightd/flightd/fault"
)

var content = func() []byte {
	b := make([]byte, 1<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(b)
	return b
}()

type sourceFunc func(ctx context.Context, offset int64, into [][]byte) error

func (f sourceFunc) ReadAt(ctx context.Context, offset int64, into [][]byte) error {
	return f(ctx, offset, into)
}

func newDevice(t testing.TB, o Options) *Device {
	d, err := NewDevice(o)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func onDisk(t testing.TB, read func(*os.File, int64, [][]byte) error) Source {
	path := filepath.Join(t.TempDir(), "content")
	if err := os.WriteFile(path, content, 0o666); err != nil {
		t.Fatal(err)
	}
	f, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { f.Close() })
	return sourceFunc(func(_ context.Context, offset int64, into [][]byte) error { return read(f, offset, into) })
}

// evenly returns count parts of a size, a stride apart.
func evenly(count, size, stride int) (parts []Part) {
	for i := range count {
		parts = append(parts, Part{int64(i * stride), make([]byte, size)})
	}
	return parts
}

func mustRead(t *testing.T, f *File, parts []Part) *Stats {
	t.Helper()
	stats := new(Stats)
	if err := f.Read(t.Context(), parts, stats); err != nil {
		t.Error(err)
	}
	for _, p := range parts {
		if !bytes.Equal(p.Into, content[p.Offset:p.end()]) {
			t.Errorf("wrong bytes at %d+%d", p.Offset, len(p.Into))
			break
		}
	}
	return stats
}

func TestRandomReads(t *testing.T) {
	sources := []Source{bytesSource(content), onDisk(t, ReadVectored), onDisk(t, readStaged)}
	for seed := range uint64(90) {
		r := rand.New(rand.NewPCG(seed, 0))
		o := Options{Gap: new(r.Int64N(2) << r.IntN(18)), Cap: 1 << r.IntN(22), Cache: r.Int64N(2) << r.IntN(22), Remote: r.IntN(2) == 0}
		f := newDevice(t, o).File("content", sources[seed%3])
		var readers sync.WaitGroup
		for range 6 {
			var parts []Part
			wanted := make([]byte, len(content))
			for range r.IntN(40) {
				size := r.IntN(1 << r.IntN(17))
				at := r.IntN(len(content)>>r.IntN(4) - size)
				parts = append(parts, Part{int64(at), make([]byte, size)})
				copy(wanted[at:], bytes.Repeat([]byte{1}, size))
			}
			readers.Go(func() {
				read, exact := mustRead(t, f, parts).BytesRead.Load(), int64(bytes.Count(wanted, []byte{1}))
				if *o.Gap == 0 && o.Cache == 0 && read != exact {
					t.Errorf("read %d bytes, not %d", read, exact)
				}
			})
		}
		if readers.Wait(); t.Failed() || o.Cache > 0 && f.device.cache.size > o.Cache {
			t.Fatal("seed", seed)
		}
	}
}

func TestOneReadOfMoreBuffersThanTheSystemTakes(t *testing.T) {
	f := newDevice(t, Options{Gap: new(int64(1 << 10))}).File("content", onDisk(t, ReadVectored))
	if reads := mustRead(t, f, evenly(1000, 600, 1000)).Reads.Load(); reads != 1 {
		t.Fatal(reads)
	}
}

func TestCachedRangesAreBarriers(t *testing.T) {
	f := newDevice(t, Options{Gap: new(int64(1000)), Cache: 1 << 20}).File("content", bytesSource(content))
	mustRead(t, f, []Part{{100, make([]byte, 50)}})
	if s := mustRead(t, f, evenly(3, 20, 110)); s.Reads.Load() != 2 || s.BytesRead.Load() != 40 {
		t.Fatal(s.Reads.Load(), s.BytesRead.Load())
	}
	if s := mustRead(t, f, evenly(3, 20, 110)); s.Reads.Load() != 0 {
		t.Fatal(s.Reads.Load())
	}
}

func TestSlowReadsOverlapWithinTheBound(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // on a simulated clock
		const trip = 20 * time.Millisecond
		slow := sourceFunc(func(ctx context.Context, offset int64, into [][]byte) error {
			time.Sleep(trip)
			return bytesSource(content).ReadAt(ctx, offset, into)
		})
		f, began := newDevice(t, Options{Gap: new(int64), InFlight: 4000, Remote: true}).File("content", slow), time.Now()
		mustRead(t, f, evenly(12, 1000, 2000))
		if trips := time.Since(began) / trip; trips != 3 {
			t.Fatalf("12 reads, 4 at a time, took %d trips", trips)
		}
	})
}

func TestErrors(t *testing.T) {
	if _, err := NewDevice(Options{Gap: new(int64(-1))}); !errors.Is(err, fault.Invalid) {
		t.Error("a negative gap:", err)
	}
	end := int64(len(content))
	for _, source := range []Source{bytesSource(content), onDisk(t, ReadVectored), onDisk(t, readStaged)} {
		f := newDevice(t, Options{}).File("content", source)
		for _, offset := range []int64{-1, end - 999, end + 5, 1<<63 - 2} {
			parts := []Part{{end - 1999, make([]byte, 1000)}, {offset, make([]byte, 1000)}}
			if err := f.Read(t.Context(), parts, nil); !errors.Is(err, fault.Corrupt) {
				t.Errorf("at %d: %v", offset, err)
			}
		}
		cancelled, cancel := context.WithCancel(t.Context())
		cancel()
		if err := f.Read(cancelled, evenly(1, 1, 1), nil); !errors.Is(err, context.Canceled) {
			t.Error(err)
		}
	}
	broken := sourceFunc(func(context.Context, int64, [][]byte) error {
		return fault.Unavailable.Errorf("%w", io.ErrUnexpectedEOF)
	})
	if err := newDevice(t, Options{}).File("content", broken).Read(t.Context(), evenly(1, 1, 1), nil); fault.KindOf(err) != fault.Unavailable {
		t.Error("a broken connection is no damage:", err)
	}
}

func BenchmarkRead(b *testing.B) {
	for name, parts := range map[string][]Part{
		"tiny": evenly(200, 40, 100), "small": evenly(200, 500, 1500), "apart": evenly(100, 500, 8000), "large": evenly(16, 32<<10, 40<<10),
	} {
		for mode, o := range map[string]Options{"coalesced": {}, "plain": {Cap: 1}} {
			b.Run(name+"/"+mode, func(b *testing.B) {
				f := newDevice(b, o).File("content", onDisk(b, ReadVectored))
				for b.Loop() {
					if err := f.Read(b.Context(), parts, nil); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
