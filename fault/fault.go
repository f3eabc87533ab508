// Package fault sorts flightd's errors by what the caller should do next.
//
// Test for a kind with [errors.Is]:
//
//	if errors.Is(err, fault.NotFound) { ... }
package fault

import (
	"errors"
	"fmt"
)

// Kind is a class of error.
type Kind uint8

// The kinds of error.
const (
	Internal        Kind = iota // a bug, or an error of no other kind: report it
	Invalid                     // mend the input or the request
	NotFound                    // name a dataset or version that exists
	Conflict                    // the store's state forbids this: look again, then decide
	Exhausted                   // a limit was reached: send less, or try later
	Unavailable                 // storage or the network failed: try again
	Corrupt                     // stored bytes are damaged: restore them
	Unsupported                 // flightd does not do this
	Unauthenticated             // present a valid token
	Denied                      // present a token that allows this
)

var names = [...]string{
	"internal error", "invalid input", "not found", "conflict", "limit reached",
	"unavailable", "damaged data", "unsupported", "unauthenticated", "denied",
}

// Error makes a Kind a target for [errors.Is].
func (k Kind) Error() string { return names[k] }

// Errorf is [fmt.Errorf] for an error of this kind. The kind is not part of the message.
func (k Kind) Errorf(format string, args ...any) error {
	return &classified{kind: k, error: fmt.Errorf(format, args...)}
}

// KindOf returns the outermost kind in err's chain, or [Internal].
func KindOf(err error) Kind {
	if c, ok := errors.AsType[*classified](err); ok {
		return c.kind
	}
	return Internal
}

type classified struct {
	error
	kind Kind
}

func (c *classified) Is(target error) bool { return target == c.kind }
func (c *classified) Unwrap() error        { return c.error }
