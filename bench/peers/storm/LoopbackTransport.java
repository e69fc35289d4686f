import java.net.InetSocketAddress;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.apache.storm.security.auth.SimpleTransportPlugin;
import org.apache.storm.thrift.TProcessor;
import org.apache.storm.thrift.protocol.TBinaryProtocol;
import org.apache.storm.thrift.server.THsHaServer;
import org.apache.storm.thrift.server.TServer;
import org.apache.storm.thrift.transport.TNonblockingServerSocket;
import org.apache.storm.thrift.transport.TTransportException;

/**
 * Storm's default transport has no setting for its address and listens on every interface. This is the same kind of
 * server, sized by the same settings, on loopback. It does not note callers' addresses, which spares Storm a little work.
 */
public final class LoopbackTransport extends SimpleTransportPlugin {
  @Override
  public TServer getServer(TProcessor processor) throws TTransportException {
    int threads = type.getNumThreads(topoConf);
    int frameLimit = type.getMaxBufferSize(topoConf);
    Integer queueSize = type.getQueueSize(topoConf);

    var settings = new THsHaServer.Args(new TNonblockingServerSocket(new InetSocketAddress("127.0.0.1", getPort())));
    settings.processor(processor).protocolFactory(new TBinaryProtocol.Factory(false, true, frameLimit, -1));
    settings.maxReadBufferBytes = frameLimit;
    settings.maxWorkerThreads(threads);
    if (queueSize != null) {
      settings.executorService(
          new ThreadPoolExecutor(threads, threads, 1, TimeUnit.MINUTES, new ArrayBlockingQueue<>(queueSize)));
    }
    return new THsHaServer(settings);
  }

  @Override
  public int getPort() {
    return type.getPort(topoConf);
  }
}
