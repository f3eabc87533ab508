// This client prints a dataset as JSON lines. It uses stock arrow-go, and no package of flightd's.
//
//	go run ./examples/go 127.0.0.1:8815 demo
package main

import (
	"bufio"
	"context"
	"log"
	"os"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/flight"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: go run ./examples/go HOST:PORT DATASET")
	}
	if err := printDataset(context.Background(), os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func printDataset(ctx context.Context, address, dataset string) error {
	client, err := flight.NewClientWithMiddleware(address, nil, nil, grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return err
	}
	defer client.Close()

	info, err := client.GetFlightInfo(ctx, &flight.FlightDescriptor{Type: flight.DescriptorPATH, Path: []string{dataset}})
	if err != nil {
		return err
	}
	stream, err := client.DoGet(ctx, info.Endpoint[0].Ticket) // there is one, unless a request asks for more
	if err != nil {
		return err
	}
	batches, err := flight.NewRecordReader(stream)
	if err != nil {
		return err
	}
	defer batches.Release()

	out := bufio.NewWriter(os.Stdout)
	for batches.Next() {
		if err := array.RecordToJSON(batches.RecordBatch(), out); err != nil {
			return err
		}
	}
	if err := batches.Err(); err != nil {
		return err
	}
	return out.Flush()
}
