package backend

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"

	"github.com/flightd/flightd/fault"
	"github.com/flightd/flightd/ioplan"
)

const (
	connections  = 64               // kept alive, as many as a scan uses at once
	stallTimeout = 30 * time.Second // of silence on a connection
	bodyAttempts = 3                // the SDK retries a request, but not a body that breaks off
)

// Bucket is a [Backend] under a prefix of an S3 bucket.
type Bucket struct {
	client         *s3.Client
	bucket, prefix string
	conditional    atomic.Bool // the server was seen to honour If-None-Match
}

// NewBucket returns the back end at bucket/prefix, with the SDK's usual configuration. It sends no request.
func NewBucket(ctx context.Context, bucket, prefix string) (*Bucket, error) {
	client := awshttp.NewBuildableClient().WithReadTimeout(stallTimeout).WithTransportOptions(func(t *http.Transport) {
		t.MaxIdleConnsPerHost = connections
	})
	cfg, err := config.LoadDefaultConfig(ctx,
		config.WithHTTPClient(client), config.WithDefaultRegion("us-east-1"), config.WithRetryer(newRetryer))
	if err != nil {
		return nil, fault.Invalid.Errorf("reading the AWS configuration: %w", err)
	}
	return &Bucket{bucket: bucket, prefix: prefix, client: s3.NewFromConfig(cfg, func(o *s3.Options) {
		o.UsePathStyle = o.BaseEndpoint != nil // other servers seldom have a host name for each bucket
		o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
	})}, nil
}

// newRetryer retries sooner than the SDK's default, and keeps no quota for an outage to drain.
func newRetryer() aws.Retryer {
	return retry.NewStandard(func(o *retry.StandardOptions) {
		o.MaxAttempts, o.RateLimiter = 6, ratelimit.None
		o.Backoff = retry.BackoffDelayerFunc(func(attempt int, _ error) (time.Duration, error) {
			return Backoff(50*time.Millisecond, attempt), nil
		})
	})
}

func (b *Bucket) object(key string) *string { return new(path.Join(b.prefix, key)) }

// Name returns the URL of a key.
func (b *Bucket) Name(key string) string { return "s3://" + path.Join(b.bucket, b.prefix, key) }

// Remote is true.
func (b *Bucket) Remote() bool { return true }

// Close does nothing: idle connections time out.
func (b *Bucket) Close() {}

// Read implements [Backend].
func (b *Bucket) Read(ctx context.Context, key string) (data []byte, err error) {
	err = b.get(ctx, key, nil, func(body io.Reader, _ int64) (err error) {
		data, err = io.ReadAll(body)
		return err
	})
	return data, err
}

// Source implements [Backend].
func (b *Bucket) Source(key string) ioplan.Source { return objectSource{b, key} }

type objectSource struct {
	bucket *Bucket
	key    string
}

func (s objectSource) ReadAt(ctx context.Context, offset int64, into [][]byte) error {
	var size int64
	for _, buffer := range into {
		size += int64(len(buffer))
	}
	short := false
	span := fmt.Sprintf("bytes=%d-%d", offset, offset+size-1)
	err := s.bucket.get(ctx, s.key, &span, func(body io.Reader, length int64) error {
		if short = length != size; short {
			return nil
		}
		for _, buffer := range into {
			if _, err := io.ReadFull(body, buffer); err != nil {
				return err
			}
		}
		return nil
	})
	if short || status(err) == http.StatusRequestedRangeNotSatisfiable {
		return io.ErrUnexpectedEOF
	}
	return err
}

func (b *Bucket) get(ctx context.Context, key string, span *string, consume func(body io.Reader, length int64) error) error {
	for attempt := 1; ; attempt++ {
		out, err := b.client.GetObject(ctx, &s3.GetObjectInput{Bucket: &b.bucket, Key: b.object(key), Range: span})
		if err != nil {
			return b.explain(ctx, key, err)
		}
		err = consume(out.Body, aws.ToInt64(out.ContentLength))
		_ = out.Body.Close()
		if err == nil || attempt == bodyAttempts {
			return b.explain(ctx, key, err)
		}
	}
}

// Stat implements [Backend].
func (b *Bucket) Stat(ctx context.Context, key string) (Object, error) {
	out, err := b.client.HeadObject(ctx, &s3.HeadObjectInput{Bucket: &b.bucket, Key: b.object(key)})
	if err != nil {
		return Object{}, b.explain(ctx, key, err)
	}
	return Object{path.Base(key), aws.ToInt64(out.ContentLength), aws.ToTime(out.LastModified), aws.ToString(out.ETag)}, nil
}

// List implements [Backend].
func (b *Bucket) List(ctx context.Context, folder, after string, limit int) ([]Object, error) {
	prefix := strings.TrimPrefix(*b.object(folder)+"/", "/")
	input := &s3.ListObjectsV2Input{Bucket: &b.bucket, Prefix: &prefix, Delimiter: new("/")}
	if after != "" {
		input.StartAfter = new(prefix + after)
	}
	if limit > 0 {
		input.MaxKeys = new(int32(limit))
	}
	var objects []Object
	for pages := s3.NewListObjectsV2Paginator(b.client, input); pages.HasMorePages() && (limit == 0 || len(objects) < limit); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, b.explain(ctx, folder, err)
		}
		for _, o := range page.Contents {
			objects = append(objects, Object{path.Base(aws.ToString(o.Key)), aws.ToInt64(o.Size), aws.ToTime(o.LastModified), aws.ToString(o.ETag)})
		}
		for _, p := range page.CommonPrefixes {
			objects = append(objects, Object{Name: path.Base(aws.ToString(p.Prefix))})
		}
	}
	slices.SortFunc(objects, func(a, b Object) int { return cmp.Compare(a.Name, b.Name) })
	return objects[:min(len(objects), cmp.Or(limit, len(objects)))], nil
}

// Delete implements [Backend].
func (b *Bucket) Delete(ctx context.Context, key string) error {
	_, err := b.client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &b.bucket, Key: b.object(key)})
	if err = b.explain(ctx, key, err); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// status returns the HTTP status behind err, or 0.
func status(err error) int {
	if response, ok := errors.AsType[*awshttp.ResponseError](err); ok {
		return response.HTTPStatusCode()
	}
	return 0
}

// explain adds what to do about an error from S3.
func (b *Bucket) explain(ctx context.Context, key string, err error) error {
	if err == nil {
		return nil
	} else if ctx.Err() != nil {
		return ctx.Err()
	}
	var code string
	if api, ok := errors.AsType[smithy.APIError](err); ok {
		code = api.ErrorCode()
	}
	switch name, status := b.Name(key), status(err); {
	case code == "NoSuchBucket":
		return fault.Conflict.Errorf("the bucket of %s does not exist: create it, or check its name", b.Name(""))
	case status == http.StatusNotFound:
		return fmt.Errorf("%s: %w", name, fs.ErrNotExist)
	case status == http.StatusInsufficientStorage:
		return fault.Exhausted.Errorf("%s: the server is full: free some space (`flightd gc` removes old versions), then try again: %w", name, err)
	case status == http.StatusMovedPermanently || status == http.StatusBadRequest || status == http.StatusForbidden:
		return fault.Conflict.Errorf("%s: S3 refused: check the credentials, their rights to the bucket, and AWS_REGION: %w", name, err)
	default:
		return fault.Unavailable.Errorf("%s: S3 cannot be reached: check the network, the credentials and AWS_ENDPOINT_URL, then try again: %w", name, err)
	}
}
