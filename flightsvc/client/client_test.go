package client

import (
	"errors"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/flightd/flightd/fault"
)

func TestConnectionErrorsSayWhatToDo(t *testing.T) {
	for message, want := range map[string]string{
		`connection error: desc = "transport: refused"`: "check that flightd serve runs there",
		"error reading from server: EOF":                "try again once the server is back",
	} {
		err := new(Client).explain(status.Error(codes.Unavailable, message))
		if !errors.Is(err, fault.Unavailable) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", message, err, want)
		}
	}
}
