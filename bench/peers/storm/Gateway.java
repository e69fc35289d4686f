import java.util.Map;
import org.apache.storm.Config;
import org.apache.storm.daemon.drpc.DRPC;
import org.apache.storm.daemon.drpc.DRPCThrift;
import org.apache.storm.generated.DistributedRPC;
import org.apache.storm.generated.DistributedRPCInvocations;
import org.apache.storm.metric.StormMetricsRegistry;
import org.apache.storm.security.auth.ThriftConnectionType;
import org.apache.storm.security.auth.ThriftServer;
import org.apache.storm.utils.Utils;

/** Storm's DRPC daemon, without its HTTP port. */
final class Gateway {
  /** Storm's defaults, but for the ports and a frame limit that lets large arguments through. */
  static Map<String, Object> config(int port) {
    Map<String, Object> config = Utils.readStormConfig();
    config.put(Config.DRPC_PORT, port);
    config.put(Config.DRPC_INVOCATIONS_PORT, port + 1);
    config.put(Config.DRPC_MAX_BUFFER_SIZE, 64 << 20);
    return config;
  }

  static void serve(int port) {
    Map<String, Object> config = config(port);
    config.put(Config.STORM_THRIFT_TRANSPORT_PLUGIN, LoopbackTransport.class.getName());
    var service = new DRPCThrift(new DRPC(new StormMetricsRegistry(), config));
    var invocations = new ThriftServer(config, new DistributedRPCInvocations.Processor<>(service),
        ThriftConnectionType.DRPC_INVOCATIONS);
    var calls = new ThriftServer(config, new DistributedRPC.Processor<>(service), ThriftConnectionType.DRPC);
    new Thread(invocations::serve).start();
    System.out.println("ready");
    calls.serve();
  }
}
