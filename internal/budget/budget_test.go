package budget

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/flightd/flightd/fault"
)

// fill takes all of a budget of 100 bytes.
func fill(t *testing.T, b *Budget) (releases []func()) {
	t.Helper()
	for range 4 {
		release, ok := b.TryAcquire(25)
		if !ok {
			t.Fatalf("only %d of 100 bytes could be taken", b.Used())
		}
		releases = append(releases, release)
	}
	return releases
}

func TestWaitsThenRefuses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := New(100, time.Minute)
		releases := fill(t, b)
		if _, err := b.Acquire(t.Context(), 1); !errors.Is(err, fault.Exhausted) {
			t.Fatalf("got %v, want the budget exhausted", err)
		}
		time.AfterFunc(time.Second, func() {
			if b.Wanted() != 10 {
				t.Errorf("%d bytes wanted, not 10", b.Wanted())
			}
			releases[0]()
			releases[0]()
		})
		if _, err := b.Acquire(t.Context(), 10); err != nil || b.Used() != 85 {
			t.Fatalf("got %v with %d bytes used, want 85", err, b.Used())
		}
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		if _, err := b.Acquire(ctx, 25); !errors.Is(err, context.Canceled) {
			t.Fatalf("got %v, want the cancellation", err)
		}
	})
}

func TestClosingAnAccountRepaysOnce(t *testing.T) {
	b := New(100, time.Minute)
	account := b.Account()
	releases := fill(t, account)
	account.Close()
	releases[0]()
	account.TryAcquire(10)
	if fill(t, b); b.Used() != 100 || account.Held() != 0 {
		t.Fatalf("%d bytes used, %d of them by the closed account", b.Used(), account.Held())
	}
}

func TestInputsLeaveRoomForWork(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := New(100, time.Minute)
		if _, err := b.AcquireInput(t.Context(), 76); !errors.Is(err, fault.Exhausted) {
			t.Fatalf("an oversized input got %v", err)
		}
		if _, err := b.AcquireInput(t.Context(), 75); err != nil {
			t.Fatal(err)
		}
		if _, err := b.AcquireInput(t.Context(), 1); !errors.Is(err, fault.Exhausted) {
			t.Fatalf("an input beyond the share got %v", err)
		}
		if _, err := b.Acquire(t.Context(), 1000); err != nil {
			t.Fatalf("work on the input got %v", err)
		}
	})
}

func TestNoBudgetIsUnlimited(t *testing.T) {
	release, err := From(t.Context()).Acquire(t.Context(), 1<<60)
	if err != nil {
		t.Fatal(err)
	}
	release()
}
