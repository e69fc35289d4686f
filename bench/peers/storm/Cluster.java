import java.io.File;
import java.lang.reflect.Field;
import java.lang.reflect.Proxy;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.storm.Config;
import org.apache.storm.DaemonConfig;
import org.apache.storm.LocalCluster;
import org.apache.storm.drpc.DRPCInvocationsClient;
import org.apache.storm.drpc.LinearDRPCTopologyBuilder;
import org.apache.storm.generated.DistributedRPCInvocations;
import org.apache.storm.shade.org.apache.zookeeper.server.ServerCnxnFactory;
import org.apache.storm.shade.org.apache.zookeeper.server.ZooKeeperServer;
import org.apache.storm.topology.BasicOutputCollector;
import org.apache.storm.topology.OutputFieldsDeclarer;
import org.apache.storm.topology.base.BaseBasicBolt;
import org.apache.storm.trident.TridentTopology;
import org.apache.storm.trident.operation.builtin.Sum;
import org.apache.storm.trident.testing.Split;
import org.apache.storm.tuple.Fields;
import org.apache.storm.tuple.Tuple;
import org.apache.storm.tuple.Values;
import org.apache.storm.utils.ServiceRegistry;

/** A one-worker Storm cluster whose topologies reach a DRPC server over Thrift, as a real cluster's do. */
final class Cluster {
  private static final int PATIENCE_SECONDS = 3600;

  /** The settings of a topology that serves the DRPC server with this port. */
  static Config connect(int invocationsPort) throws ReflectiveOperationException {
    Config config = new Config();
    config.put(Config.DRPC_SERVERS, List.of("127.0.0.1"));
    config.put(Config.DRPC_INVOCATIONS_PORT, invocationsPort);
    config.put(Config.DRPC_MAX_BUFFER_SIZE, 64 << 20);
    config.put(Config.TOPOLOGY_TRIDENT_BATCH_EMIT_INTERVAL_MILLIS, 10);
    returnResultsOverThrift(invocationsPort);
    return config;
  }

  static void serve(int invocationsPort, Path file) throws Exception {
    Config config = connect(invocationsPort);
    LocalCluster cluster = start();
    if (file == null) {
      var linear = new LinearDRPCTopologyBuilder("exclamation");
      linear.addBolt(new Exclaim());
      cluster.submitTopology("linear", config, linear.createRemoteTopology());
      cluster.submitTopology("trident", config, wordCountAndFail().build());
    } else {
      var topology = new TopologyFile(file);
      cluster.submitTopology("file", config, topology.build());
      topology.feedStreams();
    }
    System.out.println("ready");
    Thread.currentThread().join();
  }

  /**
   * Brings a ZooKeeper of its own, as a local cluster's listens on every interface. The timeouts are long so that a
   * benchmark can suspend this process while it measures another.
   */
  static LocalCluster start() throws Exception {
    File folder = Files.createTempDirectory("zookeeper").toFile();
    var zookeeper = new ZooKeeperServer(folder, folder, 2000);
    zookeeper.setMaxSessionTimeout(PATIENCE_SECONDS * 1000);
    var listener = ServerCnxnFactory.createFactory(new InetSocketAddress("127.0.0.1", 0), 0);
    listener.startup(zookeeper);
    Map<String, Object> config = Map.of(
        Config.STORM_ZOOKEEPER_SERVERS, List.of("127.0.0.1"),
        Config.STORM_ZOOKEEPER_PORT, listener.getLocalPort(),
        Config.STORM_ZOOKEEPER_SESSION_TIMEOUT, PATIENCE_SECONDS * 1000,
        Config.SUPERVISOR_WORKER_TIMEOUT_SECS, PATIENCE_SECONDS,
        Config.WORKER_MAX_TIMEOUT_SECS, PATIENCE_SECONDS,
        DaemonConfig.NIMBUS_TASK_TIMEOUT_SECS, PATIENCE_SECONDS,
        DaemonConfig.NIMBUS_SUPERVISOR_TIMEOUT_SECS, PATIENCE_SECONDS);
    return new LocalCluster.Builder().withDaemonConf(config).build();
  }

  /** A local cluster looks up a result's host in ServiceRegistry. Put Storm's Thrift client there, one a thread. */
  @SuppressWarnings("unchecked")
  private static void returnResultsOverThrift(int port) throws ReflectiveOperationException {
    ThreadLocal<DRPCInvocationsClient> clients = new ThreadLocal<>();
    Object service = Proxy.newProxyInstance(Cluster.class.getClassLoader(),
        new Class<?>[] {DistributedRPCInvocations.Iface.class}, (proxy, method, args) -> {
          if (clients.get() == null) {
            clients.set(new DRPCInvocationsClient(Gateway.config(port), "127.0.0.1", port));
          }
          return method.invoke(clients.get(), args);
        });
    Field services = ServiceRegistry.class.getDeclaredField("_services");
    services.setAccessible(true);
    ((Map<String, Object>) services.get(null)).put("127.0.0.1", service);
  }

  private static TridentTopology wordCountAndFail() {
    var topology = new TridentTopology();
    topology.newDRPCStream("word-count")
        .each(new Fields("args"), new Split(), new Fields("word"))
        .groupBy(new Fields("word"))
        .aggregate(Builtins.combiner("one"), new Fields("one"))
        .aggregate(new Fields("one"), new Sum(), new Fields("word-count"));
    topology.newDRPCStream("fail").each(new Fields("args"), Builtins.function("fail", null), new Fields("never"));
    return topology;
  }

  private static final class Exclaim extends BaseBasicBolt {
    @Override
    public void execute(Tuple request, BasicOutputCollector out) {
      out.emit(new Values(request.getValue(0), request.getString(1).concat("!")));
    }

    @Override
    public void declareOutputFields(OutputFieldsDeclarer fields) {
      fields.declare(new Fields("id", "result"));
    }
  }
}
