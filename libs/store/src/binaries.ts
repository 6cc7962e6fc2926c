import type * as Crc from '@node-rs/crc32';
import { loadNative } from '@ticksieve/runtime';
import type * as Extensions from 'fs-native-extensions';
import { createRequire } from 'node:module';
import type Binding from 'rocksdb-native';

const REMEDY =
  'On Linux it needs x64 or arm64, libatomic (apt-get install libatomic1), glibc 2.34 or later, and a libstdc++ with ' +
  'GLIBCXX_3.4.30, as in Debian 12 or Ubuntu 22.04. On an older system or Alpine, use the image of deploy/Dockerfile. ' +
  'If the file is damaged, install ticksieve again.';

const require = createRequire(import.meta.url);

export type RocksDB = Binding;
export const RocksDB = loadNative<typeof Binding>(require, 'rocksdb-native', REMEDY);
export const { tryLock } = loadNative<typeof Extensions>(require, 'fs-native-extensions', REMEDY);
export const { crc32 } = loadNative<typeof Crc>(require, '@node-rs/crc32');
