import java.util.Map;
import org.apache.kafka.streams.state.RocksDBConfigSetter;
import org.rocksdb.BlockBasedTableConfig;
import org.rocksdb.Cache;
import org.rocksdb.LRUCache;
import org.rocksdb.Options;

/** One block cache for all stores, and memtables with a Bloom filter, since nine in ten look-ups miss. */
public final class RocksSettings implements RocksDBConfigSetter {
  /** Made on first use, which is after Kafka Streams has loaded the native library. */
  private static final class Shared {
    static final Cache CACHE = new LRUCache(64L << 20);
  }

  @Override
  public void setConfig(String store, Options options, Map<String, Object> configs) {
    BlockBasedTableConfig table = (BlockBasedTableConfig) options.tableFormatConfig();
    options.setTableFormatConfig(table.setBlockCache(Shared.CACHE));
    options.setWriteBufferSize(8L << 20);
    options.setMemtablePrefixBloomSizeRatio(0.05);
    options.setMemtableWholeKeyFiltering(true);
  }

  @Override
  public void close(String store, Options options) {
    // The cache is shared, and lives as long as the process.
  }
}
