import static com.hazelcast.function.Functions.wholeItem;
import static com.hazelcast.jet.Traversers.traverseArray;
import static com.hazelcast.jet.aggregate.AggregateOperations.counting;

import com.hazelcast.config.Config;
import com.hazelcast.config.NetworkConfig;
import com.hazelcast.core.Hazelcast;
import com.hazelcast.core.HazelcastInstance;
import com.hazelcast.instance.BuildInfoProvider;
import com.hazelcast.jet.json.JsonUtil;
import com.hazelcast.jet.pipeline.BatchSource;
import com.hazelcast.jet.pipeline.Pipeline;
import com.hazelcast.jet.pipeline.Sink;
import com.hazelcast.jet.pipeline.SinkBuilder;
import com.hazelcast.jet.pipeline.Sinks;
import com.hazelcast.jet.pipeline.WindowDefinition;
import com.hazelcast.jet.pipeline.file.FileFormat;
import com.hazelcast.jet.pipeline.file.FileSources;
import com.hazelcast.map.IMap;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.regex.Pattern;

public final class JetPeer {
    private static final Pattern NON_WORD = Pattern.compile("\\W+");
    private static final long WINDOW_MILLIS = 10_000;
    private static final long SLIDE_MILLIS = 1_000;

    public static final class Bid {
        public int auction;
        public int price;
        public long ts;
    }

    private final HazelcastInstance member;

    private JetPeer(HazelcastInstance member) {
        this.member = member;
    }

    public static void main(String[] args) throws Exception {
        HazelcastInstance member = Hazelcast.newHazelcastInstance(loopbackOnly());
        try {
            JetPeer peer = new JetPeer(member);
            new Bench("jet", BuildInfoProvider.getBuildInfo().getVersion(), args[0]).measure(
                    () -> switch (args[0]) {
                        case "word-count" -> peer.wordCount(lines(args[1]));
                        case "count-keys" -> peer.countKeys(lines(args[1]));
                        case "windows" -> peer.windows(lines(args[1]));
                        case "light-call" -> LightCall.repeat(member.getJet(), Files.readString(Path.of(args[1])));
                        default -> throw new IllegalArgumentException(args[0]);
                    });
        } finally {
            member.getLifecycleService().terminate();
        }
    }

    private static Config loopbackOnly() {
        Config config = new Config()
                .setClusterName("jet-peer")
                .setProperty("hazelcast.phone.home.enabled", "false")
                .setProperty("hazelcast.socket.bind.any", "false")
                .setProperty("hazelcast.local.localAddress", "127.0.0.1")
                .setProperty("hazelcast.logging.type", "slf4j");
        NetworkConfig network = config.getNetworkConfig().setPort(0);
        network.getInterfaces().setEnabled(true).addInterface("127.0.0.1");
        network.getJoin().getMulticastConfig().setEnabled(false);
        network.getJoin().getAutoDetectionConfig().setEnabled(false);
        config.getJetConfig().setEnabled(true).setCooperativeThreadCount(Bench.CORES);
        config.getMetricsConfig().setEnabled(false);
        config.getMapConfig("counts").setBackupCount(0);
        return config;
    }

    private static BatchSource<String> lines(String name) throws IOException {
        Path file = Path.of(name).toRealPath();
        return FileSources.files(file.getParent().toString())
                .glob(file.getFileName().toString())
                .format(FileFormat.lines())
                .build();
    }

    private Bench.Run wordCount(BatchSource<String> lines) {
        IMap<String, Long> counts = member.getMap("counts");
        counts.clear();
        Pipeline pipeline = Pipeline.create();
        pipeline.readFrom(lines)
                .flatMap(line -> traverseArray(NON_WORD.split(line.toLowerCase(Locale.ROOT))))
                .filter(word -> !word.isEmpty())
                .groupingKey(wholeItem())
                .aggregate(counting())
                .writeTo(Sinks.map(counts));
        long nanos = time(pipeline);
        long total = counts.values().stream().mapToLong(Long::longValue).sum();
        return new Bench.Run(nanos, total,
                Map.of("distinct", (long) counts.size(), "total", total, "the", counts.getOrDefault("the", 0L)));
    }

    private Bench.Run countKeys(BatchSource<String> lines) {
        Pipeline pipeline = Pipeline.create();
        pipeline.readFrom(lines)
                .groupingKey(wholeItem())
                .aggregate(counting())
                .writeTo(summarySink());
        long nanos = time(pipeline);
        LongSummaryStatistics counts = takeSummary();
        return new Bench.Run(nanos, counts.getSum(),
                Map.of("distinct", counts.getCount(), "total", counts.getSum(), "max", counts.getMax()));
    }

    private Bench.Run windows(BatchSource<String> lines) {
        Pipeline pipeline = Pipeline.create();
        pipeline.readFrom(lines)
                .map(line -> JsonUtil.beanFrom(line, Bid.class))
                .addTimestamps(bid -> bid.ts, 0)
                .window(WindowDefinition.sliding(WINDOW_MILLIS, SLIDE_MILLIS))
                .groupingKey(bid -> bid.auction)
                .aggregate(counting())
                .writeTo(summarySink());
        long nanos = time(pipeline);
        LongSummaryStatistics counts = takeSummary();
        return new Bench.Run(nanos, counts.getSum() * SLIDE_MILLIS / WINDOW_MILLIS,
                Map.of("rows", counts.getCount(), "total", counts.getSum(), "max", counts.getMax()));
    }

    private long time(Pipeline pipeline) {
        long start = System.nanoTime();
        member.getJet().newJob(pipeline).join();
        return System.nanoTime() - start;
    }

    /** Sees every result row but stores none, so that millions of map writes are not what is timed. */
    private static Sink<Map.Entry<?, Long>> summarySink() {
        return SinkBuilder.sinkBuilder("summary",
                        context -> Map.entry(context.hazelcastInstance(), new LongSummaryStatistics()))
                .<Map.Entry<?, Long>>receiveFn((sink, row) -> sink.getValue().accept(row.getValue()))
                .destroyFn(sink -> sink.getKey().getUserContext().put("summary", sink.getValue()))
                .preferredLocalParallelism(1)
                .build();
    }

    private LongSummaryStatistics takeSummary() {
        return (LongSummaryStatistics) member.getUserContext().remove("summary");
    }
}
