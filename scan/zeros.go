package scan

import (
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// sharedZeros stands behind every buffer of nulls, so that an encoder can send them once.
var sharedZeros [4 * (maxBatchRows + 16)]byte

func zeros(size int) *memory.Buffer {
	if size > len(sharedZeros) {
		return memory.NewBufferBytes(make([]byte, size))
	}
	return memory.NewBufferBytes(sharedZeros[:size:size])
}
