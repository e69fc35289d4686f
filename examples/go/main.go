// Calls a function with stock gRPC: go run . HOST:PORT FUNCTION ARGS
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	drpc "example/drpc/v1"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 4 {
		log.Fatal("give HOST:PORT FUNCTION ARGS")
	}
	connection, err := grpc.NewClient(os.Args[1], grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		log.Fatal(err)
	}
	defer connection.Close()

	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	request := &drpc.ExecuteRequest{Function: os.Args[2], Input: &drpc.ExecuteRequest_Args{Args: os.Args[3]}}
	response, err := drpc.NewDrpcClient(connection).Execute(ctx, request)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(response.GetResult())
}
