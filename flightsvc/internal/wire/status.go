package wire

import (
	"context"
	"errors"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/flightd/flightd/fault"
	"github.com/flightd/flightd/internal/limits"
)

var codeOf = []codes.Code{
	fault.Internal:        codes.Internal,
	fault.Invalid:         codes.InvalidArgument,
	fault.NotFound:        codes.NotFound,
	fault.Conflict:        codes.FailedPrecondition,
	fault.Exhausted:       codes.ResourceExhausted,
	fault.Unavailable:     codes.Unavailable,
	fault.Corrupt:         codes.DataLoss,
	fault.Unsupported:     codes.Unimplemented,
	fault.Unauthenticated: codes.Unauthenticated,
	fault.Denied:          codes.PermissionDenied,
}

// Status returns the gRPC status of an error, or OK for nil.
func Status(err error) *status.Status {
	s, isStatus := status.FromError(err)
	switch kind := fault.KindOf(err); {
	case err == nil:
		return s
	case errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded):
		s = status.FromContextError(err)
	case kind != fault.Internal || !isStatus:
		s = status.New(codeOf[kind], err.Error())
	}
	message := s.Message()
	if s.Code() == codes.Internal { // a stack is for the log
		message, _, _ = strings.Cut(message, "\n")
	}
	if keep := limits.ErrorBytes / 2; len(message) > 2*keep { // the way out stands last
		message = message[:keep] + " … " + message[len(message)-keep:]
	}
	return status.New(s.Code(), strings.ToValidUTF8(message, "?"))
}

// Error undoes [Status].
func Error(err error) error {
	s, isStatus := status.FromError(err)
	switch {
	case err == nil || !isStatus:
		return err
	case s.Code() == codes.Canceled:
		return context.Canceled
	case s.Code() == codes.DeadlineExceeded:
		return context.DeadlineExceeded
	}
	return fault.Kind(max(slices.Index(codeOf, s.Code()), 0)).Errorf("%s", s.Message())
}
