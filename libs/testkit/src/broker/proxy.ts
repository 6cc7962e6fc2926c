import { connect, createServer, type Socket } from 'node:net';
import { listen, LOOPBACK } from './ports';

/**
 * - `drop-request`: the connection is reset and the broker never sees the request.
 * - `drop-response`: the broker acts on it, and the connection is reset instead of the answer.
 * - `cut-response`: the same, after half of the answer.
 * - `stall`: the broker acts on it, and the connection stays silent for good.
 */
export type Fault = 'drop-request' | 'drop-response' | 'cut-response' | 'stall';

/** Sees each request from its API key on, and chooses its fate. */
export type Saboteur = (apiKey: number, request: Buffer, broker: number) => Fault | undefined;

function onFrames(socket: Socket, handle: (frame: Buffer) => void): void {
  let chunks: Buffer[] = [];
  let held = 0;
  let needed = 4;
  socket.on('data', (chunk: Buffer) => {
    chunks.push(chunk);
    held += chunk.length;
    if (held < needed) return;
    let rest = Buffer.concat(chunks);
    while (rest.length >= (needed = rest.length < 4 ? 4 : 4 + rest.readUInt32BE(0))) {
      handle(rest.subarray(0, needed));
      rest = rest.subarray(needed);
    }
    chunks = [rest];
    held = rest.length;
  });
}

/** Stands in front of one broker's plain-text listener, and breaks connections on demand. */
export class FaultProxy {
  readonly #clients = new Set<Socket>();
  readonly #server = createServer({ noDelay: true }, (client) => this.#relay(client));
  readonly #brokerPort: number;
  readonly #choose: (request: Buffer) => Fault | undefined;

  constructor(brokerPort: number, choose: (request: Buffer) => Fault | undefined) {
    this.#brokerPort = brokerPort;
    this.#choose = choose;
  }

  listen(port: number): Promise<void> {
    return listen(this.#server, port);
  }

  cut(): void {
    for (const client of this.#clients) if (!client.destroyed) client.resetAndDestroy();
  }

  close(): void {
    this.#server.close();
    this.cut();
  }

  #relay(client: Socket): void {
    const broker = connect({ host: LOOPBACK, port: this.#brokerPort, noDelay: true });
    const fates: (Fault | undefined)[] = [];
    let silent = false;
    const reset = (): void => void (client.destroyed || client.resetAndDestroy());
    this.#clients.add(client);
    client.on('error', reset).on('close', () => {
      this.#clients.delete(client);
      broker.destroy();
    });
    broker.on('error', reset).on('close', () => client.end());
    onFrames(client, (request) => {
      if (client.destroyed) return;
      const fault = this.#choose(request.subarray(4));
      if (fault === 'drop-request') return reset();
      fates.push(fault);
      broker.write(request);
    });
    onFrames(broker, (response) => {
      if (silent || !client.writable) return;
      const fault = fates.shift();
      silent = fault !== undefined;
      if (!fault) client.write(response);
      if (fault === 'drop-response') reset();
      if (fault === 'cut-response')
        client.write(response.subarray(0, response.length >> 1), () => setTimeout(reset, 5));
    });
  }
}
