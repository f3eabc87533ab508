package shred

// plainEnd is plainEndPortable, 32 bytes at a time.
func plainEnd(text []byte, i int) int {
	if i = plainBlocks(text, i); len(text)-i < 32 {
		return plainEndPortable(text, i)
	}
	return i
}

// plainBlocks returns the first special byte's position, or one within 32 bytes of the end that none precedes.
//
//go:noescape
func plainBlocks(text []byte, i int) int
