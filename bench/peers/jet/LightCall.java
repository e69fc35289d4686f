import static com.hazelcast.function.Functions.wholeItem;
import static com.hazelcast.jet.aggregate.AggregateOperations.counting;

import com.hazelcast.jet.JetService;
import com.hazelcast.jet.Traverser;
import com.hazelcast.jet.Traversers;
import com.hazelcast.jet.core.AbstractProcessor;
import com.hazelcast.jet.core.DAG;
import com.hazelcast.jet.core.Edge;
import com.hazelcast.jet.core.Vertex;
import com.hazelcast.jet.core.processor.Processors;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;

/**
 * One light job per call. The job is a hand-built DAG of cooperative processors with parallelism one,
 * which spares each call the pipeline planner and the start of a blocking thread.
 */
final class LightCall {
    private static final int CALLS = 10_000;

    /** The member is embedded and there is one caller, so the answer comes back through memory. */
    private static final AtomicLong ANSWER = new AtomicLong();

    static Bench.Run repeat(JetService jet, String text) {
        long[] latencies = new long[CALLS];
        long total = 0;
        long start = System.nanoTime();
        for (int i = 0; i < CALLS; i++) {
            long called = System.nanoTime();
            total += distinctWords(jet, text);
            latencies[i] = System.nanoTime() - called;
        }
        long nanos = System.nanoTime() - start;
        long distinct = distinctWords(jet, text);
        if (total != distinct * CALLS) {
            throw new IllegalStateException("the calls gave different answers");
        }
        return new Bench.Run(nanos, CALLS, Map.of("distinct", distinct), latencies);
    }

    private static long distinctWords(JetService jet, String text) {
        DAG dag = new DAG();
        Vertex split = dag.newVertex("split", () -> new Split(text)).localParallelism(1);
        Vertex group = dag.newVertex("group",
                Processors.aggregateByKeyP(List.of(wholeItem()), counting(), Map::entry)).localParallelism(1);
        Vertex reply = dag.newVertex("reply", Reply::new).localParallelism(1);
        dag.edge(Edge.between(split, group)).edge(Edge.between(group, reply));
        jet.newLightJob(dag).join();
        return ANSWER.getAndSet(0);
    }

    private static final class Split extends AbstractProcessor {
        private final Traverser<String> words;

        Split(String text) {
            words = Traversers.traverseArray(text.split(" ")).filter(word -> !word.isEmpty());
        }

        @Override
        public boolean complete() {
            return emitFromTraverser(words);
        }

        @Override
        public boolean closeIsCooperative() {
            return true;
        }
    }

    private static final class Reply extends AbstractProcessor {
        @Override
        protected boolean tryProcess(int ordinal, Object group) {
            ANSWER.incrementAndGet();
            return true;
        }

        @Override
        public boolean closeIsCooperative() {
            return true;
        }
    }
}
