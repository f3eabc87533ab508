// Package backend keeps a store's files, in a folder or an S3 bucket.
//
// The interface is the little that both can promise, and says what is durable when.
// Everything above it, the commit protocol included, is the same for both.
package backend

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/flightd/flightd/ioplan"
)

// ErrUncertain is in the chain of a failed write that may have taken effect all the same.
var ErrUncertain = errors.New("the write may or may not have been stored")

// TempSuffix ends the name of a file that a write was preparing. Only a crash leaves one behind.
const TempSuffix = ".tmp"

// Backend holds files under keys, which are relative paths with forward slashes.
// A missing file gives [fs.ErrNotExist]. It is safe for concurrent use.
type Backend interface {
	// Read returns a whole file.
	Read(ctx context.Context, key string) ([]byte, error)

	// Source gives ranges of a file that never changes. It does no I/O yet.
	Source(key string) ioplan.Source

	// Stat describes a file.
	Stat(ctx context.Context, key string) (Object, error)

	// List returns what lies directly in a folder and sorts after the given name, in order.
	// It stops at limit entries, unless that is 0. A missing folder is empty.
	List(ctx context.Context, folder, after string, limit int) ([]Object, error)

	// Create starts a file under a key that nobody else will use or read before it is finished.
	Create(ctx context.Context, key string) (Writer, error)

	// Put stores a file, replacing any other. Readers see all of the old or all of
	// the new. It is durable on return.
	Put(ctx context.Context, key string, data []byte) error

	// PutIfAbsent is Put, but gives [fs.ErrExist] if the key is taken. Of racing
	// calls one wins. No two calls may have the same data. It returns the file's tag.
	PutIfAbsent(ctx context.Context, key string, data []byte) (tag string, err error)

	// Sync makes durable what others have put in a folder. A file is visible a moment before it is.
	Sync(ctx context.Context, folder string) error

	// Delete removes a file if it is there. A crash may bring it back.
	Delete(ctx context.Context, key string) error

	// Remote reports whether each call is a round trip over a network.
	Remote() bool

	// Name returns how to speak of a key to people.
	Name(key string) string

	// Close gives up idle resources.
	Close()
}

// Writer is a file being created. It must end with Finish or Abort.
type Writer interface {
	io.Writer

	// Finish makes the file durable. If it fails, the file may exist in any state.
	Finish() error

	// Abort gives up. The file may exist in any state.
	Abort()
}

// Object describes a file or folder.
type Object struct {
	Name     string // the last element of its key
	Size     int64
	Modified time.Time // zero if a file went while it was being listed
	Tag      string    // differs between files that have had the same key
}
