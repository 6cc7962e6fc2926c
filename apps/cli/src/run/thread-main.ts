// The entry point of a worker thread.
import { createBirpc } from 'birpc';
import { parentPort, type MessagePort } from 'node:worker_threads';
import { parseConfig } from '../config';
import { freeDeadBuffers } from '../dead-buffers';
import { limitHeapGrowth } from '../heap-growth';
import { linkOver, type ThreadApi } from './thread-link';
import { startWorker, type Worker } from './worker';

limitHeapGrowth();
freeDeadBuffers();

let worker: Worker;

const api: ThreadApi = {
  async start({ text, path }, plan) {
    worker = await startWorker(await parseConfig(text, path), plan);
    return worker.instanceId;
  },
  done: () => worker.done,
  stop: async () => worker.stop(),
  member: (method, args) => Reflect.apply(worker.member[method], worker.member, args),
};

createBirpc(api, linkOver(parentPort as MessagePort));
