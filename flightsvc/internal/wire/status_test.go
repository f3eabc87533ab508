package wire

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/flightd/flightd/fault"
	"github.com/flightd/flightd/internal/limits"
)

func TestEveryKindCrossesTheWire(t *testing.T) {
	for kind := fault.Internal; kind <= fault.Denied; kind++ {
		if err := Error(Status(kind.Errorf("100%% mine")).Err()); fault.KindOf(err) != kind || err.Error() != "100% mine" {
			t.Errorf("%v came back as %v: %v", kind, fault.KindOf(err), err)
		}
	}
}

func TestALongMessageKeepsBothEnds(t *testing.T) {
	message := Status(fault.Invalid.Errorf("cause%smend it", strings.Repeat("é", 9000))).Message()
	if len(message) > limits.ErrorBytes+8 || !utf8.ValidString(message) || !strings.HasPrefix(message, "cause") || !strings.HasSuffix(message, "mend it") {
		t.Errorf("got %d bytes: %s", len(message), message)
	}
}
