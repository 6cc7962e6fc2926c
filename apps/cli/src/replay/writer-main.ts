// The entry point of the thread that writes a replay's files.
import { createBirpc } from 'birpc';
import { parentPort, type MessagePort } from 'node:worker_threads';
import { linkOver } from '../run/thread-link';
import { createWriter } from './writer';

createBirpc(createWriter(), linkOver(parentPort as MessagePort));
