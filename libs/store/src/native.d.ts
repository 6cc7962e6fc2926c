// Neither package ships types. These are the parts in use.

declare module 'rocksdb-native' {
  interface Batch {
    flush(): Promise<void>;
    destroy(): void;
  }

  export default class RocksDB {
    constructor(path: string, options: object);
    ready(): Promise<void>;
    read(options: { capacity: number }): Batch & { get(key: string): Promise<Uint8Array | null> };
    write(options: { capacity: number }): Batch & {
      tryPut(key: string, value: Uint8Array): void;
      tryDelete(key: string): void;
    };
    flush(): Promise<void>;
    keys(range: object, options: { capacity: number }): AsyncIterable<Buffer>;
    deleteRange(start: string, end: string): Promise<void>;
    compactRange(start: string, end: string): Promise<void>;
    compact(options: object): Promise<void>;
    getProperty(name: string): Promise<string | undefined>;
    close(): Promise<void>;
  }
}

declare module 'fs-native-extensions' {
  export function tryLock(fd: number): boolean;
}
