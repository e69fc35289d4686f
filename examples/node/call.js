// Calls a function with stock gRPC: node call.js HOST:PORT FUNCTION ARGS
const grpc = require("@grpc/grpc-js");
const loader = require("@grpc/proto-loader");

const [server, name, args] = process.argv.slice(2);
const { drpc } = grpc.loadPackageDefinition(loader.loadSync(`${__dirname}/../../protos/drpc/v1/drpc.proto`));
const client = new drpc.v1.Drpc(server, grpc.credentials.createInsecure());

client.execute({ function: name, args }, { deadline: Date.now() + 30_000 }, (error, response) => {
  client.close();
  if (error) {
    console.error(error.message);
    process.exitCode = 1;
  } else {
    console.log(response.result);
  }
});
