package store

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/flightd/flightd/fault"
	"github.com/flightd/flightd/store/internal/simdisk"
)

// Random commands through several servers, against a list of every version's rows.
func TestAgainstModel(t *testing.T) {
	t.Parallel()
	for seed := range uint64(effort(1, 40)) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			r, disk := rand.New(rand.NewPCG(seed, 0)), simdisk.New()
			servers := []*Store{openDisk(disk), openDisk(disk), nil}
			pick := func() *Store {
				servers[2] = openDisk(disk)
				s := servers[r.IntN(len(servers))]
				s.fileBytes = int64(8 * s.inlineBytes)
				return s
			}
			versions := [][]int{nil, {0}}
			put(pick(), 0)
			floor, barrier := 1, 0
			for next := 1; next < 150; next++ {
				last := len(versions) - 1
				rows, kept := slices.Clone(versions[last]), floor+r.IntN(last-floor+1)
				switch n := r.IntN(20); {
				case n == 0:
					must(write(pick(), "d", WriteOptions{Mode: Replace}, row(0)))
					rows, barrier = []int{0}, last+1
				case n == 1:
					must(pick().Restore(ctx, "d", int64(kept)))
					rows, barrier = versions[kept], last+1
				case n == 2:
					low := 1 + r.IntN(next)
					must(pick().Delete(ctx, "d", fmt.Sprintf("n BETWEEN %d AND %d", low, low+9)))
					if rows = slices.DeleteFunc(rows, func(n int) bool { return low <= n && n <= low+9 }); len(rows) < len(versions[last]) {
						barrier = last + 1
					}
				case n == 3:
					must(pick().GC(ctx, 0))
				case n < 7:
					must(pick().Compact(ctx, "d"))
				default:
					added := slices.Repeat([]int{next}, r.IntN(3)*r.IntN(9))
					if len(added) > 1 {
						added[0] = -next // so that a delete leaves part of a file
					}
					put(pick(), added...)
					rows = append(rows, added...)
				}
				history := must(pick().History(ctx, "d"))
				if floor = int(history[0].Version); history[len(history)-1].Version > int64(last) {
					versions, last = append(versions, rows), last+1
				}

				wantRows(t, pick(), version(int64(last)), rows...)
				if v := 1 + r.IntN(last); v >= floor {
					wantRows(t, pick(), version(int64(v)), versions[v]...)
				} else {
					wantError(t, failure(read(pick(), version(int64(v)))), fault.NotFound, "expired")
				}
				if v := max(last-r.IntN(15), 0); v >= barrier {
					wantRows(t, pick(), since(int64(v)), rows[len(versions[v]):]...)
				} else {
					wantError(t, failure(read(pick(), since(int64(v)))), fault.Conflict, "read it whole")
				}
			}
			wantSound(t, pick())
		})
	}
}
