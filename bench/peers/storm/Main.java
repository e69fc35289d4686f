import java.nio.file.Path;

/** Picks a command. Every port is on 127.0.0.1. */
public final class Main {
  private static final String USAGE = """
      gateway PORT                          Storm's DRPC server, whose invocations port is PORT + 1
      serve PORT [FILE]                     a topology that polls the invocations port PORT: the functions of
                                            a topology file, else exclamation, word-count and fail
      reach PORT                            the same for reach, over 1 million follower rows
      calls PORT                            DRPCClient: a JSON [function, args] a line in, an answer a line out
      loads PORT                            DRPCClient, a connection a caller: a JSON {function, file, callers,
                                            seconds} a line in, its rate, latencies and result a line out
      word-count FILE                       a Trident stream into in-memory state
      """;

  public static void main(String[] args) throws Exception {
    switch (args.length < 2 ? "" : args[0]) {
      case "gateway" -> Gateway.serve(Integer.parseInt(args[1]));
      case "serve" -> Cluster.serve(Integer.parseInt(args[1]), args.length > 2 ? Path.of(args[2]) : null);
      case "reach" -> Reach.serve(Integer.parseInt(args[1]));
      case "calls" -> Caller.answerLines(Integer.parseInt(args[1]));
      case "loads" -> Caller.loadLines(Integer.parseInt(args[1]));
      case "word-count" -> StreamWordCount.time(Path.of(args[1]));
      default -> {
        System.err.print(USAGE);
        System.exit(2);
      }
    }
    System.out.flush();
    Runtime.getRuntime().halt(0); // Storm's threads would keep the process alive.
  }
}
