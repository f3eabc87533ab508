//go:build !amd64

package kernel

var vectorized = false

// These stand in for the assembly, and are never called.

func survey(_ []int64, _, _, _ *[4]int64)                                          { panic(noAssembly) }
func takePlane(_ []byte, _ []int64, _ int64, _ int)                                { panic(noAssembly) }
func addPlane(_ []int64, _ []byte, _ int)                                          { panic(noAssembly) }
func narrow(_ []int32, _ []int64)                                                  { panic(noAssembly) }
func highest(_ []int32, _ *[8]uint32)                                              { panic(noAssembly) }
func expandRuns(_, _, _ []int64) (runs, filled int)                                { panic(noAssembly) }
func number(_ []int32, _ []uint32, _ int, _ int32, _ *[256][8]uint8) int32         { panic(noAssembly) }
func presence(_ []byte, _ []int32) int                                             { panic(noAssembly) }
func subtract(_, _ []int32, _ int32)                                               { panic(noAssembly) }
func spreadOffsets(_, _ []int32, _ []byte, _ *[256][8]uint8) int                   { panic(noAssembly) }
func gather(_, _ *Strings, _ []int32)                                              { panic(noAssembly) }
func stamp(_, _ *Strings, _ []int32, _ []byte, _ []int64)                          { panic(noAssembly) }
func unprefix(_ *Strings, _ []int64, _ []byte) bool                                { panic(noAssembly) }
func findPlaces(_ []int32, _ []byte, _ int, _ byte, _ *[256][8]uint8) int          { panic(noAssembly) }
func smallInts(_ []int32, _ []byte, _ []int32)                                     { panic(noAssembly) }
func takeColumn(_ []int64, _ []byte, _ []int32, _ int, _ byte) (cells, filled int) { panic(noAssembly) }
func undelta(_ []int64, _ *[4]int64, _ *[3][8]int32, _ uint64)                     { panic(noAssembly) }
func decimals(_ []byte, _ []int64, _ []uint8, _ *int, _ int, _ *[2][8][8][16]uint8) (count, size int) {
	panic(noAssembly)
}
func joinTiers(_ []int64, _, _ []byte, _ int64, _ *[256][8]uint8) int { panic(noAssembly) }
func relabel(_ []int64, _ int64, _ *[256][8]uint8) int64              { panic(noAssembly) }

const noAssembly = "kernel: no assembly for this processor"
