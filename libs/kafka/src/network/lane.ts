import { closedError } from '../errors';
import type { Request } from '../protocol/request';
import { Channel, type ChannelSettings } from './channel';

/**
 * A broker works through each connection's requests one at a time. So traffic that may wait, such as a
 * long poll, has a lane of its own, and each lane has one connection to each broker.
 */
export class Lane {
  readonly #settings: ChannelSettings;
  readonly #channels = new Map<string, Channel>();
  /** Connections that were replaced at the end of their SASL session, but still await an answer. */
  readonly #retired = new Set<Channel>();
  #closed = false;

  constructor(settings: ChannelSettings) {
    this.#settings = settings;
  }

  async send<T>(address: string, request: Request<T>, signal?: AbortSignal): Promise<T> {
    if (this.#closed) throw closedError('connection to Kafka');
    let channel = this.#channels.get(address);
    if (!channel?.usable) {
      if (channel) this.#retired.add(channel);
      this.#channels.set(address, (channel = new Channel(address, this.#settings)));
    }
    for (const retired of this.#retired) {
      if (retired.idle && this.#retired.delete(retired)) retired.close(closedError('connection to Kafka'));
    }
    return channel.send(request, signal);
  }

  close(): void {
    this.#closed = true;
    for (const channel of [...this.#channels.values(), ...this.#retired])
      channel.close(closedError('connection to Kafka'));
  }
}
