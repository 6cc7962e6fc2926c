export { DEFAULT_STREAM, type StreamOptions } from './options';
export { TickGenerator, type TrueCounts } from './tick-generator';
