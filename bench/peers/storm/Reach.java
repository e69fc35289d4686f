import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.storm.Config;
import org.apache.storm.trident.TridentTopology;
import org.apache.storm.trident.operation.BaseFunction;
import org.apache.storm.trident.operation.TridentCollector;
import org.apache.storm.trident.operation.builtin.MapGet;
import org.apache.storm.trident.operation.builtin.Sum;
import org.apache.storm.trident.state.ReadOnlyState;
import org.apache.storm.trident.state.StateFactory;
import org.apache.storm.trident.state.map.ReadOnlyMapState;
import org.apache.storm.trident.tuple.TridentTuple;
import org.apache.storm.tuple.Fields;
import org.apache.storm.tuple.Values;

/** Trident's classic `reach`, over the tables that the workload of that name describes, held in memory. */
final class Reach {
  private static final Map<String, List<String>> POSTERS = new HashMap<>();
  private static final Map<String, List<String>> FOLLOWERS = new HashMap<>();

  static void serve(int invocationsPort) throws Exception {
    for (long poster = 0; poster < 1000; poster++) {
      POSTERS.computeIfAbsent("example.com/news", url -> new ArrayList<>()).add("user" + poster);
      for (long row = poster * 1000; row < (poster + 1) * 1000; row++) {
        FOLLOWERS.computeIfAbsent("user" + poster, user -> new ArrayList<>())
            .add("user" + row * row % 1_000_003 % 500_000);
      }
    }
    var topology = new TridentTopology();
    StateFactory posters = (config, metrics, index, count) -> new Table(POSTERS);
    StateFactory followers = (config, metrics, index, count) -> new Table(FOLLOWERS);
    int cores = Runtime.getRuntime().availableProcessors();
    topology.newDRPCStream("reach")
        .stateQuery(topology.newStaticState(posters), new Fields("args"), new MapGet(), new Fields("posters"))
        .each(new Fields("posters"), new Explode(), new Fields("poster"))
        .project(new Fields("poster"))
        .shuffle()
        .stateQuery(topology.newStaticState(followers), new Fields("poster"), new MapGet(), new Fields("followers"))
        .parallelismHint(cores)
        .each(new Fields("followers"), new Explode(), new Fields("follower"))
        .groupBy(new Fields("follower"))
        .aggregate(Builtins.combiner("one"), new Fields("one"))
        .parallelismHint(cores)
        .aggregate(new Fields("one"), new Sum(), new Fields("reach"));

    Config config = Cluster.connect(invocationsPort);
    Cluster.start().submitTopology("reach", config, topology.build());
    System.out.println("ready");
    Thread.currentThread().join();
  }

  private static final class Table extends ReadOnlyState implements ReadOnlyMapState<List<String>> {
    private final Map<String, List<String>> lists;

    Table(Map<String, List<String>> lists) {
      this.lists = lists;
    }

    @Override
    public List<List<String>> multiGet(List<List<Object>> keys) {
      return keys.stream().map(key -> lists.getOrDefault(key.get(0), List.of())).toList();
    }
  }

  private static final class Explode extends BaseFunction {
    @Override
    public void execute(TridentTuple row, TridentCollector out) {
      for (Object item : (List<?>) row.getValue(0)) {
        out.emit(new Values(item));
      }
    }
  }
}
