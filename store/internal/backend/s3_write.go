package backend

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/flightd/flightd/fault"
)

const (
	probeKey     = "conditional-write-probe"
	raceAttempts = 6
)

// Backoff returns a random wait before another attempt, which doubles from first up to 64 times that.
func Backoff(first time.Duration, attempt int) time.Duration {
	limit := first << min(attempt-1, 6)
	return limit/2 + rand.N(limit/2)
}

// Create implements [Backend]. The file is held in memory and sent in one request,
// which leaves no parts behind after a crash. Callers keep files small.
func (b *Bucket) Create(ctx context.Context, key string) (Writer, error) {
	if err := b.requireConditionalWrites(ctx); err != nil {
		return nil, err
	}
	return &upload{send: func(data []byte) error { return b.Put(ctx, key, data) }}, nil
}

type upload struct {
	bytes.Buffer
	send func([]byte) error
}

func (u *upload) Finish() error { return u.send(u.Bytes()) }
func (u *upload) Abort()        {}

// Put implements [Backend].
func (b *Bucket) Put(ctx context.Context, key string, data []byte) error {
	_, err := b.put(ctx, key, data, nil)
	return b.explain(ctx, key, err)
}

// PutIfAbsent implements [Backend].
//
// A put can land while its reply is lost, and then the SDK's retry collides with
// it. So after any failure, what the key holds decides who won.
func (b *Bucket) PutIfAbsent(ctx context.Context, key string, data []byte) (string, error) {
	if err := b.requireConditionalWrites(ctx); err != nil {
		return "", err
	}
	for attempt := 1; ; attempt++ {
		tag, err := b.put(ctx, key, data, new("*"))
		if err == nil {
			return tag, nil
		}
		stored, readErr := b.Read(ctx, key)
		switch {
		case readErr == nil && bytes.Equal(stored, data):
			return "", nil
		case readErr == nil:
			return "", fmt.Errorf("%s: %w", b.Name(key), fs.ErrExist)
		case status(err) == http.StatusConflict && errors.Is(readErr, fs.ErrNotExist) && attempt < raceAttempts:
			time.Sleep(Backoff(10*time.Millisecond, attempt)) // a rival's put is under way, or failed too
		default:
			return "", fmt.Errorf("%w: %w", ErrUncertain, b.explain(ctx, key, err))
		}
	}
}

// Sync does nothing: what S3 shows is durable.
func (b *Bucket) Sync(context.Context, string) error { return nil }

func (b *Bucket) put(ctx context.Context, key string, data []byte, ifNoneMatch *string) (tag string, err error) {
	out, err := b.client.PutObject(ctx, &s3.PutObjectInput{
		Bucket: &b.bucket, Key: b.object(key), Body: bytes.NewReader(data), IfNoneMatch: ifNoneMatch,
	})
	if err != nil {
		return "", err
	}
	return aws.ToString(out.ETag), nil
}

// requireConditionalWrites refuses a server on which writers would overwrite each other's commits.
func (b *Bucket) requireConditionalWrites(ctx context.Context) error {
	if b.conditional.Load() {
		return nil
	}
	for range 2 { // the first put may find the key free
		_, err := b.put(ctx, probeKey, []byte("flightd checks here that If-None-Match is honoured.\n"), new("*"))
		switch code := status(err); {
		case code == http.StatusPreconditionFailed || code == http.StatusConflict:
			b.conditional.Store(true)
			return nil
		case err != nil && code != http.StatusNotImplemented:
			return b.explain(ctx, probeKey, err)
		}
	}
	return fault.Unsupported.Errorf("the server of %s does not honour If-None-Match, so commits would overwrite each other: "+
		"use one with conditional writes", b.Name(""))
}
