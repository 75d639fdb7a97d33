package dev.millrace.stream.store;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.rocksdb.BlockBasedTableConfig;
import org.rocksdb.BloomFilter;
import org.rocksdb.CompressionType;
import org.rocksdb.IndexType;
import org.rocksdb.InfoLogLevel;
import org.rocksdb.LRUCache;
import org.rocksdb.NativeLibraryLoader;
import org.rocksdb.Options;
import org.rocksdb.RocksDB;

/** How RocksDB is loaded and set up. Its native memory is about twice the cache's size. */
final class RocksOptions implements AutoCloseable {
  private static final int MAX_OPEN_FILES = 128;
  private static final int BLOOM_BITS_PER_KEY = 10;

  private final LRUCache cache;
  private final BloomFilter bloom = new BloomFilter(BLOOM_BITS_PER_KEY);
  private final Options options;

  /** Call {@link #loadLibrary} first. */
  RocksOptions(long cacheBytes) {
    cache = new LRUCache(cacheBytes, 2);
    // Indexes and filters grow with the data, so they too live in the cache, in small parts.
    var format =
        new BlockBasedTableConfig()
            .setBlockCache(cache)
            .setFilterPolicy(bloom)
            .setIndexType(IndexType.kTwoLevelIndexSearch)
            .setPartitionFilters(true)
            .setCacheIndexAndFilterBlocks(true);
    options = new Options();
    options
        .setCreateIfMissing(true)
        .setTableFormatConfig(format)
        .setCompressionType(CompressionType.LZ4_COMPRESSION)
        .setWriteBufferSize(cacheBytes / 2)
        .setMemtableWholeKeyFiltering(true)
        .setMemtablePrefixBloomSizeRatio(0.02)
        .setMaxOpenFiles(MAX_OPEN_FILES)
        .setMaxManifestFileSize(4 << 20)
        .setAllowFAllocate(false)
        .setInfoLogLevel(InfoLogLevel.WARN_LEVEL)
        .setStatsDumpPeriodSec(0)
        .setStatsPersistPeriodSec(0)
        .setKeepLogFileNum(2)
        .setMaxLogFileSize(1 << 20);
  }

  /**
   * Unpacks the native library into the folder, since a copy in the temporary folder would stay
   * there after each kill. That is the fallback where the folder may not hold programs.
   */
  static void loadLibrary(Path folder) {
    try {
      NativeLibraryLoader.getInstance().loadLibrary(folder.toString());
    } catch (IOException | RuntimeException | LinkageError refused) {
      // Tried again below.
    }
    try (var unpacked = Files.newDirectoryStream(folder, "librocksdbjni*")) {
      unpacked.forEach(file -> file.toFile().delete());
    } catch (IOException failure) {
      throw new StoreException(failure.toString(), failure);
    }
    try {
      RocksDB.loadLibrary();
    } catch (RuntimeException | LinkageError failure) {
      throw new StoreException("RocksDB cannot be loaded here: " + failure.getMessage(), failure);
    }
  }

  Options options() {
    return options;
  }

  @Override
  public void close() {
    options.close();
    bloom.close();
    cache.close();
  }
}
