import { createRequire } from 'node:module';
import type Avsc from 'avsc';
import type RegistryApi from '@kafkajs/confluent-schema-registry/dist/api';
import type * as Papa from 'papaparse';
import type * as Protobuf from 'protobufjs';
import type * as Descriptors from 'protobufjs/ext/descriptor';

// Each is loaded at its first use, so that a process pays in memory only for the formats it meets.
const load = createRequire(import.meta.url);

export const avsc = (): typeof Avsc => load('avsc');
export const papaparse = (): typeof Papa => load('papaparse');
export const protobufjs = (): typeof Protobuf => load('protobufjs');
export const protobufDescriptors = (): typeof Descriptors => load('protobufjs/ext/descriptor');

/**
 * The registry package's HTTP client. The class around it changes a subject's compatibility when it
 * registers, drops logical types, and loads the Protobuf and JSON Schema compilers.
 */
export const registryApi = (): typeof RegistryApi =>
  load('@kafkajs/confluent-schema-registry/dist/api').default;
