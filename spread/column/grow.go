package column

import "github.com/flightd/flightd/internal/kernel"

// Room returns s with room for n more values.
//
// append lengthens a large slice by a quarter at a time, and so goes through five times
// the memory that it ends with. A load spends more on first touching that than on parsing.
func Room[T any](s []T, n int) []T {
	if cap(s)-len(s) < n {
		return grow(s, n)
	}
	return s
}

// AppendRepeated appends a value count times.
func AppendRepeated[T any](s []T, value T, count int) []T {
	start := len(s)
	s = Room(s, count)[:start+count]
	kernel.Fill(s[start:], value)
	return s
}

//go:noinline
func grow[T any](s []T, n int) []T { return append(make([]T, 0, max(3*len(s), len(s)+n, 8)), s...) }
