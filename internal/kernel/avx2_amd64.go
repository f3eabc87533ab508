package kernel

import "golang.org/x/sys/cpu"

var vectorized = cpu.X86.HasAVX2 && cpu.X86.HasPOPCNT

// survey gives, by lane, the extremes and how many values equal the next. It reads one past the end.
//
//go:noescape
func survey(values []int64, lows, highs, repeats *[4]int64)

//go:noescape
func takePlane(plane []byte, values []int64, low int64, shift int)

//go:noescape
func addPlane(values []int64, plane []byte, shift int)

//go:noescape
func narrow(out []int32, values []int64)

// highest gives the greatest value by lane, without sign.
//
//go:noescape
func highest(values []int32, lanes *[8]uint32)

// expandRuns stops at the first run that does not leave eight values of out to spare.
//
//go:noescape
func expandRuns(out, heads, lengths []int64) (runs, filled int)

//go:noescape
func number(slots []int32, masks []uint32, bit int, next int32, ranks *[256][8]uint8) int32

//go:noescape
func presence(bitmap []byte, slots []int32) int

//go:noescape
func subtract(out, values []int32, first int32)

// spreadOffsets returns how many bits were set. It reads nothing past the bounds, however many are.
//
//go:noescape
func spreadOffsets(offsets, bounds []int32, bitmap []byte, ranks *[256][8]uint8) int

//go:noescape
func gather(to, from *Strings, picks []int32)

//go:noescape
func stamp(to, from *Strings, picks []int32, places []byte, numbers []int64)

//go:noescape
func unprefix(to *Strings, shared []int64, suffixes []byte) bool

// findPlaces writes up to eight values past those that it counts.
//
//go:noescape
func findPlaces(places []int32, text []byte, at int, c byte, setBits *[256][8]uint8) int

//go:noescape
func smallInts(values []int32, text []byte, bounds []int32)

//go:noescape
func takeColumn(ints []int64, tags []byte, values []int32, stride int, tag byte) (cells, filled int)

//go:noescape
func undelta(values []int64, before *[4]int64, moves *[3][8]int32, zigzag uint64)

//go:noescape
func decimals(out []byte, mantissas []int64, scales []uint8, left *int, width int, layouts *[2][8][8][16]uint8) (count, size int)

//go:noescape
func joinTiers(out []int64, firsts, seconds []byte, low int64, ranks *[256][8]uint8) int

//go:noescape
func relabel(labels []int64, next int64, ranks *[256][8]uint8) int64
