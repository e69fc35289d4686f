import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.regex.Pattern;
import org.apache.storm.Config;
import org.apache.storm.task.TopologyContext;
import org.apache.storm.trident.TridentTopology;
import org.apache.storm.trident.operation.BaseFunction;
import org.apache.storm.trident.operation.TridentCollector;
import org.apache.storm.trident.operation.builtin.Count;
import org.apache.storm.trident.spout.IBatchSpout;
import org.apache.storm.trident.testing.MemoryMapState;
import org.apache.storm.trident.tuple.TridentTuple;
import org.apache.storm.tuple.Fields;
import org.apache.storm.tuple.Values;

/** Times persistentAggregate over a file's lines, held in memory. The first pass warms up; the second is timed. */
final class StreamWordCount {
  private static final int BATCH_LINES = 10_000;
  private static final Pattern NOT_WORD = Pattern.compile("\\W+");
  private static final Map<String, Long> COUNTS = new ConcurrentHashMap<>();
  private static final CountDownLatch WARM = new CountDownLatch(1);
  private static final CountDownLatch DONE = new CountDownLatch(1);
  private static List<String> lines;

  static void time(Path file) throws Exception {
    lines = Files.readAllLines(file);
    var topology = new TridentTopology();
    topology.newStream("lines", new TwoPasses())
        .shuffle().each(new Fields("line"), new Words(), new Fields("word")).parallelismHint(2)
        .groupBy(new Fields("word"))
        .persistentAggregate(new MemoryMapState.Factory(), new Count(), new Fields("count"))
        .newValuesStream().peek(row -> COUNTS.put(row.getString(0), row.getLong(1)));
    Config config = new Config();
    config.setMaxSpoutPending(4);
    config.put(Config.TOPOLOGY_TRIDENT_BATCH_EMIT_INTERVAL_MILLIS, 1);
    Cluster.start().submitTopology("word-count", config, topology.build());

    WARM.await();
    long start = System.nanoTime();
    DONE.await();
    double seconds = (System.nanoTime() - start) / 1e9;
    long total = COUNTS.values().stream().mapToLong(Long::longValue).sum() / 2;
    Caller.print(Map.of("peer", "storm", "version", "2.8.3", "workload", "word-count", "seconds", seconds,
        "records", total, "records_per_second", Math.round(total / seconds),
        "check", Map.of("distinct", COUNTS.size(), "total", total, "the", COUNTS.getOrDefault("the", 0L) / 2)));
  }

  private static final class Words extends BaseFunction {
    @Override
    public void execute(TridentTuple row, TridentCollector out) {
      for (String word : NOT_WORD.split(row.getString(0).toLowerCase(Locale.ROOT))) {
        if (!word.isEmpty()) {
          out.emit(new Values(word));
        }
      }
    }
  }

  private static final class TwoPasses implements IBatchSpout {
    private static int batchesInPass() {
      return (lines.size() + BATCH_LINES - 1) / BATCH_LINES;
    }

    @Override
    public void emitBatch(long id, TridentCollector out) {
      if (id <= 2L * batchesInPass()) {
        int first = (int) ((id - 1) % batchesInPass()) * BATCH_LINES;
        lines.subList(first, Math.min(first + BATCH_LINES, lines.size())).forEach(line -> out.emit(new Values(line)));
      }
    }

    @Override
    public void ack(long id) {
      if (id == batchesInPass()) {
        WARM.countDown();
      } else if (id == 2L * batchesInPass()) {
        DONE.countDown();
      }
    }

    @Override
    public Fields getOutputFields() {
      return new Fields("line");
    }

    @Override
    public Map<String, Object> getComponentConfiguration() {
      return null;
    }

    @Override
    public void open(Map<String, Object> config, TopologyContext context) {}

    @Override
    public void close() {}
  }
}
