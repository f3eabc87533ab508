package limits

import "time"

const (
	// MemoryWait is how long a call waits for the server's memory budget before it is refused.
	MemoryWait = 30 * time.Second

	// Stall is how long a client may leave a call standing while others wait for
	// its memory or its stream. When nobody waits, a client may take any time.
	Stall = 2 * time.Second

	// ErrorBytes is the longest error message sent to a client. gRPC carries it
	// escaped in a header, and many clients drop headers over 8 KiB.
	ErrorBytes = 2000
)
