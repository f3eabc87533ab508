package store

import (
	"encoding/binary"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/zeebo/xxh3"

	"github.com/flightd/flightd/fault"
	"github.com/flightd/flightd/query"
	"github.com/flightd/flightd/store/internal/simdisk"
)

// smallStore has data files, commits with and without rows, checkpoints and a base.
func smallStore(t testing.TB) (*simdisk.Disk, []string) {
	disk := simdisk.New()
	check(t, play(openDisk(disk), new(atomic.Int64)))
	s := openDisk(disk)
	for n := 7; n < 11; n++ {
		put(s, n)
	}
	return disk, must(readAll(s))
}

func TestDamageIsNeverMisread(t *testing.T) {
	t.Parallel()
	disk, want := smallStore(t)
	tries := 0
	try := func(path string, data []byte) {
		disk.Damage(path, data)
		s := openDisk(disk)
		defer s.Close()
		rows, err := read(s, query.Request{})
		if err == nil && !slices.Equal(rows, want) || err != nil && !errors.Is(err, fault.Corrupt) {
			t.Fatalf("%s as %x: got %v, %v", path, data, rows, err)
		}
		if tries++; tries%effort(7, 1) != 0 {
			return
		}
		problems := must(s.Verify(ctx)).Problems
		if !slices.ContainsFunc(problems, func(p Problem) bool { return p.File == path }) {
			t.Fatalf("%s as %x: verify gives %v", path, data, problems)
		}
	}
	for path, sound := range disk.Files() {
		for i := range sound {
			flipped := slices.Clone(sound)
			flipped[i] ^= 1 << (i % 8)
			try(path, flipped)
			try(path, sound[:i])
		}
		disk.Damage(path, sound)
	}
}

func TestDamageFailsOnlyTheReadsThatNeedIt(t *testing.T) {
	disk := simdisk.New()
	put(openDisk(disk), 1, 2)
	for path := range disk.Files() {
		if strings.HasSuffix(path, dataSuffix) {
			check(t, disk.Remove(path))
		}
	}
	s := openDisk(disk)
	put(s, 3)
	put(s, 4)
	must(write(s, "other", WriteOptions{}, row(1)))
	wantError(t, failure(readAll(s)), fault.Corrupt, "missing")
	wantRows(t, s, since(1), 3, 4)

	check(t, disk.Remove(simRoot+"/d.dataset/log/"+commits.name(2)))
	s = openDisk(disk)
	wantError(t, failure(write(s, "d", WriteOptions{}, row(5))), fault.Corrupt, commits.name(2))
	wantError(t, failure(s.GC(ctx, 0)), fault.Corrupt, commits.name(2))
	if list := must(s.List(ctx)); len(list) != 2 || list[0].Error == "" || list[1].Rows != 1 {
		t.Fatal(list)
	}
	if problems := must(s.Verify(ctx)).Problems; len(problems) != 2 {
		t.Fatal(problems)
	}
}

func TestUnknownLogFormatIsRefused(t *testing.T) {
	data := appendFrame(nil, []byte("from the future"))
	data = data[:len(data)-8]
	data[len(data)-len(logMagic)-1]++
	wantError(t, failure(openFrame(binary.LittleEndian.AppendUint64(data, xxh3.Hash(data)))), fault.Unsupported, "newer")
}

func FuzzLog(f *testing.F) {
	disk, _ := smallStore(f)
	for _, data := range disk.Files() {
		if body, err := openFrame(data); err == nil {
			f.Add(body)
			f.Add(data)
		}
	}
	f.Add(encodeLedger([]entry{{writes: []receipt{{"id", 1}}, files: []fileID{{}}}}))
	f.Fuzz(func(t *testing.T, body []byte) {
		_, _ = openFrame(body)
		_, _ = decodeLedger(body)
		if back, err := openFrame(appendFrame([]byte("rows"), body)); err != nil || string(back) != string(body) {
			t.Fatal("a frame changed its body:", err)
		}
		r, err := decodeRecord(body)
		if err != nil {
			return
		}
		if again := must(decodeRecord(r.encode())); again.state != r.state || !slices.Equal(again.files, r.files) {
			t.Fatal("a record changed when it was written again")
		}
		r.op = opCheckpoint
		if s, err := nothing().apply(r); err == nil {
			_, _ = s.tally.get()
			_, _ = must(openDisk(disk).dataset("d")).parts(s, &s.barrier)
		}
	})
}

func FuzzTicket(f *testing.F) {
	disk, all := smallStore(f)
	s := openDisk(disk)
	for _, req := range []query.Request{{Dataset: "d", Partitions: 2}, {Dataset: "d", Infer: "spread", Where: "n < 5"}} {
		f.Add(must(s.Query(ctx, req)).Tickets()[1].Bytes())
	}
	f.Add([]byte(`{"dataset":"d","since":9}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		if ticket, err := ParseTicket(data); err == nil {
			if q, err := s.Redeem(ctx, ticket); err == nil && q.Rows > int64(len(all)) {
				t.Fatalf("a ticket for %d rows", q.Rows)
			}
		}
	})
}
