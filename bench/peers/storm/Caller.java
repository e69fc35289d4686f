import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.LongStream;
import org.apache.storm.generated.AuthorizationException;
import org.apache.storm.generated.DRPCExecutionException;
import org.apache.storm.utils.DRPCClient;

/** Storm's unmodified DRPCClient, against any server on 127.0.0.1. */
final class Caller {
  private static final PrintStream OUT = new PrintStream(System.out, true, StandardCharsets.UTF_8);
  private static final int TIMEOUT_MS = 60_000;

  static void answerLines(int port) throws Exception {
    DRPCClient client = connect(port);
    var lines = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line; (line = lines.readLine()) != null;) {
      String[] call = Builtins.JSON.readValue(line, String[].class);
      try {
        print(Map.of("result", client.execute(call[0], call[1])));
      } catch (DRPCExecutionException e) {
        print(Map.of("error", String.valueOf(e.get_type()), "message", e.get_msg()));
      } catch (AuthorizationException e) {
        print(Map.of("error", "AUTHORIZATION", "message", e.get_msg()));
      }
    }
  }

  /** Takes one load after another, so that this JVM stays warm between them. */
  static void loadLines(int port) throws Exception {
    var lines = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    OUT.println("ready");
    for (String line; (line = lines.readLine()) != null;) {
      Load load = Builtins.JSON.readValue(line, Load.class);
      load(port, load.function, Files.readString(Path.of(load.file)), load.callers, load.seconds);
    }
  }

  record Load(String function, String file, int callers, double seconds) {}

  /** Each caller makes at least one call. */
  private static void load(int port, String function, String args, int callers, double seconds) throws Exception {
    List<DRPCClient> clients = new ArrayList<>();
    for (int i = 0; i < callers; i++) {
      clients.add(connect(port));
    }
    Set<String> answers = ConcurrentHashMap.newKeySet();
    long start = System.nanoTime();
    long end = start + (long) (seconds * 1e9);
    List<Callable<long[]>> loops = new ArrayList<>();
    for (DRPCClient client : clients) {
      loops.add(() -> {
        try (client) {
          LongStream.Builder times = LongStream.builder();
          do {
            long before = System.nanoTime();
            answers.add(client.execute(function, args));
            times.add(System.nanoTime() - before);
          } while (System.nanoTime() < end);
          return times.build().toArray();
        }
      });
    }
    ExecutorService threads = Executors.newFixedThreadPool(callers);
    List<Future<long[]>> ended = threads.invokeAll(loops);
    double elapsed = (System.nanoTime() - start) / 1e9;
    threads.shutdown();
    LongStream all = LongStream.empty();
    for (Future<long[]> loop : ended) {
      all = LongStream.concat(all, LongStream.of(loop.get()));
    }
    if (answers.size() != 1) {
      throw new IllegalStateException("the calls gave different answers");
    }
    long[] times = all.sorted().toArray();
    print(Map.of("calls_per_second", times.length / elapsed, "p50_us", times[times.length / 2] / 1e3,
        "p99_us", times[(int) (times.length * 0.99)] / 1e3, "result", answers.iterator().next()));
  }

  static void print(Map<String, Object> object) throws Exception {
    OUT.println(Builtins.JSON.writeValueAsString(new java.util.TreeMap<>(object)));
  }

  private static DRPCClient connect(int port) throws Exception {
    return new DRPCClient(Gateway.config(port), "127.0.0.1", port, TIMEOUT_MS);
  }
}
