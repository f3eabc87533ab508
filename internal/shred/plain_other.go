//go:build !amd64

package shred

func plainEnd(text []byte, i int) int { return plainEndPortable(text, i) }
