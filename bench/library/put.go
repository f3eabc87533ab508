package main

import (
	"context"
	"errors"
	"io"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
)

var putSchema = arrow.NewSchema([]arrow.Field{
	{Name: "serial", Type: arrow.PrimitiveTypes.Int64, Nullable: true},
	{Name: "name", Type: arrow.BinaryTypes.String, Nullable: true},
	{Name: "value", Type: arrow.PrimitiveTypes.Float64, Nullable: true},
}, nil)

// put shares the puts among stock arrow-go clients, each on a connection of its own, so any Flight server will do.
func (j job) put(ctx context.Context) error {
	clients, ctx := errgroup.WithContext(ctx)
	for first := range j.Clients {
		clients.Go(func() error {
			address, plain := strings.TrimPrefix(j.URI, "grpc://"), insecure.NewCredentials()
			client, err := flight.NewClientWithMiddleware(address, nil, nil, grpc.WithTransportCredentials(plain))
			if err != nil {
				return err
			}
			defer client.Close()
			for n := first; n < j.Puts; n += j.Clients {
				if err := putBatch(ctx, client, j.Dataset, numberedRows(n*j.Rows, j.Rows)); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return clients.Wait()
}

// putBatch returns once the server has answered.
func putBatch(ctx context.Context, client flight.Client, dataset string, batch arrow.RecordBatch) error {
	stream, err := client.DoPut(ctx)
	if err != nil {
		return err
	}
	w := flight.NewRecordWriter(stream, ipc.WithSchema(batch.Schema()))
	w.SetFlightDescriptor(&flight.FlightDescriptor{Type: flight.DescriptorPATH, Path: []string{dataset}})
	err = errors.Join(w.Write(batch), w.Close(), stream.CloseSend())
	for err == nil {
		_, err = stream.Recv()
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func numberedRows(first, count int) arrow.RecordBatch {
	b := array.NewRecordBuilder(memory.DefaultAllocator, putSchema)
	for serial := first; serial < first+count; serial++ {
		b.Field(0).(*array.Int64Builder).Append(int64(serial))
		b.Field(1).(*array.StringBuilder).Append("sensor-" + strconv.Itoa(serial%100))
		b.Field(2).(*array.Float64Builder).Append(float64(serial*7919%10007) / 8)
	}
	return b.NewRecordBatch()
}
